"""The exceptions that ops raise, one for each of TensorFlow's status codes."""

from __future__ import annotations

import os
import sys
from types import FrameType
from typing import Any, ClassVar


class OpError(Exception):
    """An op failed while it ran. `node` names it, if it was part of a graph."""

    error_code: ClassVar[int] = 2

    def __init__(self, node_def: Any = None, op: Any = None, message: str = "", *args: Any) -> None:
        super().__init__(node_def, op, message)
        self.node_def = node_def
        self.op = op
        self.message = message
        self.node = ""

    def __str__(self) -> str:
        return self.message


class CancelledError(OpError):
    """The run was cancelled, or its session closed."""

    error_code = 1


class UnknownError(OpError):
    """An error of no other kind, such as an exception in a `py_function`."""

    error_code = 2


class InvalidArgumentError(OpError):
    """An op got inputs or attrs that it does not take."""

    error_code = 3


class DeadlineExceededError(OpError):
    """The run took longer than its limit."""

    error_code = 4


class NotFoundError(OpError):
    """A file, a key or an op does not exist."""

    error_code = 5


class AlreadyExistsError(OpError):
    """Something that was to be made exists."""

    error_code = 6


class PermissionDeniedError(OpError):
    """The run may not touch a file."""

    error_code = 7


class ResourceExhaustedError(OpError):
    """Memory or disk space ran out."""

    error_code = 8


class FailedPreconditionError(OpError):
    """Something had to happen first, such as initializing a variable."""

    error_code = 9


class AbortedError(OpError):
    """A concurrent action ended this one."""

    error_code = 10


class OutOfRangeError(OpError):
    """An index or an iterator went past the end."""

    error_code = 11


class UnimplementedError(OpError):
    """Tensorbrook lacks what was asked for."""

    error_code = 12


class InternalError(OpError):
    """A fault in Tensorbrook itself."""

    error_code = 13


class UnavailableError(OpError):
    """A peer cannot be reached."""

    error_code = 14


class DataLossError(OpError):
    """A file is damaged."""

    error_code = 15


class UnauthenticatedError(OpError):
    """A request lacks credentials."""

    error_code = 16


_BY_CODE = {kind.error_code: kind for kind in OpError.__subclasses__()}


class OperatorNotAllowedInGraphError(TypeError):
    """Python asked for the value of a symbolic tensor, as `if` and `for` do."""


# Where TensorFlow raises now one exception and now another for one kind of mistake, ours is both.


class StructureError(ValueError, TypeError):
    """The parts of a loop, a branch or a call do not fit each other."""


class EinsumError(InvalidArgumentError, ValueError):
    """An equation is malformed, or does not fit its operands."""


def _from_native(
    code: int, message: bytes, node: bytes, is_tracing: bool, cause: BaseException | None
) -> BaseException:
    if cause is not None:
        return cause
    text = message.decode(errors="replace")
    if "was made while tracing another function" in text or " is symbolic" in text:
        return StructureError(text)
    if is_tracing and code in (InvalidArgumentError.error_code, FailedPreconditionError.error_code):
        return ValueError(text) if node or "in op " in text else StructureError(text)
    error = _BY_CODE.get(code, UnknownError)(None, None, text)
    error.node = node.decode(errors="replace")
    return error


def _to_native(error: BaseException) -> tuple[int, str]:
    code = error.error_code if isinstance(error, OpError) else UnknownError.error_code
    return code, f"{type(error).__name__}: {error}".encode(errors="replace").decode()


_PACKAGE = os.path.dirname(__file__) + os.sep


def _user_line() -> tuple[str, int]:
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    if frame is None:
        return "", 0
    return frame.f_code.co_filename.encode(errors="replace").decode(), frame.f_lineno or 0
