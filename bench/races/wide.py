"""What applications bring: other ranks, types and shapes, dense products, and longer programs."""
import functools

import numpy as np

from . import inputs
from .inputs import in_order
from .libraries import Race, direct, graphblas, mkl_product, torch


def spmv(matrix, random):
    a = matrix(random)
    return Race("R(i) = A(i,j) * x(j)", "d", dict(A=a, x=random.random(a.shape[1], a.dtype)), dict(scipy=direct(lambda A, x: A @ x), mkl=mkl_product("x")))


def heavy_row(random):
    columns = np.concatenate([np.arange(3_000_000), np.arange(1, 1000)])
    return inputs.csr(np.maximum(np.arange(len(columns)) - 2_999_999, 0), columns, (1000, 3_000_000), random)


def spmm(rank, random):
    a = inputs.stencil(random, large=rank < 32)
    return Race("R(i,k) = A(i,j) * U(j,k)", "dd", dict(A=a, U=random.random((a.shape[1], rank))), dict(scipy=direct(lambda A, U: A @ U), mkl=mkl_product("U")))


def dense_by_sparse(random):
    a, product = inputs.web(random), lambda U, A: U @ A
    return Race("R(k,j) = U(k,i) * A(i,j)", "dd", dict(U=random.random((32, a.shape[0])), A=a), dict(scipy=direct(product), torch=torch(product)))


def dense_product(rows, depth, columns, random):
    operands = dict(U=random.random((rows, depth)), V=random.random((depth, columns)))
    return Race("R(i,j) = U(i,k) * V(k,j)", "dd", operands, dict(scipy=direct(lambda U, V: U @ V)))


def dense_gram(random):
    return Race("R(k,l) = U(i,k) * U(i,l)", "dd", dict(U=random.random((200_000, 64))), dict(scipy=direct(lambda U: U.T @ U)))


def convolution_layer(random):
    a = inputs.web(random).astype("f4")
    operands = dict(A=a, X=random.random((a.shape[1], 128), "f4"), W=random.standard_normal((128, 64), "f4"))
    return Race("R(i,f) = max(sum[j,k](A(i,j) * X(j,k) * W(k,f)), 0)", "dd", operands,
                dict(scipy=direct(lambda A, X, W: (A @ (X @ W)).clip(0)), torch=torch(lambda A, X, W: (A @ (X @ W)).relu_())))


def attention(random):
    def attend(A, Q, K, V):
        from torch import sparse
        weights = sparse.sampled_addmm(A, Q, K.T, beta=0)
        weights.values().exp_()
        return weights @ V / (weights @ V.new_ones(len(V), 1))

    a = inputs.web(random).astype("f4")
    operands = dict(A=a, **{name: random.random((a.shape[0], 64), "f4") / 4 for name in "QKV"})
    return Race("P(i,j) = where(stored(A(i,j)), exp(sum[d](Q(i,d) * K(j,d))), 0); z(i) = P(i,j); R(i,f) = sum[j](P(i,j) * V(j,f)) / z(i)",
                "dd", operands, dict(torch=torch(attend)))


def sparse_gram(random):
    a = inputs.csr(*(inputs.heavy_tailed(random, extent, 2_000_000) for extent in (400_000, 4000)), (400_000, 4000), random)
    return Race("R(j,k) = A(i,j) * A(i,k)", "ds", dict(A=a), dict(scipy=direct(lambda A: in_order(A.T @ A)), graphblas=graphblas(lambda A: A.T.mxm(A))))


def coarsening(random):
    a = inputs.stencil(random)
    fine = np.arange(a.shape[0])
    p = in_order(a @ inputs.csr(fine, fine // 4, (len(fine), len(fine) // 4), random))
    return Race("R(a,b) = Q(a,i) * A(i,j) * P(j,b)", "ds", dict(Q=in_order(p.T), A=a, P=p),
                dict(scipy=direct(lambda Q, A, P: in_order(Q @ (A @ P))), graphblas=graphblas(lambda Q, A, P: Q.mxm(A.mxm(P).new()))))


def sum_of_eight(random):
    def in_pairs(terms):
        return terms[0] if len(terms) == 1 else in_pairs(terms[::2]) + in_pairs(terms[1::2])

    operands = {name: inputs.web(random, large=False) for name in "ABCDEFGH"}
    return Race("R(i,j) = " + " + ".join(name + "(i,j)" for name in operands), "ds", operands, dict(scipy=direct(lambda **terms: in_pairs(list(terms.values())))))


def symmetrising(random):
    return Race("R(i,j) = A(i,j) + A(j,i)", "ds", dict(A=inputs.web(random)),
                dict(scipy=direct(lambda A: A + A.T), graphblas=graphblas(lambda A: A.ewise_add(A.T, "plus"))))


def logarithms(random):
    return Race("R(i,j) = log1p(A(i,j))", "ds", dict(A=inputs.web(random)), dict(scipy=direct(lambda A: A.log1p()), torch=torch(lambda A: A.log1p())))


def permuting(random):
    a = inputs.stencil(random)
    return Race("R(i,j) = A(p(i),p(j))", "ds", dict(A=a, p=random.permutation(a.shape[0])), dict(scipy=direct(lambda A, p: in_order(A[p][:, p]))))


def triangles(random):
    def count(A):
        below = A.select("tril").new()
        return below.mxm(below.T, "plus_pair").new(mask=below.S).reduce_scalar()

    return Race("R = sum[i,j,k](where(k < j && j < i, A(i,j) * A(j,k) * A(i,k), 0))", "", dict(A=inputs.undirected(inputs.web(random, large=False))),
                dict(graphblas=graphblas(count)))


def squares(random):
    return Race("R = A(i,j) * A(j,k) * A(k,l) * A(l,i)", "", dict(A=inputs.undirected(inputs.web(random, large=False))),
                dict(scipy=direct(lambda A: np.square((A @ A).data).sum()), graphblas=graphblas(lambda A: A.mxm(A).new().apply("pow", right=2).reduce_scalar())))


def filtering(random):
    def convolve(X, W):
        from torch import conv2d
        return conv2d(X[None, None], W[None, None])

    operands = dict(X=random.random((2048, 2048), "f4"), W=random.random((5, 5), "f4"))
    return Race("R(i,j) = X(i+a,j+b) * W(a,b)", "dd", operands, dict(torch=torch(convolve)), ("-d=i:2044", "-d=j:2044"))


RACES = {
    "spmv/float32": functools.partial(spmv, lambda random: inputs.web(random).astype("f4")),
    "spmv/heavy-row": functools.partial(spmv, heavy_row),
    **{f"spmm/rank{rank}": functools.partial(spmm, rank) for rank in (3, 8, 100)},
    "spmm/from-left": dense_by_sparse,
    "dense/square": functools.partial(dense_product, 1200, 1200, 1200),
    "dense/tall": functools.partial(dense_product, 200_000, 128, 64),
    "dense/gram": dense_gram,
    "dense/filter": filtering,
    "network/layer": convolution_layer,
    "network/attention": attention,
    "sparse/gram": sparse_gram,
    "sparse/coarsen": coarsening,
    "sparse/sum8": sum_of_eight,
    "sparse/symmetrise": symmetrising,
    "sparse/log1p": logarithms,
    "sparse/permute": permuting,
    "count/triangles": triangles,
    "count/squares": squares,
}
