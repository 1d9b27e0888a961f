"""The table of `Model.summary`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any


def _output_shape(layer: Any) -> str:
    try:
        return str(layer.output_shape)
    except (AttributeError, ValueError):  # It was never called on stand-ins, or gives no tensor.
        return "?"


def _size(variables: Iterable[Any]) -> int:
    return sum(variable.shape.num_elements() or 0 for variable in variables)


def summarize(model: Any) -> Iterator[str]:
    if not model.built:
        raise ValueError("This model has not yet been built; call it or `build` first")
    rows = [("Layer (type)", "Output Shape", "Param #")]
    for layer in model.layers:
        title = f"{layer.name} ({type(layer).__name__})"
        rows.append((title, _output_shape(layer), f"{_size(layer.weights):,}"))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [f"{a:<{widths[0]}}   {b:<{widths[1]}}   {c:>{widths[2]}}" for a, b, c in rows]
    rule = "-" * len(lines[0])
    yield from (f'Model: "{model.name}"', lines[0], rule, *lines[1:], rule)
    yield f"Total params: {_size(model.weights):,}"
    yield f"Trainable params: {_size(model.trainable_weights):,}"
    yield f"Non-trainable params: {_size(model.non_trainable_weights):,}"
