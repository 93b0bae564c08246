"""The kernels that every sparse library has, in float64 and at rank 32, on a stencil and on a graph."""
import functools

import numpy as np
import scipy.sparse

from . import inputs
from .libraries import INSTALLED, TRANSPOSED, Race, direct, graphblas, mkl_add, mkl_product, mkl_spgemm

RANK = 32
KERNELS = {  # the program, the result's format, and the entries
    "spmv": ("R(i) = A(i,j) * x(j)", "d", dict(scipy=direct(lambda A, x: A @ x), graphblas=graphblas(lambda A, x: A.mxv(x)), mkl=mkl_product("x"))),
    "spmvt": ("R(j) = A(i,j) * x(i)", "d",
              dict(scipy=direct(lambda A, x: A.T @ x), graphblas=graphblas(lambda A, x: A.T.mxv(x)), mkl=mkl_product("x", TRANSPOSED))),
    "minplus": ("R(i) = min[j](A(i,j) + x(j))", "d", dict(graphblas=graphblas(lambda A, x: A.mxv(x, "min_plus")))),
    "spmm": ("R(i,k) = A(i,j) * U(j,k)", "dd", dict(scipy=direct(lambda A, U: A @ U), graphblas=graphblas(lambda A, U: A.mxm(U)), mkl=mkl_product("U"))),
    "sddmm": ("R(i,j) = A(i,j) * U(i,k) * V(j,k)", "ds", dict(graphblas=graphblas(lambda A, U, V: A.ewise_mult(U.mxm(V.T).new(mask=A.S), "times")))),
    "transpose": ("R(i,j) = A(j,i)", "ds", dict(scipy=direct(lambda A: A.T.tocsr()), graphblas=graphblas(lambda A: A.T))),
    "add": ("R(i,j) = A(i,j) + B(i,j)", "ds", dict(scipy=direct(lambda A, B: A + B), graphblas=graphblas(lambda A, B: A.ewise_add(B, "plus")), mkl=mkl_add)),
    "fused": ("R(i,j) = (A(i,j) + B(i,j)) * D(i,j)", "ds",
              dict(scipy=direct(lambda A, B, D: (A + B) * D), graphblas=graphblas(lambda A, B, D: A.ewise_add(B, "plus").new().ewise_mult(D, "times")))),
    "spgemm": ("R(i,j) = A(i,k) * B(k,j)", "ds",
               dict(scipy=direct(lambda A, B: (A @ B).sort_indices()), graphblas=graphblas(lambda A, B: A.mxm(B)), mkl=mkl_spgemm)),
    "masked": ("R(i,j) = A(i,j) * A(i,k) * A(k,j)", "ds",
               dict(scipy=direct(lambda A: (A * (A @ A)).sort_indices()), graphblas=graphblas(lambda A: A.ewise_mult(A.mxm(A).new(mask=A.S), "times")))),
}


def on_matrix(kernel, family, random):
    program, result_format, entries = KERNELS[kernel]
    a = family(random, large=kernel not in ("spgemm", "masked"))
    n = a.shape[0]
    makers = {"A": lambda: a, "B": lambda: inputs.neighbour(a, random), "D": lambda: inputs.neighbour(a, random), "x": lambda: random.random(n),
              "U": lambda: random.random((n, RANK)), "V": lambda: random.random((n, RANK))}
    operands = {name: make() for name, make in makers.items() if name + "(" in program}
    return Race(program, result_format, operands, entries, ("-fill=A:inf",) * (kernel == "minplus"))


def mttkrp(random):
    def by_fibers(A, U, V):  # so that the last mode is summed first
        pairs, fiber = np.unique(A.coords[0] * A.shape[1] + A.coords[1], return_inverse=True)
        fibers = scipy.sparse.csr_array((A.data, (fiber, A.coords[2])), (len(pairs), A.shape[2]))
        slices = scipy.sparse.csr_array((np.ones(len(pairs)), (pairs // A.shape[1], np.arange(len(pairs)))), (A.shape[0], len(pairs)))
        middle = pairs % A.shape[1]
        return lambda: slices @ (fibers @ V * U[middle])

    a = inputs.counts(random)
    operands = dict(A=a, U=random.random((a.shape[1], RANK)), V=random.random((a.shape[2], RANK)))
    return Race("R(i,l) = A(i,j,k) * U(j,l) * V(k,l)", "dd", operands, dict(scipy=by_fibers))


def xor(random):
    a = inputs.counts(random)
    operands = dict(A=a, B=type(a)(a.coords | np.array([[0], [0], [1]]), a.data, a.shape))
    return Race("R(i,j,k) = logical_xor(A(i,j,k), B(i,j,k))", "sss", operands, dict(sparse=direct(lambda A, B: np.logical_xor(A, B))))


def on_matrices(**families):
    return {f"{kernel}/{name}": functools.partial(on_matrix, kernel, family) for kernel in KERNELS for name, family in families.items()}


RACES = on_matrices(stencil=inputs.stencil, web=inputs.web)
if "sparse" in INSTALLED:
    RACES |= {"mttkrp/tensor": mttkrp, "xor/tensor": xor}
