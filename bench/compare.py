#!/usr/bin/env python3
"""Times taco-go beside the sparse libraries that this Python can import.

usage: compare.py TACO_GO [PATTERN ...] [--suite basic|wide|storage|algorithms] [--matrix FILE.mtx] [--seed N]

SciPy is needed. pydata/sparse, python-graphblas, PyTorch and MKL take part if they are there:
    micromamba create -p peers -c conda-forge python=3.12 scipy sparse python-graphblas pytorch-cpu mkl-devel

Every time is the median of nine evaluations, in ms, from operands in memory to a result
with sorted coordinates. The lead is the best library's time over taco-go's.
"""
import argparse
import fnmatch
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

sys.dont_write_bytecode = True
from races import algorithms, basic, inputs, libraries, storage, wide

RUNS = 9
SUITES = {"basic": basic.RACES, "wide": wide.RACES, "storage": storage.RACES, "algorithms": algorithms.RACES}


def time_library(prepare, operands):
    """Runs in a child process, so that no library's idle threads slow the next."""
    def measure():
        times, evaluate = [], prepare(**operands)
        while len(times) <= RUNS and (len(times) < 4 or sum(times[1:]) < 1500):
            start = time.perf_counter()
            evaluate()
            times.append(1000 * (time.perf_counter() - start))
        median.value = statistics.median(times[1:])

    fork = multiprocessing.get_context("fork")
    median = fork.Value("d", math.nan)
    child = fork.Process(target=measure)
    child.start()
    child.join()
    return median.value


def time_taco(command, race):
    with tempfile.TemporaryDirectory() as folder:
        flags = [*race.flags, f"-o=R:{folder}/R.bspnpy", f"-time={RUNS}", f"-write-time={folder}/times"] + [f"-f=R:{race.result_format}"] * bool(race.result_format)
        for name, value in race.operands.items():
            if isinstance(value, np.ndarray):
                np.save(path := f"{folder}/{name}.npy", value)
            else:
                package = scipy.sparse if scipy.sparse.issparse(value) else sys.modules["sparse"]
                package.save_npz(path := f"{folder}/{name}.npz", value, compressed=False)
            flags.append(f"-i={name}:{path}")
        subprocess.run([command, race.program, *flags], check=True, stdout=subprocess.DEVNULL)
        return float(pathlib.Path(folder, "times").read_text().split(",")[-1])


def chosen_races(arguments):
    races = SUITES[arguments.suite]
    if arguments.matrix:
        given = scipy.io.mmread(arguments.matrix).tocoo()
        races = basic.on_matrices(given=lambda random, large: inputs.csr(given.row, given.col, (max(given.shape),) * 2, random))
    patterns = [pattern if "/" in pattern else pattern + "/*" for pattern in arguments.patterns]
    return {name: make for name, make in races.items() if any(fnmatch.fnmatch(name, pattern) for pattern in patterns)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("taco_go")
    parser.add_argument("patterns", nargs="*", default=["*"], help="such as spmv or '*/web'")
    parser.add_argument("--suite", choices=SUITES, default="basic")
    parser.add_argument("--matrix", help="run the basic kernels on this matrix's pattern")
    parser.add_argument("--seed", type=int, default=1)
    arguments, leads = parser.parse_args(), []
    print(f"{'':18}" + "".join(f"{name:>10}" for name in [*libraries.INSTALLED, "taco-go", "lead"]))
    for name, make in chosen_races(arguments).items():
        race = make(np.random.default_rng(arguments.seed))
        theirs = [time_library(race.entries[library], race.operands) if library in race.entries else math.nan for library in libraries.INSTALLED]
        ours = time_taco(arguments.taco_go, race)
        lead = min((t for t in theirs if not math.isnan(t)), default=math.nan) / ours
        leads += [lead] * (not math.isnan(lead))
        print(f"{name:18}" + "".join(f"{t:10.2f}".replace("nan", "  -") for t in [*theirs, ours, lead]), flush=True)
    if leads:
        print(f"geometric mean of the leads: {statistics.geometric_mean(leads):.2f}")


if __name__ == "__main__":
    main()
