"""What a race is, and how each library enters one.

An entry is a function of the operands, by name. It prepares them, untimed, and returns the call to time.
"""
import ctypes
import dataclasses
import importlib.util
import pathlib
import sys
import timeit
import warnings

import numpy as np
import scipy.sparse

MKL = pathlib.Path(sys.prefix, "lib", "libmkl_rt.so")
INSTALLED = ["scipy"] + [name for name in ("sparse", "graphblas", "torch") if importlib.util.find_spec(name)] + ["mkl"] * MKL.exists()


@dataclasses.dataclass
class Race:
    program: str  # whose result is R
    result_format: str
    operands: dict
    entries: dict  # by library
    flags: tuple = ()


def direct(evaluate):
    """For NumPy, SciPy and pydata/sparse, which take the operands as they are."""
    return lambda **operands: lambda: evaluate(**operands)


def graphblas(evaluate):
    def prepare(**operands):
        import graphblas as gb
        own = {name: gb.io.from_scipy_sparse(value) if scipy.sparse.issparse(value) else
               (gb.Matrix if value.ndim == 2 else gb.Vector).from_dense(value) for name, value in operands.items()}
        return lambda: evaluate(**own).new().wait()
    return prepare


def torch(evaluate):
    def prepare(**operands):
        import torch
        warnings.filterwarnings("ignore")  # that its CSR is in beta
        own = {name: torch.sparse_csr_tensor(value.indptr, value.indices, value.data, value.shape) if scipy.sparse.issparse(value) else
               torch.from_numpy(value) for name, value in operands.items()}
        return lambda: evaluate(**own)
    return prepare


class Description(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int) for name in ("type", "mode", "diag")]


PLAIN, TRANSPOSED, ROW_MAJOR = 10, 11, 101
GENERAL, LOWER = Description(20), Description(23, 40, 50)
MANY_CALLS = 100_000


class Mkl:
    """MKL's sparse routines for one element type."""

    def __init__(self, dtype):
        self.library = ctypes.CDLL(str(MKL))
        self.letter, number = ("s", ctypes.c_float) if dtype == np.float32 else ("d", ctypes.c_double)
        self.one, self.zero = number(1), number(0)

    def call(self, name, *arguments):
        name = "mkl_sparse_" + name.replace("?", self.letter)
        arguments = [ctypes.c_void_p(a.ctypes.data) if isinstance(a, np.ndarray) else a for a in arguments]
        if status := getattr(self.library, name)(*arguments):
            raise RuntimeError(f"{name} returned {status}")

    def handle(self, a):
        made = ctypes.c_void_p()
        self.call("?_create_csr", ctypes.byref(made), 0, *a.shape, a.indptr, a.indptr[1:], a.indices, a.data)
        return made

    def inspected(self, a, hint, *arguments):
        """Returns a handle for which MKL's inspector has been told of the calls to come, and may have stored a anew."""
        handle = self.handle(a)
        self.call(hint, handle, *arguments, MANY_CALLS)
        self.call("optimize", handle)
        return handle

    def sparse_result(self, name, *arguments):
        result = ctypes.c_void_p()
        self.call(name, *arguments, ctypes.byref(result))
        self.call("order", result)
        self.call("destroy", result)


def mkl_multiplier(a, like, operation=PLAIN):
    """Returns a function that multiplies by a, with the inspector or without, whichever is faster on like."""
    mkl, rank = Mkl(a.dtype), like.shape[-1]
    out = np.empty((a.shape[operation == TRANSPOSED], *like.shape[1:]), a.dtype)

    def through(handle):
        def multiply(x):
            if x.ndim == 1:
                mkl.call("?_mv", operation, mkl.one, handle, GENERAL, x, mkl.zero, out)
            else:
                mkl.call("?_mm", operation, mkl.one, handle, GENERAL, ROW_MAJOR, x, rank, rank, mkl.zero, out, rank)
            return out
        return multiply

    hint = ("set_mv_hint", operation, GENERAL) if like.ndim == 1 else ("set_mm_hint", operation, GENERAL, ROW_MAJOR, rank)
    return min(through(mkl.handle(a)), through(mkl.inspected(a, *hint)), key=lambda multiply: min(timeit.repeat(lambda: multiply(like), number=1)))


def mkl_product(dense, operation=PLAIN):
    """A times the dense operand of that name."""
    def prepare(**operands):
        multiply = mkl_multiplier(operands["A"], operands[dense], operation)
        return lambda: multiply(operands[dense])
    return prepare


def mkl_add(A, B):
    mkl = Mkl(A.dtype)
    a, b = mkl.handle(A), mkl.handle(B)
    return lambda: mkl.sparse_result("?_add", PLAIN, a, mkl.one, b)


def mkl_spgemm(A, B):
    mkl = Mkl(A.dtype)
    a, b = mkl.handle(A), mkl.handle(B)
    return lambda: mkl.sparse_result("spmm", PLAIN, a, b)


def mkl_solve(L, b):
    mkl, x = Mkl(L.dtype), np.empty_like(b)
    calls = [lambda handle=handle: mkl.call("?_trsv", PLAIN, mkl.one, handle, LOWER, b, x)
             for handle in (mkl.handle(L), mkl.inspected(L, "set_sv_hint", PLAIN, LOWER))]
    return min(calls, key=lambda call: min(timeit.repeat(call, number=1)))
