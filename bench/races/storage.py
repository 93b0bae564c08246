"""SpMV where each library is given CSR, and may store it as it likes: MKL by its inspector, and taco-go by auto."""
import functools

import numpy as np
import scipy.sparse

from . import basic, inputs
from .libraries import Race


def stiffness(side, unknowns, random):
    """A symmetric matrix that couples the unknowns at each node of a cube with those of its 26 neighbours."""
    line = scipy.sparse.diags_array([1.0, 1.0, 1.0], offsets=[-1, 0, 1], shape=(side, side))
    a = inputs.in_order(functools.reduce(functools.partial(scipy.sparse.kron, format="csr"), [line, line, line, np.ones((unknowns, unknowns))]))
    a.data = random.random(a.nnz) + 1
    return inputs.in_order(a + a.T)


def product(kernel, matrix, random):
    a, (program, result_format, entries) = matrix(random), basic.KERNELS[kernel]
    return Race(program, result_format, dict(A=a, x=random.random(a.shape[1])), entries, ("-f=A:auto",))


RACES = {
    "spmv/stencil": functools.partial(product, "spmv", inputs.stencil),
    "spmvt/stencil": functools.partial(product, "spmvt", inputs.stencil),
    "spmv/heat": functools.partial(product, "spmv", functools.partial(stiffness, 64, 1)),
    "spmv/elasticity": functools.partial(product, "spmv", functools.partial(stiffness, 32, 3)),
    "spmv/unweighted": functools.partial(product, "spmv", lambda random: inputs.undirected(inputs.web(random))),
}
