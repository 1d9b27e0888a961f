"""The layers without weights, each of which is an op or two."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any

import tensorbrook as tf
from tensorbrook._module import snake_case
from tensorbrook.autograph._conversion import convert
from tensorbrook.keras import activations, backend
from tensorbrook.keras._layer import Layer
from tensorbrook.keras._symbolic import KerasTensor, Node


class InputLayer(Layer):
    """Where a model starts. See `Input`."""

    def __init__(
        self,
        input_shape: Any = None,
        batch_size: int | None = None,
        dtype: Any = None,
        *,
        name: str | None = None,
        sparse: bool | None = None,
        ragged: bool | None = None,
        type_spec: Any = None,
        batch_input_shape: Any = None,
    ) -> None:
        super().__init__(name=name or f"input_{backend.get_uid('input')}", dtype=dtype)
        shape = batch_input_shape
        if input_shape is not None:
            shape = [batch_size, *tf.TensorShape(input_shape)]
        if (shape is None) == (type_spec is None):
            raise ValueError("an Input needs either a shape or a type_spec")
        if type_spec is None:
            kind = (
                tf.SparseTensorSpec if sparse else tf.RaggedTensorSpec if ragged else tf.TensorSpec
            )
            type_spec = kind(shape, self.dtype)
        self.built = True
        node = Node(self, (), {})
        node.args = (node.give(type_spec),)


def Input(
    shape: Any = None,
    batch_size: int | None = None,
    name: str | None = None,
    dtype: Any = None,
    sparse: bool | None = None,
    *,
    ragged: bool | None = None,
    type_spec: Any = None,
    batch_shape: Any = None,
) -> KerasTensor:
    """Stands for a batch of examples of `shape`, or for any value of `type_spec`."""
    layer = InputLayer(
        shape,
        batch_size,
        dtype,
        name=name,
        sparse=sparse,
        ragged=ragged,
        type_spec=type_spec,
        batch_input_shape=batch_shape,
    )
    output: KerasTensor = layer.output
    return output


class Lambda(Layer):
    """`function(inputs, **arguments)`, which also gets `training` and `mask` if it takes them."""

    def __init__(
        self,
        function: Callable[..., Any],
        output_shape: Any = None,
        *,
        arguments: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.function, self.arguments = function, arguments or {}

    def call(self, inputs: Any, mask: Any = None, training: Any = None) -> Any:
        wanted = inspect.signature(self.function).parameters
        passed = {k: v for k, v in (("mask", mask), ("training", training)) if k in wanted}
        return convert(self.function)(inputs, **passed | self.arguments)


class TFOpLambda(Layer):
    """What an op on the stand-ins of a functional model becomes."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(name=self._default_name("tf." + snake_case(function.__name__)))
        self.function = function

    def _call_parameters(self) -> tuple[str, ...]:
        return tuple(getattr(getattr(self.function, "_api", None), "signature", _NONE).parameters)

    def _prepare(self, inputs: Any) -> Any:
        return inputs

    def call(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)


_NONE = inspect.Signature()


class Activation(Layer):
    """An activation function, which may be given by name."""

    supports_masking = True

    def __init__(self, activation: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.activation = activations.get(activation)

    def call(self, inputs: Any) -> Any:
        return self.activation(inputs)


class ReLU(Activation):
    """See `activations.relu`."""

    def __init__(
        self,
        max_value: float | None = None,
        negative_slope: float = 0.0,
        threshold: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            lambda x: activations.relu(x, negative_slope, max_value, threshold), **kwargs
        )
        self.max_value, self.negative_slope, self.threshold = max_value, negative_slope, threshold


class LeakyReLU(Activation):
    """`x` above zero, and `alpha * x` below."""

    def __init__(self, alpha: float = 0.3, **kwargs: Any) -> None:
        super().__init__(functools.partial(tf.nn.leaky_relu, alpha=alpha), **kwargs)
        self.alpha = alpha


class Softmax(Activation):
    """Along `axis`."""

    def __init__(self, axis: int = -1, **kwargs: Any) -> None:
        super().__init__(functools.partial(tf.nn.softmax, axis=axis), **kwargs)
        self.axis = axis


class Rescaling(Layer):
    """`inputs * scale + offset`, in the layer's dtype."""

    def __init__(self, scale: float, offset: float = 0.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.scale, self.offset = scale, offset

    def call(self, inputs: Any) -> Any:
        return tf.cast(inputs, self.dtype) * self.scale + self.offset


class Reshape(Layer):
    """Gives each example `target_shape`, in which one size may be -1."""

    def __init__(self, target_shape: Sequence[int], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.target_shape = tuple(target_shape)

    def call(self, inputs: Any) -> Any:
        sizes, count = list(self.target_shape), inputs.shape[1:].num_elements()
        if count is not None and -1 in sizes:
            sizes[sizes.index(-1)] = count // max(-math.prod(sizes), 1)
        if count is not None and math.prod(sizes) != count:
            raise ValueError(
                f"cannot reshape examples of {inputs.shape[1:]} to {self.target_shape}"
            )
        result = tf.reshape(inputs, [-1 if count else tf.shape(inputs)[0], *sizes])
        result.set_shape([inputs.shape[0], *(None if size == -1 else size for size in sizes)])
        return result


class Flatten(Reshape):
    """Makes a vector of each example."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__([-1], **kwargs)


class _Merge(Layer):
    """Of a list of tensors."""

    _combine: Callable[[Any, Any], Any]

    def call(self, inputs: Any) -> Any:
        if not isinstance(inputs, (list, tuple)) or not inputs:
            raise ValueError(f"the layer '{self.name}' must be called on a list of inputs")
        return self._merge(inputs)

    def _merge(self, inputs: Sequence[Any]) -> Any:
        return functools.reduce(type(self)._combine, inputs)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        masks = [x for x in mask or () if x is not None]
        return functools.reduce(tf.logical_and, masks) if masks else None


class Add(_Merge):
    """The sum of a list of tensors."""

    _combine = tf.add


class Subtract(_Merge):
    """The first of two tensors less the second."""

    _combine = tf.subtract


class Multiply(_Merge):
    """The product of a list of tensors."""

    _combine = tf.multiply


class Maximum(_Merge):
    """The largest of a list of tensors, by element."""

    _combine = tf.maximum


class Average(Add):
    """The mean of a list of tensors."""

    def _merge(self, inputs: Sequence[Any]) -> Any:
        return super()._merge(inputs) / len(inputs)


class Concatenate(_Merge):
    """Joins a list of tensors along `axis`."""

    def __init__(self, axis: int = -1, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.axis = axis

    def _merge(self, inputs: Sequence[Any]) -> Any:
        return tf.concat(list(inputs), self.axis)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        if mask is None or self.axis in (-1, inputs[0].shape.rank - 1):
            return super().compute_mask(inputs, mask)
        pairs = zip(inputs, mask, strict=True)
        masks = [tf.ones(tf.shape(x)[:-1], tf.bool) if own is None else own for x, own in pairs]
        return tf.concat(masks, self.axis % inputs[0].shape.rank)


def add(inputs: Sequence[Any], **kwargs: Any) -> Any:
    """Calls a new `Add`."""
    return Add(**kwargs)(inputs)


def concatenate(inputs: Sequence[Any], axis: int = -1, **kwargs: Any) -> Any:
    """Calls a new `Concatenate`."""
    return Concatenate(axis, **kwargs)(inputs)


class _Pooling(Layer):
    _pool: Callable[..., Any]

    def __init__(
        self, pool_size: Any = 2, strides: Any = None, padding: str = "valid", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.pool_size, self.strides, self.padding = pool_size, strides or pool_size, padding

    def call(self, inputs: Any) -> Any:
        return type(self)._pool(inputs, self.pool_size, self.strides, self.padding.upper())


class MaxPooling2D(_Pooling):
    """The largest element of each window of a batch of images, with the channels last."""

    _pool = tf.nn.max_pool2d


class AveragePooling2D(_Pooling):
    """The mean of each window of a batch of images, with the channels last."""

    _pool = tf.nn.avg_pool2d


class _GlobalPooling(Layer):
    def __init__(self, *, keepdims: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.keepdims = keepdims


class GlobalAveragePooling1D(_GlobalPooling):
    """The mean over the steps that are not masked, of inputs of shape [batch, steps, features]."""

    def call(self, inputs: Any, mask: Any = None) -> Any:
        if mask is None:
            return tf.reduce_mean(inputs, 1, self.keepdims)
        weights = tf.cast(mask, inputs.dtype)[..., None]
        total = tf.reduce_sum(inputs * weights, 1, self.keepdims)
        return total / tf.reduce_sum(weights, 1, self.keepdims)


class GlobalMaxPooling1D(_GlobalPooling):
    """The maximum over the steps of inputs of shape [batch, steps, features]."""

    def call(self, inputs: Any) -> Any:
        return tf.reduce_max(inputs, 1, self.keepdims)


class GlobalAveragePooling2D(_GlobalPooling):
    """The mean of each channel of each image, with the channels last."""

    def call(self, inputs: Any) -> Any:
        return tf.reduce_mean(inputs, [1, 2], self.keepdims)


class GlobalMaxPooling2D(_GlobalPooling):
    """The maximum of each channel of each image, with the channels last."""

    def call(self, inputs: Any) -> Any:
        return tf.reduce_max(inputs, [1, 2], self.keepdims)
