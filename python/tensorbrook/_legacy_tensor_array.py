"""What `tf.TensorArray` is in a graph after `disable_control_flow_v2()`."""

from __future__ import annotations

import copy
from typing import Any

from tensorbrook import _core
from tensorbrook._records import Record
from tensorbrook._shape import TensorShape
from tensorbrook._tensor import Tensor
from tensorbrook._tensor_array import TensorArray, as_index

is_control_flow_v2 = True


class _Resource:
    """What all versions of one array share. Loops capture the handle, and carry only the flow."""

    def __init__(self, handle: Tensor, array: LegacyTensorArray) -> None:
        self.handle, self.array = handle, array

    def __hash__(self) -> int:
        return id(self)  # With a hash of its own, a spec holds it strongly.


class LegacyTensorArray(TensorArray):
    """A resource of the TensorArrayV3 ops. It lives for one run, and takes one write per index."""

    _resource: _Resource
    _flow: Tensor
    _fixed_size: Any = None

    def _start(self, size: Any, clear_after_read: bool) -> None:
        handle, flow = _core.op(
            "TensorArrayV3",
            as_index(size),
            clear_after_read=clear_after_read,
            identical_element_shapes=self._infer_shape,
            **self._fields,
        )
        handle.op._node.name_after_scope()
        self._resume(handle, flow)
        self._fixed_size = None if self.dynamic_size else _core.static_value(as_index(size))

    def _resume(self, handle: Tensor | None, flow: Tensor) -> None:
        if handle is None:
            raise ValueError("pass `flow` by keyword, or with its array's `handle`")
        self._resource, self._flow = _Resource(handle, self), flow

    @property
    def handle(self) -> Tensor:
        return self._resource.handle

    @property
    def flow(self) -> Tensor:
        return self._flow

    def _with_flow(self, flow: Tensor) -> LegacyTensorArray:
        array = copy.copy(self)
        array._flow = flow
        return array

    def grad(self, source: str, flow: Tensor | None = None, name: str | None = None) -> TensorArray:
        """The array in which the gradient computation `source` adds up this one's gradients."""
        after = self._flow if flow is None else flow
        handle, flow_out = _core.op("TensorArrayGradV3", self.handle, after, source=source)
        array = self._with_flow(flow_out)
        array._resource = _Resource(handle, array)
        return array

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        return _RECORD, (self._flow, self._resource)

    def _get(self, method: str, *indices: Any) -> Tensor:
        if method == "stack":
            size = self.size() if self._fixed_size is None else self._fixed_size
            method, indices = "gather", (_core.op("Range", 0, size, 1),)
        attrs: dict[str, Any] = {} if method == "size" else {"dtype": self.dtype}
        if method == "gather":
            attrs["element_shape"] = self.element_shape
        if method == "concat":
            attrs["element_shape_except0"] = self.element_shape[1:]
        op_name = f"TensorArray{method.title()}V3"
        found = _core.op(op_name, self.handle, *map(as_index, indices), self._flow, **attrs)
        result: Tensor = found[0] if method == "concat" else found
        if method == "read":
            result.set_shape(self.element_shape)
        return result

    def _put(self, method: str, element_rank: int | None, *arguments: Tensor) -> TensorArray:
        if method == "unstack":
            count = _core.op("Shape", arguments[0])[0]
            method, arguments = "scatter", (_core.op("Range", 0, count, 1), *arguments)
        if self._infer_shape and method != "split":
            shape: TensorShape = arguments[1].shape[1 if method == "scatter" else 0 :]
            self._fields["element_shape"] = self.element_shape.merge_with(shape)
        op_name = f"TensorArray{method.title()}V3"
        return self._with_flow(_core.op(op_name, self.handle, *arguments, self._flow))


def _make(fields: dict[str, Any]) -> LegacyTensorArray:
    array: LegacyTensorArray = fields["resource"].array._with_flow(fields["flow"])
    return array


_RECORD = Record("tf.TensorArrayV3", ("flow", "resource"), _make, _make, batchable=False)
