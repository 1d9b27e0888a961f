"""The layers that the engine implements."""

from __future__ import annotations

from typing import Any

import tensorbrook as tf
from tensorbrook import _core, initializers, nest
from tensorbrook._composite import CompositeTensor
from tensorbrook._graph import as_value_errors
from tensorbrook._missing import refuse
from tensorbrook._variable import Variable
from tensorbrook.errors import InvalidArgumentError
from tensorbrook.keras import _symbolic, activations, constraints, regularizers
from tensorbrook.keras._layer import Layer, mask_of

_RESOLVERS = {
    "activation": activations.get,
    "initializer": initializers.get,
    "regularizer": regularizers.get,
    "constraint": constraints.get,
}
# The names that Keras 2 gives the parts in a checkpoint.
_PARTS = {
    "query": "_query_dense",
    "key": "_key_dense",
    "value": "_value_dense",
    "attention_output": "_output_dense",
}


class _EngineLayer(Layer):
    """For each of its `_weight_names` it also takes "..._initializer", "_regularizer" and so on."""

    _kind = ""
    _weight_names: tuple[str, ...] = ("kernel", "bias")
    _opens_name_scope = False
    supports_masking = True

    def __init__(self, kwargs: dict[str, Any], **options: Any) -> None:
        for weight in self._weight_names:
            for role in ("initializer", "regularizer", "constraint"):
                options[f"{weight}_{role}"] = kwargs.pop(f"{weight}_{role}", None)
        super().__init__(**kwargs)
        self._config = options
        resolved = {
            key: _RESOLVERS.get(key.rpartition("_")[2], lambda x: x)(value)
            for key, value in options.items()
        }
        vars(self).update({k: v for k, v in resolved.items() if not hasattr(type(self), k)})
        resolved = self._for_engine(resolved | {"name": self.name, "dtype": self.dtype})
        with as_value_errors():
            self._engine = _core.make_layer(self._kind, resolved)

    def _for_engine(self, options: dict[str, Any]) -> dict[str, Any]:
        if options.get("activation") is activations.linear:
            options["activation"] = None
        return options

    def _apply(self, *inputs: Any, training: Any = False, causal: bool = False) -> list[Any]:
        with as_value_errors(InvalidArgumentError):
            return self._engine.call(inputs, bool(training), causal)

    def _dry_run(self, x: Any) -> Any:
        return self._apply(x, training=True)

    def build(self, input_shape: Any) -> None:
        self._build_by(self._spec_for(input_shape))

    def _build_by(self, *specs: Any) -> None:
        """The engine makes the weights in its first call, so this traces one."""
        outer = _core.current_name_scope()

        def dry_run(*inputs: Any) -> Any:
            with _core.name_scope(outer):
                return self._dry_run(*inputs)

        _symbolic.trace(dry_run, specs, "build")
        _adopt(self._weight_holder(), self._engine.module())
        self.built = True

    def _weight_holder(self) -> Layer:
        return self

    def call(self, inputs: Any) -> Any:
        return self._apply(inputs)[0]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | self._config


def _adopt(holder: Layer, module: _core.Module) -> None:
    for name, member in module.members().items():
        if name in _PARTS:
            setattr(holder, _PARTS[name], part := Layer(name=name))
            _adopt(part, member)
        elif isinstance(member, _core.Variable) and name != "seed_state":
            setattr(holder, name, variable := Variable._of(member))
            variable.constraint = _core.constraint_of(member)


class Dense(_EngineLayer):
    """`activation(inputs @ kernel + bias)` along the last axis.

    It also takes ragged and sparse tensors, and an extension type that has a `shape` and for which
    `tf.matmul` dispatches.
    """

    _kind = "Dense"
    activation: Any
    kernel: Variable
    bias: Variable | None = None

    def __init__(
        self, units: int, activation: Any = None, use_bias: bool = True, **kwargs: Any
    ) -> None:
        super().__init__(kwargs, units=int(units), activation=activation, use_bias=use_bias)

    def _dry_run(self, x: Any) -> Any:
        return self._apply(tf.cast(x, self.dtype))

    def call(self, inputs: Any) -> Any:
        if isinstance(inputs, tf.RaggedTensor):
            return inputs.with_flat_values(self.call(inputs.flat_values))
        if not isinstance(inputs, CompositeTensor):
            return self._apply(tf.cast(inputs, self.dtype))[0]
        # The engine knows no dispatch, by which a type may have taught these ops.
        is_sparse = isinstance(inputs, tf.SparseTensor)
        y = (tf.sparse.sparse_dense_matmul if is_sparse else tf.matmul)(inputs, self.kernel)
        return self.activation(y if self.bias is None else tf.nn.bias_add(y, self.bias))


class Conv2D(_EngineLayer):
    """A convolution of a batch of images. `padding` is "valid" or "same"."""

    _kind = "Conv2D"
    supports_masking = False
    kernel: Variable
    bias: Variable | None = None

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = (1, 1),
        padding: str = "valid",
        data_format: str | None = None,
        dilation_rate: Any = (1, 1),
        groups: int = 1,
        activation: Any = None,
        use_bias: bool = True,
        **kwargs: Any,
    ) -> None:
        if padding.lower() not in ("valid", "same"):
            raise ValueError(f"`padding` must be 'valid' or 'same', not {padding!r}")
        if data_format not in (None, "channels_last", "channels_first"):
            raise ValueError(f"{data_format!r} is not 'channels_last' or 'channels_first'")
        super().__init__(
            kwargs,
            filters=filters,
            kernel_size=kernel_size,
            strides=strides,
            padding=padding.lower(),
            data_format=data_format,
            dilation_rate=dilation_rate,
            groups=groups,
            activation=activation,
            use_bias=use_bias,
        )


class Embedding(_EngineLayer):
    """A vector for each id below `input_dim`. With `mask_zero`, id 0 is padding."""

    _kind = "Embedding"
    _weight_names = ("embeddings",)
    embeddings: Variable
    mask_zero: bool

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        *,
        mask_zero: bool = False,
        input_length: int | None = None,
        **kwargs: Any,
    ) -> None:
        if "batch_input_shape" not in kwargs:
            kwargs.setdefault("input_shape", [input_length])
        kwargs["autocast"] = False
        super().__init__(kwargs, input_dim=input_dim, output_dim=output_dim, mask_zero=mask_zero)

    def call(self, inputs: Any) -> Any:
        ids = inputs if inputs.dtype in (tf.int32, tf.int64) else tf.cast(inputs, tf.int32)
        if isinstance(ids, tf.RaggedTensor):
            return ids.with_flat_values(self._apply(ids.flat_values)[0])
        return self._apply(ids)[0]

    def build(self, input_shape: Any = None) -> None:
        self._build_by(tf.TensorSpec([None], tf.int32))

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return tf.not_equal(inputs, 0) if self.mask_zero else None


class Dropout(_EngineLayer):
    """In training, zeroes each element with probability `rate`, and scales the others up."""

    _kind = "Dropout"
    _weight_names = ()

    def __init__(
        self, rate: float, noise_shape: None = None, seed: int | None = None, **kwargs: Any
    ) -> None:
        refuse("Dropout", noise_shape=noise_shape)
        super().__init__(kwargs, rate=rate, seed=seed)

    def call(self, inputs: Any, training: Any = None) -> Any:
        if isinstance(inputs, CompositeTensor):
            return tf.nn.dropout(inputs, self._config["rate"]) if training else inputs
        return self._apply(inputs, training=training)[0]

    def build(self, input_shape: Any) -> None:
        self._build_by(tf.TensorSpec([None], self.dtype))


class LayerNormalization(_EngineLayer):
    """Gives each example mean 0 and variance 1 over `axis`, then scales and shifts it."""

    _kind = "LayerNormalization"
    _weight_names = ("beta", "gamma")

    def __init__(
        self,
        axis: Any = -1,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(kwargs, axis=axis, epsilon=epsilon, center=center, scale=scale)


class BatchNormalization(_EngineLayer):
    """Gives each channel mean 0 and variance 1, then scales and shifts it.

    In training, unless it is frozen, it uses the batch's statistics and updates `moving_mean` and
    `moving_variance`; otherwise it uses those.
    """

    _kind = "BatchNormalization"
    _weight_names = ("beta", "gamma")

    def __init__(
        self,
        axis: int = -1,
        momentum: float = 0.99,
        epsilon: float = 1e-3,
        center: bool = True,
        scale: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            kwargs, axis=axis, momentum=momentum, epsilon=epsilon, center=center, scale=scale
        )

    def call(self, inputs: Any, training: Any = None) -> Any:
        return self._apply(inputs, training=self.trainable and training)[0]


class MultiHeadAttention(_EngineLayer):
    """Scaled dot-product attention from a query to a value, both of shape [batch, steps, size]."""

    _kind = "MultiHeadAttention"

    def __init__(
        self,
        num_heads: int,
        key_dim: int,
        value_dim: int | None = None,
        dropout: float = 0.0,
        use_bias: bool = True,
        output_shape: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            kwargs,
            num_heads=num_heads,
            key_dim=key_dim,
            value_dim=value_dim,
            dropout=dropout,
            use_bias=use_bias,
            output_shape=output_shape,
        )

    def _dry_run(self, *inputs: Any) -> Any:
        return self._apply(*inputs, None, training=True)

    def _build_for(self, inputs: Any, args: Any, kwargs: dict[str, Any]) -> None:
        given = dict(zip(("value", "key"), args, strict=False)) | kwargs
        self._build_by(
            *_symbolic.spec_of(self._prepare([inputs, given["value"], given.get("key")]))
        )

    def call(  # type: ignore[override]
        self,
        query: Any,
        value: Any,
        key: Any = None,
        attention_mask: Any = None,
        return_attention_scores: bool = False,
        training: Any = None,
        use_causal_mask: bool = False,
    ) -> Any:
        """`attention_mask` says whether a query may attend to a key: [batch, queries, keys]."""
        masks = [] if attention_mask is None else [tf.cast(attention_mask, tf.bool)]
        for source, axis in ((query, 2), (value, 1), (key, 1)):
            if (own := mask_of(source)) is not None:
                masks.append(tf.expand_dims(own, axis))
        mask = masks[0] if masks else None
        for other in masks[1:]:
            mask &= other
        value, key = self._prepare([value, key])
        output, scores = self._apply(
            query, value, key, mask, training=training, causal=use_causal_mask
        )
        return (output, scores) if return_attention_scores else output


class _Recurrent(_EngineLayer):
    """Over inputs of shape [batch, steps, features]. Its weights are those of its `cell`."""

    _weight_names = ("kernel", "recurrent", "bias")
    return_sequences: bool
    return_state: bool

    def __init__(
        self,
        units: int,
        activation: Any = "tanh",
        recurrent_activation: Any = "sigmoid",
        use_bias: bool = True,
        *,
        return_sequences: bool = False,
        return_state: bool = False,
        go_backwards: bool = False,
        **kwargs: Any,
    ) -> None:
        lacking = ("dropout", "recurrent_dropout", "stateful", "time_major")
        refuse(type(self).__name__, **{key: kwargs.pop(key, None) or None for key in lacking})
        super().__init__(
            kwargs,
            units=units,
            activation=activation,
            recurrent_activation=recurrent_activation,
            use_bias=use_bias,
            return_sequences=return_sequences,
            return_state=return_state,
            go_backwards=go_backwards,
        )
        self.cell = Layer(name=self.name + "_cell")

    def _weight_holder(self) -> Layer:
        return self.cell

    def _dry_run(self, x: Any) -> Any:
        return self._apply(x, None)

    def call(
        self, inputs: Any, mask: Any = None, training: Any = None, initial_state: Any = None
    ) -> Any:
        """The last output or all of them; with `return_state`, a list of that and the state."""
        first = [] if initial_state is None else nest.flatten(initial_state)
        sequence, output, *state = self._apply(inputs, mask, *first)
        result = sequence if self.return_sequences else output
        return [result, *state] if self.return_state else result

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return mask if self.return_sequences else None


class LSTM(_Recurrent):
    """Long short-term memory over inputs of shape [batch, steps, features]. Its state is [h, c]."""

    _kind = "LSTM"


class GRU(_Recurrent):
    """A gated recurrent unit over inputs of shape [batch, steps, features]. Its state is [h]."""

    _kind = "GRU"
