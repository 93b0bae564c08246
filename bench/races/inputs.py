"""Matrices and tensors, drawn from a random generator."""
import numpy as np
import scipy.sparse


def csr(rows, columns, shape, random):
    matrix = scipy.sparse.coo_array((random.random(len(rows)) + 1, (rows.astype("i4"), columns.astype("i4"))), shape).tocsr()
    matrix.sum_duplicates()
    return matrix


def stencil(random, large=True):
    """The seven-point stencil on a cube, with one entry in twenty missing."""
    side = 100 if large else 64
    nodes = np.arange(side**3)
    rows = np.tile(nodes, 7)
    columns = np.concatenate([nodes + step for step in (0, 1, -1, side, -side, side**2, -side**2)])
    kept = (columns >= 0) & (columns < len(nodes)) & (random.random(len(rows)) > 0.05)
    return csr(rows[kept], columns[kept], (len(nodes),) * 2, random)


def heavy_tailed(random, extent, count):
    return random.permutation(extent)[(random.random(count) ** 3 * extent).astype(int)]


def web(random, large=True):
    """A graph whose degrees follow a power law."""
    nodes, edges = (1 << 18, 4 << 20) if large else (1 << 15, 200_000)
    ends = heavy_tailed(random, nodes, 2 * edges)
    return csr(ends[:edges], ends[edges:], (nodes, nodes), random)


def lattice(side):
    """The neighbours on a square, as bools."""
    nodes = np.arange(side * side).reshape(side, side)
    starts, ends = (np.concatenate([across.ravel(), down.ravel()]) for across, down in ((nodes[:, :-1], nodes[:-1]), (nodes[:, 1:], nodes[1:])))
    return undirected(scipy.sparse.coo_array((np.ones(len(starts)), (starts, ends)), (side * side,) * 2)).astype(bool)


def undirected(a):
    """The edges of a in both directions, with no loops and no weights."""
    below = scipy.sparse.tril(a + a.T, -1)
    return in_order((below + below.T != 0).astype(float))


def in_order(a):
    a = scipy.sparse.csr_array(a)
    a.sort_indices()
    a.indices, a.indptr = a.indices.astype("i4", copy=False), a.indptr.astype("i4", copy=False)
    return a


def neighbour(a, random):
    """A matrix that shares about half of its pattern with a."""
    entries = a.tocoo()
    shift = random.integers(2, 50, a.nnz) * (random.random(a.nnz) < 0.5)
    return csr(entries.row, (entries.col + shift) % a.shape[1], a.shape, random)


def counts(random):
    """A tensor of order 3, with skewed slices and short fibers."""
    import sparse
    shape, entries = (12_000, 9_000, 28_000), 4_000_000
    coords = np.array([np.repeat(heavy_tailed(random, extent, entries // repeats), repeats) for extent, repeats in zip(shape, (8, 8, 1))])
    return sparse.COO(coords, np.ones(entries), shape)
