"""A dense layer over any axes."""

from __future__ import annotations

import re
from typing import Any

import tensorbrook as tf
from tensorbrook.keras import activations
from tensorbrook.keras._layer import Layer

_EQUATION = re.compile(r"([a-zA-Z.]+),([a-zA-Z]+)->([a-zA-Z.]+)")
_ROLES = ("initializer", "regularizer", "constraint")


def _sizes(subscript: str, shape: list[int | None]) -> dict[str, int | None]:
    """The size of each label of `subscript`."""
    first, _, last = subscript.partition("...")
    return dict(zip(first, shape, strict=False)) | dict(zip(last[::-1], shape[::-1], strict=False))


class EinsumDense(Layer):
    """`activation(einsum(equation, inputs, kernel) + bias)`.

    `output_shape` has a size or None for each label of the output, but for a first that is the
    batch. The bias has the labels `bias_axes`; without those there is none.
    """

    bias: tf.Variable | None = None

    def __init__(
        self,
        equation: str,
        output_shape: Any,
        activation: Any = None,
        bias_axes: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._options = {
            weight: {role: kwargs.pop(f"{weight}_{role}", None) for role in _ROLES}
            for weight in ("kernel", "bias")
        }
        super().__init__(**kwargs)
        if (match := _EQUATION.fullmatch(equation)) is None:
            raise ValueError(f"the equation must have the form 'ab,bc->ac', but is {equation!r}")
        self._subscripts = match.groups()
        self._sizes = [output_shape] if isinstance(output_shape, int) else list(output_shape)
        self.equation, self.bias_axes = equation, bias_axes
        self.activation = activations.get(activation)

    def build(self, input_shape: Any) -> None:
        of_input, of_kernel, of_output = self._subscripts
        labels = of_output.replace("...", "")
        sizes = dict(zip(labels[::-1], self._sizes[::-1], strict=False))
        for label, size in _sizes(of_input, list(input_shape)).items():
            if size is not None and sizes.get(label) not in (None, size):
                raise ValueError(f"'{label}' is {size} in the input, but {sizes[label]} as output")
            sizes[label] = sizes.get(label) or size
        if unknown := [x for x in of_kernel + (self.bias_axes or "") if sizes.get(x) is None]:
            raise ValueError(f"neither the input nor output_shape gives a size to {unknown}")
        kernel, bias = self._options["kernel"], self._options["bias"]
        self.kernel = self.add_weight("kernel", [sizes[x] for x in of_kernel], **kernel)
        if self.bias_axes:
            if not set(self.bias_axes) <= set(labels):
                raise ValueError(f"the bias_axes '{self.bias_axes}' must be in '{of_output}'")
            shape = [sizes[x] if x in self.bias_axes else 1 for x in labels]
            if of_output.endswith("..."):
                shape += [1] * (len(input_shape) - len(of_input.replace("...", "")))
            first = min(map(labels.index, self.bias_axes))
            bias = bias | {"initializer": bias["initializer"] or "zeros"}
            self.bias = self.add_weight("bias", shape[first:], **bias)

    def call(self, inputs: Any) -> Any:
        product = tf.einsum(self.equation, inputs, self.kernel)
        return self.activation(product if self.bias is None else product + self.bias)

    def get_config(self) -> dict[str, Any]:
        own = {"equation": self.equation, "output_shape": self._sizes, "bias_axes": self.bias_axes}
        weights = {
            f"{w}_{role}": x for w, given in self._options.items() for role, x in given.items()
        }
        return super().get_config() | own | weights | {"activation": self.activation}
