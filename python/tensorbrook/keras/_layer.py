"""The base class of layers and models."""

from __future__ import annotations

import functools
import inspect
import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

import tensorbrook as tf
from tensorbrook import _core, initializers, nest
from tensorbrook._module import Module, snake_case
from tensorbrook._named import Configured
from tensorbrook._tensor import Tensor
from tensorbrook._trackable import Trackable, leaves_of, notice_change
from tensorbrook._variable import Variable
from tensorbrook.autograph._conversion import convert
from tensorbrook.keras import _symbolic, backend, constraints, regularizers
from tensorbrook.keras._symbolic import Node, stand_ins


class _Calls(threading.local):
    """What the layers that are being called hand down."""

    outermost: int | None = None  # A number for each call of a layer from outside all layers.
    training: Any = None


_CALLS = _Calls()
_CALL_NUMBERS = itertools.count()


def unique(items: Iterable[Any]) -> list[Any]:
    return list({id(item): item for item in items}.values())


def mask_of(value: Any) -> Any:
    return vars(value).get("_keras_mask") if isinstance(value, Tensor) else None


@functools.lru_cache(maxsize=1024)
def _parameter_names(function: Any) -> tuple[str, ...]:
    """Those after `self`."""
    return tuple(inspect.signature(function).parameters)[1:]


class Layer(Module, Configured):
    """A callable with weights. A subclass makes those in `build` and computes in `call`.

    Its inputs and outputs may be tensors, composite values and structures of them. If `call` has
    the parameters `training` or `mask`, they are passed down from the enclosing layer. Variables
    and layers in its attributes count as its own.
    """

    supports_masking = False  # Whether the mask of its input is that of its output too.
    _opens_name_scope = True

    def __init__(
        self, trainable: bool = True, name: str | None = None, dtype: Any = None, **kwargs: Any
    ) -> None:
        self._autocast = kwargs.pop("autocast", True)
        self._first_weights = kwargs.pop("weights", None)
        self.activity_regularizer = regularizers.get(kwargs.pop("activity_regularizer", None))
        self._batch_input_shape = kwargs.pop("batch_input_shape", None)
        if "input_dim" in kwargs:
            kwargs.setdefault("input_shape", [kwargs.pop("input_dim")])
        if "input_shape" in kwargs:
            self._batch_input_shape = (kwargs.pop("batch_size", None), *kwargs.pop("input_shape"))
        if kwargs:
            raise TypeError(f"{type(self).__name__} does not take the keywords {sorted(kwargs)}")
        self._name = name or self._default_name(snake_case(type(self).__name__).lstrip("_"))
        self._scope_name = self._name + "/"
        self._trainable = trainable
        self.dtype: str = tf.as_dtype(dtype or backend.floatx()).name
        self.built = False
        self._added: list[Variable] = []
        self._nodes: list[Node] = []
        self._loss_functions: list[Callable[[], Any]] = []
        self._call_losses: tuple[int | None, list[Any]] = None, []
        self._input_spec: Any = None  # Of its first call, if that had no other arguments.

    @staticmethod
    def _default_name(stem: str) -> str:
        earlier = backend.get_uid(stem) - 1
        return f"{stem}_{earlier}" if earlier else stem

    def build(self, input_shape: Any) -> None:
        """Makes the weights. The first call does this, with the shapes of its first argument."""
        self.built = True

    def call(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        """The computation."""
        return inputs

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        """Which steps of its output count; None for all."""
        return mask if self.supports_masking else None

    def compute_output_shape(self, input_shape: Any) -> Any:
        """The shapes that a call gives. It builds the layer."""
        outputs = _symbolic.trace(self, [self._spec_for(input_shape)], "shape").result()
        return nest.map_structure(lambda spec: spec.shape, outputs)

    def _spec_for(self, shape: Any) -> Any:
        if isinstance(shape, dict) or (nest.is_nested(shape) and not all(map(_is_size, shape))):
            return nest._like(shape, [self._spec_for(item) for item in nest._items(shape)])
        return tf.TensorSpec(shape, self.dtype)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if "_nodes" not in vars(self):
            raise RuntimeError(f"{type(self).__name__}.__init__ must call super().__init__()")
        names = self._call_parameters()
        if not args and (not names or names[0] not in kwargs):
            raise ValueError("The first argument to `Layer.call` must always be passed")
        args = args or (kwargs.pop(names[0]),)
        if stand_ins((args, kwargs)):
            return self._call_on_stand_ins(Node(self, args, kwargs))

        given = dict(zip(names, args, strict=False)) | kwargs
        outer = _CALLS.outermost, _CALLS.training
        if outer[0] is None:
            _CALLS.outermost = next(_CALL_NUMBERS)
        if given.get("training") is not None:
            _CALLS.training = given["training"]
        try:
            return self._run(self._prepare(args[0]), args[1:], kwargs, names[len(args) :])
        finally:
            _CALLS.outermost, _CALLS.training = outer

    def _call_parameters(self) -> tuple[str, ...]:
        call = type(self).call
        return _parameter_names(getattr(call, "python_function", call))

    def _prepare(self, inputs: Any) -> Any:
        """Arrays and numbers become tensors, and floats take the layer's dtype."""

        def prepare(x: Any) -> Any:
            x = _core.convert(x) if isinstance(x, (np.ndarray, float, int)) else x
            if self._autocast and isinstance(x, Tensor) and x.dtype.is_floating:
                dtype = tf.as_dtype(self.dtype)
                return tf.cast(x, dtype) if dtype.is_floating and dtype != x.dtype else x
            return x

        return nest.map_structure(prepare, inputs)

    def _run(self, inputs: Any, args: Any, kwargs: dict[str, Any], free: tuple[str, ...]) -> Any:
        """`free` are the parameters of `call` that no positional argument has taken."""
        if self._call_losses[0] != _CALLS.outermost:
            vars(self)["_call_losses"] = _CALLS.outermost, []
        if "training" not in free:
            kwargs.pop("training", None)
        elif _CALLS.training is not None:
            kwargs["training"] = _CALLS.training
        if self._input_spec is None and not args and kwargs.keys() <= {"training"}:
            self._input_spec = _symbolic.spec_of(inputs)
        mask = kwargs.get("mask")
        if mask is None and any(mask_of(x) is not None for x in nest.flatten(inputs)):
            mask = nest.map_structure(mask_of, inputs)
            if "mask" in free:
                kwargs["mask"] = mask
        scope = self._name if self._opens_name_scope else _core.current_name_scope()
        with _core.name_scope(scope):
            if not self.built:
                self._build_once(inputs, args, kwargs)
            outputs = convert(self.call)(inputs, *args, **kwargs)
            if self.activity_regularizer is not None:
                for y in nest.flatten(outputs):
                    self.add_loss(self.activity_regularizer(y) / tf.cast(tf.shape(y)[0], y.dtype))
            return self._with_masks(outputs, self.compute_mask(inputs, mask))

    @staticmethod
    def _with_masks(outputs: Any, masks: Any) -> Any:
        if masks is None:
            return outputs
        leaves = nest.flatten(outputs)
        for index, mask in enumerate(nest.flatten(masks)[: len(leaves)]):
            if mask is not None and isinstance(leaves[index], Tensor):
                leaves[index] = tf.identity(
                    leaves[index]
                )  # The layer may have passed its input on.
                vars(leaves[index])["_keras_mask"] = mask
        return nest.pack_sequence_as(outputs, leaves)

    def _build_once(self, inputs: Any, args: Any, kwargs: dict[str, Any]) -> None:
        with _core.init_scope():
            self._build_for(inputs, args, kwargs)
            self.built = True
            if self._first_weights is not None:
                self.set_weights(vars(self).pop("_first_weights"))
                self._first_weights = None

    def _build_for(self, inputs: Any, args: Any, kwargs: dict[str, Any]) -> None:
        self.build(nest.map_structure(lambda x: getattr(x, "shape", None), inputs))

    def _call_on_stand_ins(self, node: Node) -> Any:
        inputs = node.inputs

        def body(*values: Any) -> Any:
            by_id = dict(zip(map(id, inputs), values, strict=True))
            args, kwargs = _symbolic.substitute((node.args, node.kwargs), lambda x: by_id[id(x)])
            return self(*args, **kwargs)

        specs = _symbolic.trace(body, [x.type_spec for x in inputs], "layer").result()
        self._call_losses = None, []
        return node.give(specs)

    def _first_node(self) -> Node:
        if not self._nodes:
            raise AttributeError(f"the layer '{self.name}' has never been called on an Input")
        return self._nodes[0]

    @property
    def input(self) -> Any:
        """The stand-ins of its first call in a functional model."""
        return self._first_node().args[0]

    @property
    def output(self) -> Any:
        """The stand-ins that that call gave."""
        return self._first_node().outputs

    @property
    def input_shape(self) -> Any:
        return _symbolic.substitute(self.input, lambda x: tuple(x.shape))

    @property
    def output_shape(self) -> Any:
        return _symbolic.substitute(self.output, lambda x: tuple(x.shape))

    @property
    def compute_dtype(self) -> str:
        return self.dtype

    def add_weight(
        self,
        name: str | None = None,
        shape: Any = None,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        trainable: bool | None = None,
        constraint: Any = None,
    ) -> Variable:
        """A new variable: by default Glorot uniform, or zeros if it is not of floats."""
        dtype = tf.as_dtype(dtype or self.dtype)
        default = "glorot_uniform" if dtype.is_floating else "zeros"
        options = {
            "initializer": initializers.get(default if initializer is None else initializer),
            "regularizer": regularizers.get(regularizer),
            "constraint": constraints.get(constraint),
            "trainable": trainable is None or trainable,
        }
        sizes = tf.TensorShape(() if shape is None else shape)
        sizes.assert_is_fully_defined()
        variable = Variable._of(_core.make_weight(name or "Variable", sizes, dtype, options))
        variable.constraint = options["constraint"]
        self._added.append(variable)
        notice_change(self)
        return variable

    def _members(self) -> dict[str, Any]:
        members = super()._members()
        named: dict[str, Any] = {}
        for index, variable in enumerate(members.pop("_added")):
            name = variable._native.name.rpartition("/")[2]
            is_taken = name in named or members.get(name, variable) is not variable
            named[f"{name}_{index}" if is_taken else name] = variable
        return named | members

    def _exports(self) -> dict[str, Any]:
        return tf.keras._saving.exports_of(self) | super()._exports()

    def _metadata(self) -> str:
        return tf.keras._saving.metadata_of(self)

    def _held(self, kind: type[Any]) -> list[Any]:
        """What its attributes hold, in the order in which they were set."""
        leaves = leaves_of(list(vars(self).values()))
        return unique(x for x in leaves if isinstance(x, kind) and x is not self)

    def _all_layers(self) -> list[Layer]:
        """Itself, and the layers within it at any depth."""
        found: dict[int, Layer] = {}
        pending = [self]
        while pending:
            if id(layer := pending.pop()) not in found:
                found[id(layer)] = layer
                pending += reversed(layer._held(Layer))
        return list(found.values())

    def _weights(self, seen: set[int]) -> Iterator[tuple[Variable, bool]]:
        """Each variable, and whether it is trained."""
        seen.add(id(self))
        for variable in self._held(Variable):
            yield variable, self._trainable and variable.trainable
        for child in self._held(Trackable):
            if isinstance(child, Layer):
                pairs = () if id(child) in seen else child._weights(seen)
            else:
                pairs = ((v, v.trainable) for v in getattr(child, "variables", ()))
            yield from ((variable, self._trainable and trained) for variable, trained in pairs)

    @property
    def trainable_weights(self) -> list[Variable]:
        return unique(variable for variable, trained in self._weights(set()) if trained)

    @property
    def non_trainable_weights(self) -> list[Variable]:
        return unique(variable for variable, trained in self._weights(set()) if not trained)

    @property
    def weights(self) -> list[Variable]:
        """The trainable ones, then the others."""
        return unique(self.trainable_weights + self.non_trainable_weights)

    variables = property(lambda self: self.weights)
    trainable_variables = property(lambda self: self.trainable_weights)
    non_trainable_variables = property(lambda self: self.non_trainable_weights)

    @property
    def trainable(self) -> bool:
        """Setting it reaches the layers within. A model notices at its next `compile`."""
        return self._trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        for layer in self._all_layers():
            layer._trainable = bool(value)

    def get_weights(self) -> list[Any]:
        """The values of `weights`, as NumPy arrays."""
        return [variable.numpy() for variable in self.weights]

    def set_weights(self, weights: Iterable[Any]) -> None:
        """Assigns all of `weights`, or raises ValueError and assigns none."""
        variables, values = self.weights, [np.asarray(value) for value in weights]
        wanted, got = [tuple(v.shape) for v in variables], [value.shape for value in values]
        if wanted != got:
            raise ValueError(f"the layer '{self.name}' has weights of shapes {wanted}, not {got}")
        for variable, value in zip(variables, values, strict=True):
            variable.assign(value)

    def count_params(self) -> int:
        """The number of elements in its weights."""
        if not self.built:
            raise ValueError(f"the layer '{self.name}' is not built yet; call it first")
        return sum(variable.shape.num_elements() or 0 for variable in self.weights)

    def add_loss(self, losses: Any) -> None:
        """Adds scalars to `losses`: tensors for this call, or callables for good."""
        for loss in nest.flatten(losses):
            if stand_ins(loss):
                raise NotImplementedError("Tensorbrook takes add_loss only within a layer's `call`")
            (self._loss_functions if callable(loss) else self._call_losses[1]).append(loss)

    @property
    def losses(self) -> list[Any]:
        """What `add_loss` got in the last call, here or within, then the weights' penalties."""
        calls = (layer._call_losses for layer in self._all_layers())
        last = self._call_losses[0]
        return [x for number, added in calls if number == last for x in added] + self._penalties()

    def _penalties(self) -> list[Any]:
        found = [_core.penalty_of(variable._native) for variable in self.weights]
        found += [function() for layer in self._all_layers() for function in layer._loss_functions]
        return [penalty for penalty in found if penalty is not None]

    def get_config(self) -> dict[str, Any]:
        """The keywords from which `from_config` makes a layer like it, without its weights."""
        shared = {"name": self.name, "trainable": self.trainable, "dtype": self.dtype}
        if type(self).get_config is not Layer.get_config:
            return shared
        takes_more = inspect.getfullargspec(type(self).__init__).varkw is not None
        return super().get_config() | (shared if takes_more else {})


def _is_size(value: Any) -> bool:
    return value is None or isinstance(value, (int, np.integer))
