"""Tensors, with values or in a graph."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

import tensorbrook as tf
from tensorbrook import _core, dtypes
from tensorbrook._operation import Operation
from tensorbrook._operators import add_operators, compare
from tensorbrook._shape import TensorShape
from tensorbrook.autograph import _conversion
from tensorbrook.errors import OperatorNotAllowedInGraphError


class Reference:
    """A tensor or a variable as the key of a dict or a member of a set. See `Tensor.ref`."""

    def __init__(self, referent: Any) -> None:
        self._referent = referent

    def deref(self) -> Any:
        return self._referent

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and other._referent is self._referent

    def __hash__(self) -> int:
        return id(self._referent)


class Tensor(_core.TensorBase):
    """An immutable array with a `dtype` and a `shape`.

    It has a value, which `numpy()` gives, unless it is symbolic: made in a graph, or while a
    `tf.function` is traced.
    """

    @property
    def device(self) -> str:
        is_symbolic = isinstance(self, SymbolicTensor)
        return self.op.device if is_symbolic else "/job:localhost/replica:0/task:0/device:CPU:0"

    if TYPE_CHECKING:  # What only one of the subclasses has.

        def __getattr__(self, name: str) -> Any: ...
        def __bool__(self) -> bool: ...
        def __index__(self) -> int: ...
        def __float__(self) -> float: ...

    def get_shape(self) -> TensorShape:
        return self.shape

    def set_shape(self, shape: Any) -> None:
        """Adds to what is known of the shape. Raises ValueError if that contradicts it."""
        self.shape.assert_is_compatible_with(shape)
        if isinstance(self, SymbolicTensor):
            _core.refine_shape(self, TensorShape(shape))

    def ref(self) -> Reference:
        """A hashable stand-in; a tensor itself is not hashable, since `==` compares elements."""
        return Reference(self)

    def __getitem__(self, key: Any) -> Tensor:
        return tf._slicing.getitem(self, key)

    def __len__(self) -> int:
        rows: int | None = self.shape[0] if self.ndim else None
        if rows is None:
            raise TypeError(f"a tensor of shape {self.shape} has no len(); try tf.shape(x)[0]")
        return rows

    def __iter__(self) -> Iterator[Tensor]:
        if self.ndim == 0:
            raise TypeError("Cannot iterate over a scalar tensor")
        if self.shape[0] is None or (
            isinstance(self, SymbolicTensor) and not _conversion.is_enabled()
        ):
            _refuse("Iterating over", self)
        return (self[i] for i in range(len(self)))

    def __eq__(self, other: object) -> Any:
        return compare(self, other, True)

    def __ne__(self, other: object) -> Any:
        return compare(self, other, False)

    def __hash__(self) -> int:
        raise TypeError("Tensor is unhashable; use tensor.ref() as the key")

    def __copy__(self) -> Tensor:
        return self

    def __deepcopy__(self, memo: object) -> Tensor:
        return self


add_operators(Tensor)


class EagerTensor(Tensor):
    """A tensor with a value. `np.asarray` and DLPack share its memory, and `numpy()` copies it."""

    def _view(self) -> np.ndarray[Any, Any]:
        dtype = self.dtype
        if dtype is dtypes.string:
            return np.array(_core.strings_of(self), object).reshape(self.shape.as_list())
        if not dtype.is_numpy_compatible:
            raise ValueError(f"NumPy cannot hold a tensor of dtype {dtype.name}")
        if dtype is dtypes.bfloat16:
            with _core.eager_scope():
                return np.asarray(tf.cast(self, dtypes.float32)).astype(dtype.as_numpy_dtype)
        return np.asarray(memoryview(self))

    def numpy(self) -> Any:
        """A copy as a NumPy array, or as a NumPy scalar or bytes if the tensor has no axes."""
        array = self._view()
        return array.copy() if array.ndim else array[()]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return np.array(self._view(), dtype) if copy else np.asarray(self._view(), dtype)

    def __dlpack__(self, **options: Any) -> Any:
        source = _core.from_array(self._view(), True) if options.pop("copy", None) else self
        return _core.to_array(source).__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 1, 0

    def __bool__(self) -> bool:
        return bool(self._view())

    def __int__(self) -> int:
        return int(self._view().item())

    def __float__(self) -> float:
        return float(self._view().item())

    def __complex__(self) -> complex:
        return complex(self._view().item())

    def __index__(self) -> int:
        return operator.index(self.numpy())

    def __reduce__(self) -> tuple[Any, ...]:
        return tf.constant, (self.numpy(), self.dtype)

    def __format__(self, spec: str) -> str:
        return format(self.numpy(), spec) if self.dtype.is_numpy_compatible else repr(self)

    def __repr__(self) -> str:
        head = f"<tf.Tensor: shape={self.shape}, dtype={self.dtype.name}"
        return f"{head}, numpy={self._text(repr)}>"

    def __str__(self) -> str:
        return f"tf.Tensor({self._text(str)}, shape={self.shape}, dtype={self.dtype.name})"

    def _text(self, show: Any) -> str:
        if not self.dtype.is_numpy_compatible:
            return "<unprintable>"
        value = self.numpy()
        text: str = str(value) if isinstance(value, np.generic) else show(value)
        return "\n" + text if "\n" in text else text


def _refuse(action: str, tensor: Tensor) -> NoReturn:
    raise OperatorNotAllowedInGraphError(
        f"{action} {tensor} is not allowed: it is symbolic, so it has no value yet. tf.function "
        "converts `if`, `while` and `for` unless autograph=False or the function has no source "
        "file; elsewhere use tf.cond or tf.while_loop."
    )


class SymbolicTensor(Tensor):
    """One output of an op in a graph."""

    @property
    def op(self) -> Operation:
        return Operation(_core.output_of(self)[0])

    @property
    def value_index(self) -> int:
        return _core.output_of(self)[1]

    @property
    def name(self) -> str:
        node, index = _core.output_of(self)
        return f"{node.name}:{index}"

    @property
    def graph(self) -> Any:
        return self.op.graph

    def consumers(self) -> list[Operation]:
        """The ops that take this tensor."""
        ops = map(Operation, _core.output_of(self)[0].graph_nodes())
        return [op for op in ops if any(_core.same_tensor(self, x) for x in op.inputs)]

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        """Its value, from `session` or the default one."""
        return self.op._session(session).run(self, feed_dict)

    # As in TensorFlow 1, outside a function a tensor equals only itself and can be a key.
    def __eq__(self, other: object) -> Any:
        if _core.is_tracing_function():
            return compare(self, other, True)
        return isinstance(other, Tensor) and _core.same_tensor(self, other)

    def __ne__(self, other: object) -> Any:
        return compare(self, other, False) if _core.is_tracing_function() else not self == other

    def __hash__(self) -> int:
        return super().__hash__() if _core.is_tracing_function() else _core.tensor_hash(self)

    def __bool__(self) -> bool:
        _refuse("Using as a Python bool", self)

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        raise NotImplementedError(f"Cannot convert the symbolic {self} to a NumPy array")

    def __repr__(self) -> str:
        return f"<tf.Tensor '{self.name}' shape={self.shape} dtype={self.dtype.name}>"

    def __str__(self) -> str:
        return f'Tensor("{self.name}", shape={self.shape}, dtype={self.dtype.name})'
