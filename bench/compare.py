#!/usr/bin/env python3
"""Times taco-go beside the sparse libraries that this Python can import.

usage: compare.py TACO_GO [KERNEL ...] [--matrix FILE.mtx] [--seed N]

SciPy is needed. pydata/sparse, python-graphblas and MKL take part if they are there:
    micromamba create -p peers -c conda-forge python=3.12 scipy sparse python-graphblas mkl-devel

Every time is the median of nine evaluations, in ms, from operands in memory to a result
with sorted coordinates. The lead is the best library's time over taco-go's.
"""
import argparse
import ctypes
import importlib.util
import math
import multiprocessing
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time

import numpy as np
import scipy.io
import scipy.sparse

RUNS, RANK = 9, 32
MATRIX_KERNELS = {  # the program, and the result's format
    "spmv": ("R(i) = A(i,j) * x(j)", "d"),
    "spmvt": ("R(j) = A(i,j) * x(i)", "d"),
    "minplus": ("R(i) = min[j](A(i,j) + x(j))", "d"),
    "spmm": ("R(i,k) = A(i,j) * U(j,k)", "dd"),
    "sddmm": ("R(i,j) = A(i,j) * U(i,k) * V(j,k)", "ds"),
    "transpose": ("R(i,j) = A(j,i)", "ds"),
    "add": ("R(i,j) = A(i,j) + B(i,j)", "ds"),
    "fused": ("R(i,j) = (A(i,j) + B(i,j)) * D(i,j)", "ds"),
    "spgemm": ("R(i,j) = A(i,k) * B(k,j)", "ds"),
    "masked": ("R(i,j) = A(i,j) * A(i,k) * A(k,j)", "ds"),
}
TENSOR_KERNELS = {
    "mttkrp": ("R(i,l) = A(i,j,k) * U(j,l) * V(k,l)", "dd"),
    "xor": ("R(i,j,k) = logical_xor(A(i,j,k), B(i,j,k))", "sss"),
}


def csr(rows, columns, shape, random):
    matrix = scipy.sparse.coo_array((random.random(len(rows)) + 1, (rows.astype("i4"), columns.astype("i4"))), shape).tocsr()
    matrix.sum_duplicates()
    return matrix


def stencil(random, large):
    """The seven-point stencil on a cube, with one entry in twenty missing."""
    side = 100 if large else 64
    nodes = np.arange(side**3)
    rows = np.tile(nodes, 7)
    columns = np.concatenate([nodes + step for step in (0, 1, -1, side, -side, side**2, -side**2)])
    kept = (columns >= 0) & (columns < len(nodes)) & (random.random(len(rows)) > 0.05)
    return csr(rows[kept], columns[kept], (len(nodes),) * 2, random)


def heavy_tailed(random, extent, count):
    return random.permutation(extent)[(random.random(count) ** 3 * extent).astype(int)]


def web(random, large):
    """A graph whose degrees follow a power law."""
    nodes, edges = (1 << 18, 4 << 20) if large else (1 << 15, 200_000)
    ends = heavy_tailed(random, nodes, 2 * edges)
    return csr(ends[:edges], ends[edges:], (nodes, nodes), random)


def matrix_operands(a, random):
    def neighbour():
        coo = a.tocoo()
        shift = random.integers(2, 50, a.nnz) * (random.random(a.nnz) < 0.5)
        return csr(coo.row, (coo.col + shift) % a.shape[1], a.shape, random)

    n = a.shape[0]
    return {"A": lambda: a, "B": neighbour, "D": neighbour, "x": lambda: random.random(n),
            "U": lambda: random.random((n, RANK)), "V": lambda: random.random((n, RANK))}


def tensor_operands(random):
    import sparse
    shape, entries = (12_000, 9_000, 28_000), 4_000_000
    coords = np.array([np.repeat(heavy_tailed(random, extent, entries // repeats), repeats) for extent, repeats in zip(shape, (8, 8, 1))])
    return {"A": lambda: sparse.COO(coords, np.ones(entries), shape),
            "B": lambda: sparse.COO(coords | np.array([[0], [0], [1]]), np.ones(entries), shape),
            "U": lambda: random.random((shape[1], RANK)), "V": lambda: random.random((shape[2], RANK))}


def with_scipy(kernel, A, B=None, D=None, U=None, V=None, x=None):
    if kernel == "mttkrp":  # over the fibers, so that the last mode is summed first
        pairs, fiber = np.unique(A.coords[0] * A.shape[1] + A.coords[1], return_inverse=True)
        fibers = scipy.sparse.csr_array((A.data, (fiber, A.coords[2])), (len(pairs), A.shape[2]))
        slices = scipy.sparse.csr_array((np.ones(len(pairs)), (pairs // A.shape[1], np.arange(len(pairs)))), (A.shape[0], len(pairs)))
        middle = pairs % A.shape[1]
        return lambda: slices @ (fibers @ V * U[middle])
    return {"spmv": lambda: A @ x, "spmvt": lambda: A.T @ x, "spmm": lambda: A @ U, "transpose": lambda: A.T.tocsr(),
            "add": lambda: A + B, "fused": lambda: (A + B) * D, "spgemm": lambda: (A @ B).sort_indices(),
            "masked": lambda: (A * (A @ A)).sort_indices()}.get(kernel)


def with_pydata(kernel, A, B=None, **_):
    return (lambda: np.logical_xor(A, B)) if kernel == "xor" else None


def with_graphblas(kernel, **operands):
    if kernel not in MATRIX_KERNELS:
        return None
    import graphblas as gb
    o = {name: gb.io.from_scipy_sparse(value) if scipy.sparse.issparse(value) else
         (gb.Matrix if value.ndim == 2 else gb.Vector).from_dense(value) for name, value in operands.items()}
    A = o["A"]
    evaluate = {
        "spmv": lambda: A.mxv(o["x"]), "spmvt": lambda: A.T.mxv(o["x"]), "minplus": lambda: A.mxv(o["x"], "min_plus"),
        "spmm": lambda: A.mxm(o["U"]), "transpose": lambda: A.T, "add": lambda: A.ewise_add(o["B"], "plus"),
        "sddmm": lambda: A.ewise_mult(o["U"].mxm(o["V"].T).new(mask=A.S), "times"),
        "fused": lambda: A.ewise_add(o["B"], "plus").new().ewise_mult(o["D"], "times"),
        "spgemm": lambda: A.mxm(o["B"]), "masked": lambda: A.ewise_mult(A.mxm(A).new(mask=A.S), "times"),
    }[kernel]
    return lambda: evaluate().new().wait()


def with_mkl(kernel, A, B=None, U=None, x=None, **_):
    if kernel not in ("spmv", "spmvt", "spmm", "add", "spgemm"):
        return None
    mkl = ctypes.CDLL(str(MKL))
    plain, transposed, row_major, one, zero = 10, 11, 101, ctypes.c_double(1), ctypes.c_double(0)

    class Description(ctypes.Structure):
        _fields_ = [(name, ctypes.c_int) for name in ("type", "mode", "diag")]

    def call(name, *arguments):
        arguments = [ctypes.c_void_p(a.ctypes.data) if isinstance(a, np.ndarray) else a for a in arguments]
        if status := getattr(mkl, "mkl_sparse_" + name)(*arguments):
            raise RuntimeError(f"mkl_sparse_{name} returned {status}")

    def handle(m):
        made = ctypes.c_void_p()
        call("d_create_csr", ctypes.byref(made), 0, *m.shape, m.indptr, m.indptr[1:], m.indices, m.data)
        return made

    def sparse_result(name, *arguments):
        result = ctypes.c_void_p()
        call(name, *arguments, ctypes.byref(result))
        call("order", result)
        call("destroy", result)

    a, b, general = handle(A), handle(A if B is None else B), Description(20)
    out = np.empty((A.shape[0], RANK if kernel == "spmm" else 1))
    return {"spmv": lambda: call("d_mv", plain, one, a, general, x, zero, out),
            "spmvt": lambda: call("d_mv", transposed, one, a, general, x, zero, out),
            "spmm": lambda: call("d_mm", plain, one, a, general, row_major, U, RANK, RANK, zero, out, RANK),
            "add": lambda: sparse_result("d_add", plain, a, one, b), "spgemm": lambda: sparse_result("spmm", plain, a, b)}[kernel]


MKL = pathlib.Path(sys.prefix, "lib", "libmkl_rt.so")
LIBRARIES = {name: prepare for name, prepare, there in [
    ("scipy", with_scipy, True), ("pydata", with_pydata, importlib.util.find_spec("sparse")),
    ("graphblas", with_graphblas, importlib.util.find_spec("graphblas")), ("mkl", with_mkl, MKL.exists())] if there}


def time_library(prepare, kernel, operands):
    """Runs in a child process, so that no library's idle threads slow the next."""
    def measure():
        times, evaluate = [], prepare(kernel, **operands)
        while evaluate and len(times) <= RUNS and (len(times) < 4 or sum(times[1:]) < 1500):
            start = time.perf_counter()
            evaluate()
            times.append(1000 * (time.perf_counter() - start))
        median.value = statistics.median(times[1:]) if times else math.nan

    fork = multiprocessing.get_context("fork")
    median = fork.Value("d", math.nan)
    child = fork.Process(target=measure)
    child.start()
    child.join()
    return median.value


def time_taco(command, kernel, operands):
    program, result_format = (MATRIX_KERNELS | TENSOR_KERNELS)[kernel]
    with tempfile.TemporaryDirectory() as folder:
        flags = [f"-f=R:{result_format}", f"-time={RUNS}", f"-write-time={folder}/times"] + ["-fill=A:inf"] * (kernel == "minplus")
        for name, value in operands.items():
            if isinstance(value, np.ndarray):
                np.save(path := f"{folder}/{name}.npy", value)
            else:
                package = scipy.sparse if scipy.sparse.issparse(value) else sys.modules["sparse"]
                package.save_npz(path := f"{folder}/{name}.npz", value, compressed=False)
            flags.append(f"-i={name}:{path}")
        subprocess.run([command, program, *flags], check=True, stdout=subprocess.DEVNULL)
        return float(pathlib.Path(folder, "times").read_text().split(",")[-1])


def workloads(arguments):
    random = np.random.default_rng(arguments.seed)
    families = {"stencil": stencil, "web": web}
    if arguments.matrix:
        given = scipy.io.mmread(arguments.matrix).tocoo()
        families = {"given": lambda *_: csr(given.row, given.col, (max(given.shape),) * 2, random)}
    for kernel in arguments.kernels or [*MATRIX_KERNELS, *TENSOR_KERNELS]:
        if kernel in MATRIX_KERNELS:
            for family, make in families.items():
                yield kernel, family, matrix_operands(make(random, kernel not in ("spgemm", "masked")), random)
        elif "pydata" in LIBRARIES and not arguments.matrix:
            yield kernel, "tensor", tensor_operands(random)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("taco_go")
    parser.add_argument("kernels", nargs="*", help=" ".join(MATRIX_KERNELS | TENSOR_KERNELS))
    parser.add_argument("--matrix", help="use this matrix's pattern instead of generated ones")
    parser.add_argument("--seed", type=int, default=1)
    arguments, leads = parser.parse_args(), []
    print(f"{'':18}" + "".join(f"{name:>10}" for name in [*LIBRARIES, "taco-go", "lead"]))
    for kernel, family, makers in workloads(arguments):
        program = (MATRIX_KERNELS | TENSOR_KERNELS)[kernel][0]
        operands = {name: make() for name, make in makers.items() if name + "(" in program}
        theirs = [time_library(prepare, kernel, operands) for prepare in LIBRARIES.values()]
        ours = time_taco(arguments.taco_go, kernel, operands)
        lead = min((t for t in theirs if not math.isnan(t)), default=math.nan) / ours
        leads += [lead] * (not math.isnan(lead))
        print(f"{kernel + '/' + family:18}" + "".join(f"{t:10.2f}".replace("nan", "  -") for t in [*theirs, ours, lead]), flush=True)
    if leads:
        print(f"geometric mean of the leads: {statistics.geometric_mean(leads):.2f}")


if __name__ == "__main__":
    main()
