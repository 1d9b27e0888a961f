"""Tensors that can be assigned to."""

from __future__ import annotations

import enum
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import tensorbrook as tf
from tensorbrook import _core
from tensorbrook._convert import convert_to_tensor
from tensorbrook._indexed_slices import IndexedSlices
from tensorbrook._operation import GRAPHS, Operation
from tensorbrook._operators import Operators, compare
from tensorbrook._shape import TensorShape
from tensorbrook._tensor import Reference, SymbolicTensor, Tensor
from tensorbrook.dtypes import DType
from tensorbrook.errors import OpError

_BY_KEY: weakref.WeakValueDictionary[int, Variable] = weakref.WeakValueDictionary()
# Each is told of every variable that `tf.Variable(...)` makes.
CREATION_LISTENERS: list[Callable[[Variable], None]] = []


class VariableAggregation(enum.Enum):
    """How the values that replicas assign to a variable become one, in `Strategy.run`."""

    NONE = -1  # The mean of floats, and the first of anything else.
    MEAN = 0  # These are the engine's numbers.
    SUM = 1
    ONLY_FIRST_REPLICA = 2


class VariableSynchronization(enum.Enum):
    """When replicas agree on a variable. It changes nothing: here they do so at each write."""

    AUTO = 0
    NONE = 1
    ON_WRITE = 2
    ON_READ = 3


class Variable(Operators):
    """A tensor that can be assigned to, and that keeps its value between calls of a function.

    `initial_value` may be a callable. Tapes watch the variable by themselves if it is `trainable`.
    With a `shape` that is partly unknown, it can take values of several shapes. Optimizers apply
    `constraint` after each update.
    """

    _native: _core.Variable
    constraint: Callable[[Tensor], Tensor] | None = None

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: None = None,
        dtype: Any = None,
        import_scope: None = None,
        constraint: Callable[[Tensor], Tensor] | None = None,
        synchronization: Any = None,
        aggregation: Any = None,
        shape: Any = None,
        *,
        use_resource: bool | None = None,
    ) -> None:
        if initial_value is None:
            raise ValueError("a Variable needs an initial_value")
        if constraint is not None and not callable(constraint):
            raise ValueError(f"the constraint must be callable, but is {constraint!r}")
        if callable(initial_value):
            with _core.init_scope():
                initial_value = _core.convert(initial_value(), dtype)
        value = _core.convert(initial_value, dtype)
        convert_to_tensor(value, dtype)  # It checks the dtype.
        if shape is None and not validate_shape:
            shape = TensorShape(None)
        value.shape.assert_is_compatible_with(shape)
        try:
            self._native = _core.make_variable(
                value,
                name or "Variable",
                trainable is None or bool(trainable),
                shape,
                constraint,
                use_resource is not False,
            )
        except OpError as error:
            raise ValueError(error.message) from None
        if aggregation is not None:
            self._aggregate(VariableAggregation(aggregation))
        self.constraint = constraint
        _BY_KEY[self._native.key] = self
        for listener in CREATION_LISTENERS:
            listener(self)

    def _aggregate(self, how: VariableAggregation) -> None:
        """For a variable that has just been made."""
        if how is not VariableAggregation.NONE and tf.distribute.has_strategy():
            tf.distribute.get_strategy()._native.set_aggregation(self._native, how.value)

    @staticmethod
    def _of(native: _core.Variable) -> Variable:
        """The one Python object for a variable of the engine."""
        variable = _BY_KEY.get(native.key)
        if variable is None:
            variable = _BY_KEY[native.key] = object.__new__(Variable)
            variable._native = native
        return variable

    @staticmethod
    def _of_handles(handles: list[Tensor]) -> tuple[Variable, ...]:
        found = (_BY_KEY.get(_core.tensor_hash(handle)) for handle in handles)
        return tuple(variable for variable in found if variable is not None)

    @property
    def name(self) -> str:
        return self._native.name + ":0"

    @property
    def dtype(self) -> DType:
        return self._native.dtype

    @property
    def shape(self) -> TensorShape:
        return self._native.shape

    @property
    def trainable(self) -> bool:
        return self._native.trainable

    @property
    def device(self) -> str:
        return self._native.unwatched_handle.device

    @property
    def handle(self) -> Tensor:
        """The resource handle, for raw ops."""
        return self._native.handle

    @property
    def _is_in_graph(self) -> bool:
        return isinstance(self._native.unwatched_handle, SymbolicTensor)

    @property
    def op(self) -> Operation:
        """In a `tf.Graph`, the op that holds the variable."""
        operation: Operation = self._native.unwatched_handle.op
        return operation

    @property
    def graph(self) -> Any:
        return self.op.graph

    @property
    def initializer(self) -> Operation | None:
        """In a `tf.Graph`, the op that gives the variable its first value."""
        node = self.op._node.find(self._native.name + "/Assign") if self._is_in_graph else None
        return None if node is None else Operation(node)

    @property
    def initial_value(self) -> Tensor:
        if self.initializer is None:
            raise RuntimeError("only a variable of a tf.Graph keeps its initial value")
        return self.initializer.inputs[1]

    def initialized_value(self) -> Tensor:
        """Its value; in a `tf.Graph`, its first value in a run that finds it uninitialized."""
        if not self._is_in_graph:
            return self.read_value()
        with self.graph.as_default():
            has_value = tf.compat.v1.is_variable_initialized(self)
            value: Tensor = tf.cond(has_value, self.read_value, lambda: self.initial_value)
        return value

    def _in_own_graph(self, action: Callable[..., Any], *arguments: Any) -> Any:
        if not _core.is_tracing() and self._is_in_graph and self.op._node.graph_id in GRAPHS:
            with self.graph.as_default():
                return action(*arguments)
        return action(*arguments)

    def read_value(self) -> Tensor:
        """The present value, which later assignments do not change."""
        value: Tensor = self._in_own_graph(self._native.read)
        return value

    value = read_value

    def __tf_tensor__(self, dtype: Any = None, name: str | None = None) -> Tensor:
        return self.read_value()

    def sparse_read(self, indices: Any, name: str | None = None) -> Tensor:
        """The rows at `indices`. Their gradient is an `IndexedSlices`."""
        return self._native.gather(_core.convert(indices))

    def numpy(self) -> Any:
        if _core.is_tracing() or self._is_in_graph:
            raise NotImplementedError("numpy() is only available when ops run eagerly")
        return self._native.read().numpy()

    def eval(self, session: Any = None) -> Any:
        return Operation._session(session).run(self)

    def get_shape(self) -> TensorShape:
        return self.shape

    def ref(self) -> Reference:
        """A hashable stand-in."""
        return Reference(self)

    def _change(self, how: str, value: Any, rows: Any, name: str | None, read_value: bool) -> Any:
        """Gives the variable; in a `tf.Graph`, a tensor or an op whose run makes the change."""

        def change() -> Any:
            tensor = convert_to_tensor(_core.convert(value, self.dtype), self.dtype)
            if how == "assign" and rows is None and not self.shape.is_compatible_with(tensor.shape):
                raise ValueError(
                    f"Cannot assign a value of shape {tensor.shape} to the variable '{self.name}' "
                    f"of shape {self.shape}: the shapes are incompatible"
                )
            self._native.change(how, tensor, rows)
            return self._after_change(read_value)

        return self._in_own_graph(change)

    def _after_change(self, read_value: bool = True) -> Any:
        if not _core.is_tracing() or _core.is_tracing_function():
            return self if read_value else None
        done = _core.last_operation()
        with tf.control_dependencies([done]):
            return self._native.read() if read_value else done

    def assign(
        self, value: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Any:
        """Replaces the value, and returns the variable."""
        return self._change("assign", value, None, name, read_value)

    def assign_add(
        self, delta: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Any:
        """Adds `delta`, and returns the variable."""
        return self._change("add", delta, None, name, read_value)

    def assign_sub(
        self, delta: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Any:
        """Subtracts `delta`, and returns the variable."""
        return self._change("sub", delta, None, name, read_value)

    def _scatter(self, how: str, slices: IndexedSlices) -> Any:
        if not isinstance(slices, IndexedSlices):
            raise TypeError(f"sparse_delta must be a tf.IndexedSlices, but is {slices!r}")
        return self._change(how, slices.values, slices.indices, None, True)

    def scatter_update(
        self, sparse_delta: IndexedSlices, use_locking: Any = None, name: Any = None
    ) -> Any:
        """Replaces some rows."""
        return self._scatter("assign", sparse_delta)

    def scatter_add(
        self, sparse_delta: IndexedSlices, use_locking: Any = None, name: Any = None
    ) -> Any:
        """Adds to some rows."""
        return self._scatter("add", sparse_delta)

    def scatter_sub(
        self, sparse_delta: IndexedSlices, use_locking: Any = None, name: Any = None
    ) -> Any:
        """Subtracts from some rows."""
        return self._scatter("sub", sparse_delta)

    def _apply(self, op_name: str, *inputs: Any, **attrs: Any) -> Any:
        """Applies an op that changes the variable. The last of `inputs` has its dtype."""
        prefix = "Resource" if self._native.is_resource else ""
        value = _core.convert(inputs[-1], self.dtype)
        _core.op(prefix + op_name, self._native.unwatched_handle, *inputs[:-1], value, **attrs)
        return self._after_change()

    def scatter_nd_update(self, indices: Any, updates: Any, name: Any = None) -> Any:
        """Replaces the elements or slices at `indices`."""
        return self._apply("ScatterNdUpdate", indices, updates)

    def scatter_nd_add(self, indices: Any, updates: Any, name: Any = None) -> Any:
        """Adds to the elements or slices at `indices`."""
        return self._apply("ScatterNdAdd", indices, updates)

    def scatter_nd_sub(self, indices: Any, updates: Any, name: Any = None) -> Any:
        """Subtracts from the elements or slices at `indices`."""
        return self._apply("ScatterNdSub", indices, updates)

    def __getitem__(self, key: Any) -> Tensor:
        """A slice of the value, with a method `assign` that changes that part of the variable."""

        def assign(value: Any, name: Any = None) -> Any:
            bounds, masks = tf._slicing.encode(key)
            return self._apply("StridedSliceAssign", *bounds, value, **masks)

        part = self.read_value()[key]
        part.__dict__["assign"] = assign
        return part

    def __iter__(self) -> Iterator[Tensor]:
        return iter(self.read_value())

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return self.read_value().__array__(dtype, True)

    def __bool__(self) -> bool:
        return bool(self.read_value())

    def __int__(self) -> int:
        return int(self.read_value())

    def __float__(self) -> float:
        return float(self.read_value())

    def __eq__(self, other: object) -> Any:
        return self is other if self._is_in_graph else compare(self, other, True)

    def __ne__(self, other: object) -> Any:
        return self is not other if self._is_in_graph else compare(self, other, False)

    def __hash__(self) -> int:
        if not self._is_in_graph:
            raise TypeError("Variable is unhashable; use variable.ref() as the key")
        return id(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.read_value(), self.trainable, self._native.name, self.shape)

    def __repr__(self) -> str:
        head = f"<tf.Variable {self.name!r} shape={self.shape} dtype={self.dtype.name}"
        if self._is_in_graph or _core.is_tracing():
            return head + ">"
        return f"{head}, numpy={self._native.read()._text(repr)}>"


def _restore(value: Tensor, trainable: bool, name: str, shape: TensorShape) -> Variable:
    return Variable(value, trainable, name=name, shape=shape)
