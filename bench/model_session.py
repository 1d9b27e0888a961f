"""A session in any library that has TensorFlow's C API."""

import ctypes as ct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from model_case import Array, ModelCase, Run

CODES = {"float32": 1, "float64": 2, "int32": 3, "uint8": 4, "object": 7, "int64": 9, "bool": 10}
STRING_BYTES = 24  # Of a TF_TString.


class Pointer(ct.c_void_p):
    """Unlike its base, ctypes does not turn it into an int, which would be passed on as 32 bits."""


class Output(ct.Structure):
    _fields_ = (("operation", ct.c_void_p), ("index", ct.c_int))


def array_of(element: Any, items: Sequence[Any]) -> Any:
    return (element * len(items))(*items)


def config_proto(threads: int, runs_ops_inline: bool) -> bytes:
    """The fields intra_op_parallelism_threads and, as -1, inter_op_parallelism_threads."""
    inline = b"\x28" + b"\xff" * 9 + b"\x01"
    return bytes([0x10, min(threads, 127)]) + (inline if runs_ops_inline else b"")


class Session:
    def __init__(self, library: str, case: ModelCase, config: bytes) -> None:
        self.c = ct.CDLL(library)
        self.status = self.new("TF_NewStatus")
        self.graph = self.new("TF_NewGraph")
        options = self.new("TF_NewSessionOptions")
        self.call("TF_SetConfig", options, config, ct.c_size_t(len(config)))
        if case.path.is_dir():
            tags = array_of(ct.c_char_p, [tag.encode() for tag in case.tags])
            where = (bytes(case.path), tags, len(tags), self.graph)
            self.session = self.call("TF_LoadSessionFromSavedModel", options, None, *where, None)
        else:
            data = case.path.read_bytes()
            buffer = self.new("TF_NewBufferFromString", data, ct.c_size_t(len(data)))
            import_options = self.new("TF_NewImportGraphDefOptions")
            self.call("TF_GraphImportGraphDef", self.graph, buffer, import_options)
            self.c.TF_DeleteBuffer(buffer)
            self.session = self.call("TF_NewSession", self.graph, options)

    def new(self, function: str, *arguments: object) -> Any:
        entry = getattr(self.c, function)
        entry.restype = Pointer
        return entry(*arguments)

    def check(self) -> None:
        if self.c.TF_GetCode(self.status):
            raise RuntimeError(ct.string_at(self.new("TF_Message", self.status)).decode())

    def call(self, function: str, *arguments: object) -> Any:
        result = self.new(function, *arguments, self.status)
        self.check()
        return result

    def output(self, name: str) -> Output:
        node, _, index = name.partition(":")
        operation = self.new("TF_GraphOperationByName", self.graph, node.encode())
        if not operation:
            raise ValueError(f"the graph has no node {node}")
        return Output(operation, int(index or 0))

    def tensor(self, array: Array) -> Any:
        is_text = array.dtype == object
        size = ct.c_size_t(array.size * STRING_BYTES if is_text else array.nbytes)
        shape = array_of(ct.c_int64, array.shape)
        tensor = self.new("TF_AllocateTensor", CODES[array.dtype.name], shape, array.ndim, size)
        data = self.new("TF_TensorData", tensor).value
        if not is_text:
            ct.memmove(data, array.tobytes(), array.nbytes)
        for i, text in enumerate(array.ravel() if is_text else ()):
            cell = Pointer(data + i * STRING_BYTES)
            self.c.TF_StringInit(cell)
            self.c.TF_StringCopy(cell, text, ct.c_size_t(len(text)))
        return tensor

    def floats(self, tensor: Pointer) -> Array:
        """No elements, unless it is float32."""
        if self.c.TF_TensorType(tensor) != CODES["float32"]:
            return np.zeros(0, "float32")
        size = self.new("TF_TensorByteSize", tensor).value or 0
        return np.frombuffer(ct.string_at(self.new("TF_TensorData", tensor), size), "float32")

    def start(self, run: Run) -> tuple[list[Array], Callable[[], None]]:
        """Does the run once. Returns its results, and a function that does it again."""
        results = (Pointer * len(run.fetches))()
        arguments = (
            *(self.session, None),
            array_of(Output, [self.output(name) for name in run.feeds]),
            array_of(Pointer, [self.tensor(array) for array in run.feeds.values()]),
            len(run.feeds),
            *(array_of(Output, [self.output(name) for name in run.fetches]), results, len(results)),
            array_of(ct.c_void_p, [self.output(name).operation for name in run.targets]),
            *(len(run.targets), None, self.status),
        )
        run_session, delete = self.c.TF_SessionRun, self.c.TF_DeleteTensor

        def again() -> None:
            for result in results:
                delete(result)
            run_session(*arguments)

        run_session(*arguments)
        self.check()
        return [self.floats(result) for result in results], again
