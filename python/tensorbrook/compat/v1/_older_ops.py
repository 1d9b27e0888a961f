"""The ops of the top level whose arguments or meaning TensorFlow 2 changed."""

from __future__ import annotations

from typing import Any

from tensorbrook import _array, _control_flow, _convert, _creation, _gradients
from tensorbrook._api import api
from tensorbrook._elementwise import op
from tensorbrook._tensor import Tensor
from tensorbrook.compat.v1._arguments import older

boolean_mask = older(_array, "boolean_mask", "tensor mask name axis")
cond = older(_control_flow, "cond", "pred true_fn false_fn strict name fn1>true_fn fn2>false_fn")
convert_to_tensor = older(
    _convert, "convert_to_tensor", "value dtype name preferred_dtype>dtype_hint dtype_hint"
)
expand_dims = older(_array, "expand_dims", "input axis name dim>axis")
gather = older(_array, "gather", "params indices validate_indices name axis batch_dims")
gather_nd = older(_array, "gather_nd", "params indices name batch_dims")
gradients = older(
    _gradients,
    "gradients",
    "ys xs grad_ys name colocate_gradients_with_ops gate_gradients aggregation_method "
    "stop_gradients unconnected_gradients",
)
pad = older(_array, "pad", "tensor paddings mode name constant_values")
shape = older(_creation, "shape", "input name out_type")
size = older(_creation, "size", "input name out_type")
squeeze = older(_array, "squeeze", "input axis name squeeze_dims>axis")
transpose = older(_array, "transpose", "a perm name conjugate")


@api("Select")
def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """As `tf.where`, but nothing broadcasts, and a vector `condition` picks whole rows."""
    return (
        _array.where(condition, x, y) if x is None or y is None else op("Select", condition, x, y)
    )


def while_loop(
    cond: Any,
    body: Any,
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: Any = None,
    return_same_structure: bool = False,
) -> Any:
    """As `tf.while_loop`, but one variable comes back bare, unless `return_same_structure`."""
    options = (shape_invariants, parallel_iterations, back_prop, swap_memory, maximum_iterations)
    state = _control_flow.while_loop(cond, body, loop_vars, *options, name)
    return state[0] if len(state) == 1 and not return_same_structure else state
