"""Whole algorithms: one program each, beside a library's own routine or a loop in Python around its products."""
import functools

import numpy as np
import scipy.sparse
import scipy.sparse.csgraph
import scipy.sparse.linalg

from . import inputs
from .inputs import in_order
from .libraries import Race, direct, graphblas, mkl_multiplier, mkl_solve

STEPS = 20


def search(graph, random):
    a = graph(random)
    start = int(np.diff(a.indptr).argmax())
    return Race(f"R(i) = 0; f(i) = i == {start}; depth = 0; while any[i](f(i)) {{ depth += 1; R(i) += depth * f(i); f(j) = any[i](f(i) && A(i,j)) && R(j) == 0 }}",
                "d", dict(A=a), dict(scipy=direct(lambda A: scipy.sparse.csgraph.breadth_first_order(A, start))), (f"-d=i:{a.shape[0]}",))


def iterating(method):
    """The entries for a method that is given a product with A, and the vector b."""
    return dict(scipy=lambda A, b: lambda: method(A.dot, b), mkl=lambda A, b: functools.partial(method, mkl_multiplier(A, b), b))


def pagerank(random):
    def method(times_a, b):
        rank = np.ones_like(b)
        for _ in range(STEPS):
            rank = times_a(rank * b) + 0.15
        return rank

    a = inputs.undirected(inputs.web(random))
    return Race(f"R(i) = 1 + 0 * b(i); repeat {STEPS} {{ R(i) = 0.15 + A(i,j) * R(j) * b(j) }}", "d", dict(A=a, b=0.85 / a.sum(0).clip(1)), iterating(method))


def conjugate_gradients(random):
    def method(times_a, b):
        x, residual, direction, norm = np.zeros_like(b), b.copy(), b.copy(), b @ b
        for _ in range(STEPS):
            image = times_a(direction)
            alpha = norm / (direction @ image)
            x += alpha * direction
            residual -= alpha * image
            norm, old = residual @ residual, norm
            direction *= norm / old
            direction += residual
        return x

    edges = inputs.undirected(inputs.stencil(random))
    a = in_order(scipy.sparse.diags_array(edges.sum(1) + 1) - edges)
    return Race(f"R(i) = 0 * b(i); r(i) = b(i); p(i) = b(i); norm = r(i) * r(i); repeat {STEPS} {{ q(i) = A(i,j) * p(j); alpha = norm / sum[i](p(i) * q(i)); "
                "R(i) += alpha * p(i); r(i) = r(i) - alpha * q(i); old = norm; norm = r(i) * r(i); p(i) = r(i) + norm / old * p(i) }",
                "d", dict(A=a, b=random.random(a.shape[0])), iterating(method))


def triangular_solve(random):
    below = scipy.sparse.tril(inputs.stencil(random), -1)
    operands = dict(L=in_order(scipy.sparse.diags_array(below.sum(1) + 1) - below), b=random.random(below.shape[0]))
    return Race("for i: R(i) = (b(i) - sum[j](where(j < i, L(i,j) * R(j), 0))) / L(i,i)", "d", operands,
                dict(scipy=direct(lambda L, b: scipy.sparse.linalg.spsolve_triangular(L, b)), mkl=mkl_solve))


def argmax(random):
    return Race("R(i) = argmax[j](A(i,j))", "d", dict(A=inputs.web(random)), dict(scipy=direct(lambda A: A.argmax(1))))


def top_ten(random):
    return Race("R(i,j) = topk[j](A(i,j), 10)", "ds", dict(A=inputs.web(random)), dict(graphblas=graphblas(lambda A: A.ss.sort(">", permutation=False)[0][:, :10])))


RACES = {
    "search/lattice": functools.partial(search, lambda _: inputs.lattice(1000)),
    "search/web": functools.partial(search, lambda random: inputs.undirected(inputs.web(random)).astype(bool)),
    "pagerank/web": pagerank,
    "cg/stencil": conjugate_gradients,
    "solve/stencil": triangular_solve,
    "argmax/web": argmax,
    "topk/web": top_ten,
}
