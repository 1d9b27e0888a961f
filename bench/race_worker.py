"""A peer's side of race.py, which starts it as `PYTHON race_worker.py LIBRARY`.

A request is one line of fields between tabs, and a reply is one line of numbers, or "error ...":

    prepare  EQUATION  FILE.npy...    256 evenly spaced elements of the result, as real + imaginary
    time     SECONDS                  the seconds of one call, from a loop at least that long
"""

import functools
import importlib
import math
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
Call = Callable[[], Any]
SAMPLES = 256


def numpy_call(equation: str, operands: list[Array]) -> Call:
    terms = equation.split("->")[0].split(",")
    sizes: dict[str, int] = {}
    for term, operand in zip(terms, operands, strict=True):
        sizes.update(zip(term, operand.shape, strict=True))
    # A path leads to BLAS, but costs more than a small einsum does.
    path: Any = False
    if len(operands) > 1 and math.prod(sizes.values()) > 20_000:
        path = np.einsum_path(equation, *operands, optimize=("optimal", 2**28))[0]
    return lambda: np.asarray(np.einsum(equation, *operands, optimize=path), order="C")


def openblas_call(operands: list[Array]) -> Call:
    blas = np.show_config(mode="dicts")["Build Dependencies"]["blas"]["name"]
    if "openblas" not in blas:
        raise RuntimeError(f"this NumPy uses {blas}; the one from PyPI uses OpenBLAS")
    a, b = operands
    return functools.partial(np.matmul, a, b, out=a @ b)


def make_call(library: str, equation: str, operands: list[Array]) -> Call:
    """Each library gets its own kind of tensor, made once, and returns a row-major result."""
    if library == "numpy":
        return numpy_call(equation, operands)
    if library == "openblas":
        return openblas_call(operands)
    module = importlib.import_module("pytblis" if library == "tblis" else library)
    if library == "tblis":
        return lambda: np.asarray(module.einsum(equation, *operands), order="C")
    if library == "torch":
        tensors = [module.from_numpy(x) for x in operands]
        return lambda: module.einsum(equation, *tensors).contiguous()
    if library == "jax":
        module.config.update("jax_enable_x64", True)
        tensors = [module.numpy.asarray(x) for x in operands]
        compiled = module.jit(functools.partial(module.numpy.einsum, equation))
        return lambda: compiled(*tensors).block_until_ready()
    tensors = [module.constant(x) for x in operands]
    return lambda: module.einsum(equation, *tensors)


def sample(call: Call) -> list[float]:
    result = np.asarray(call()).ravel()
    picked = result[np.arange(SAMPLES) * result.size // SAMPLES]
    return [float(x) for x in picked.real + picked.imag]


def seconds_each(call: Call, budget: float) -> float:
    calls = 1
    while True:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        spent = time.perf_counter() - start
        if spent >= budget:
            return spent / calls
        calls = max(2 * calls, int(1.2 * calls * budget / spent))


def main(library: str) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a library prints stays out of the replies.
    call: Call = list
    for line in sys.stdin:
        verb, first, *files = line.rstrip("\n").split("\t")
        try:
            if verb == "time":
                reply = str(seconds_each(call, float(first)))
            else:
                call = list  # Frees the last operands first.
                call = make_call(library, first, [np.load(file) for file in files])
                reply = " ".join(map(str, sample(call)))
        except Exception as error:  # A library that cannot do one case may do the next.
            reply = "error " + repr(error)[:200]
        print(reply, file=replies, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
