"""`tf.function`. The engine keeps the traces; this file deals with Python's ways of calling."""

from __future__ import annotations

import functools
import inspect
import types
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, overload

from tensorbrook import _core, nest
from tensorbrook._composite import CompositeTensor
from tensorbrook._convert import as_tensors
from tensorbrook._operation import FunctionGraph
from tensorbrook._records import Keywords
from tensorbrook._type_spec import TensorSpec, TypeSpec
from tensorbrook._variable import Variable
from tensorbrook.autograph import _conversion

_run_eagerly = False


def run_functions_eagerly(run_eagerly: bool) -> None:
    """Has every `tf.function` run its Python body at each call, for debugging."""
    global _run_eagerly
    _run_eagerly = bool(run_eagerly)


def functions_run_eagerly() -> bool:
    return _run_eagerly


def fit(spec: Any, value: Any) -> Any:
    """`value` with tensors wherever `spec` has a `TensorSpec`, as far as the two agree."""
    if isinstance(spec, TensorSpec):
        if isinstance(value, (_core.TensorBase, TypeSpec)):
            return value
        try:
            return _core.convert(value, spec.dtype)
        except (TypeError, ValueError) as error:
            raise TypeError(f"cannot convert {value!r} to {spec}: {error}") from None
    if isinstance(spec, Mapping) and isinstance(value, Mapping) and spec.keys() == value.keys():
        fitted = {key: fit(spec[key], value[key]) for key in spec}
        return Keywords(fitted) if isinstance(value, Keywords) else fitted
    if (
        isinstance(spec, (list, tuple))
        and isinstance(value, (list, tuple))
        and len(spec) == len(value)
    ):
        return nest._like(spec, list(map(fit, spec, value)))
    return value


class _Parameters:
    """Turns a call into one tuple: the positional arguments, then any others as `Keywords`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        try:
            self.signature = inspect.signature(function)
        except ValueError:
            self.signature = inspect.signature(lambda *args, **kwargs: None)
        every = self.signature.parameters.values()
        self.names = [
            p.name for p in every if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)
        ]
        has_keywords = any(p.kind is p.KEYWORD_ONLY for p in every)
        self._usual_count = -1 if has_keywords else len(self.names)

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        if not kwargs and len(args) == self._usual_count:
            return args
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return (*bound.args, Keywords(bound.kwargs)) if bound.kwargs else bound.args

    def bind_first(
        self, count: int, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Any, ...]:
        """The first `count` arguments; the others must be left at their defaults."""
        if not kwargs and len(args) == count:
            return args
        given = self.signature.bind(*args, **kwargs)
        for name in given.arguments.keys() - self.names[:count]:
            if given.arguments[name] is not self.signature.parameters[name].default:
                raise TypeError(f"the input_signature does not cover the argument `{name}`")
        given.apply_defaults()
        return given.args[:count]


def split_keywords(arguments: tuple[Any, ...]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Undoes `_Parameters.bind`."""
    if arguments and isinstance(arguments[-1], Keywords):
        return arguments[:-1], dict(arguments[-1])
    return arguments, {}


class ConcreteFunction:
    """One trace of a `tf.function`. It takes only arguments of the types that it was traced for."""

    def __init__(self, native: _core.Trace, function: Function) -> None:
        self._native, self._function = native, function
        self._specs = native.parameters()

    @property
    def name(self) -> str:
        return self._function.name

    @property
    def structured_input_signature(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The specs of the positional and of the keyword arguments."""
        return split_keywords(self._specs)

    @property
    def structured_outputs(self) -> Any:
        """The specs of the results."""
        return self._native.result()

    @property
    def output_dtypes(self) -> Any:
        return nest.map_structure(lambda x: getattr(x, "dtype", None), self.structured_outputs)

    @property
    def output_shapes(self) -> Any:
        return nest.map_structure(lambda x: getattr(x, "shape", None), self.structured_outputs)

    @property
    def graph(self) -> FunctionGraph:
        return FunctionGraph(self._native.nodes())

    @property
    def variables(self) -> tuple[Variable, ...]:
        return Variable._of_handles(self._native.captures())

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(v for v in self.variables if v.trainable)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        # An argument without tensors is part of the trace, so it may be left out.
        positional, keywords = self.structured_input_signature
        names = self._function._parameters.names
        for name, spec in [*zip(names, positional, strict=False)][len(args) :] + [
            *keywords.items()
        ]:
            if not _core.tensor_specs([spec]):
                kwargs.setdefault(name, spec)
        return self._native.call(fit(self._specs, self._function._bind(args, kwargs)))

    def __repr__(self) -> str:
        return f"<ConcreteFunction {self.name}{self._specs} -> {self.structured_outputs}>"


class _BoundFunctions(dict[Any, Any]):
    """An object's own versions of its class's functions. A copy of the object starts afresh."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _BoundFunctions, ()


class Function:
    """What `tf.function` makes."""

    def __init__(
        self,
        python_function: Callable[..., Any],
        input_signature: Sequence[Any] | None = None,
        autograph: bool = True,
    ) -> None:
        if not callable(python_function):
            raise TypeError(f"tf.function needs a callable, not {python_function!r}")
        if input_signature is not None and not (
            isinstance(input_signature, (list, tuple))
            and all(isinstance(x, TypeSpec) for x in nest.flatten(input_signature))
        ):
            raise TypeError(f"input_signature must be a sequence of TypeSpecs: {input_signature!r}")
        functools.update_wrapper(self, python_function, updated=())
        self.python_function = python_function
        self.input_signature = None if input_signature is None else tuple(input_signature)
        self.name: str = getattr(python_function, "__name__", "function")
        self._autograph = autograph
        self._parameters = _Parameters(python_function)
        self._by_self_spec: dict[TypeSpec, Function] = {}
        label = "".join(c if c.isalnum() and c.isascii() else "_" for c in self.name).strip("_")
        self._native = _core.Function(
            weakref.WeakMethod(self._trace), label or "function", self.input_signature
        )

    def _trace(self, arguments: tuple[Any, ...]) -> Any:
        args, kwargs = split_keywords(arguments)
        with _conversion.enabled(self._autograph):
            return as_tensors(_conversion.convert(self.python_function)(*args, **kwargs))

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if (signature := self.input_signature) is None:
            return self._parameters.bind(args, kwargs)
        return tuple(map(fit, signature, self._parameters.bind_first(len(signature), args, kwargs)))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if _run_eagerly:
            return self.python_function(*args, **kwargs)
        return self._native.call(self._bind(args, kwargs))

    def get_concrete_function(self, /, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """The trace for these arguments, where a `TypeSpec` stands for a value of its type."""
        use_signature = self.input_signature is not None and not args and not kwargs
        parameters = self.input_signature if use_signature else self._bind(args, kwargs)
        return ConcreteFunction(self._native.trace_for(parameters), self)

    def experimental_get_tracing_count(self) -> int:
        return self._native.trace_count()

    def pretty_printed_concrete_signatures(self, verbose: bool = True) -> str:
        return "\n".join(repr(ConcreteFunction(trace, self)) for trace in self._native.traces())

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        if instance is None:
            return self
        if isinstance(instance, CompositeTensor):
            return _Method(self._with_self_spec(instance), instance)
        if not hasattr(instance, "__dict__"):
            return _Method(self, instance)
        own = instance.__dict__.get("_bound_functions")
        if own is None or own.get(None) != id(instance):
            own = instance.__dict__["_bound_functions"] = _BoundFunctions({None: id(instance)})
        if self not in own:
            method = types.MethodType(self.python_function, instance)
            own[self] = Function(method, self.input_signature, self._autograph)
        return own[self]

    def _with_self_spec(self, instance: CompositeTensor) -> Function:
        """A composite `self` is an argument like any other, which the signature leaves out."""
        if self.input_signature is None:
            return self
        spec = instance._type_spec
        if spec not in self._by_self_spec:
            signature = (spec, *self.input_signature)
            self._by_self_spec[spec] = Function(self.python_function, signature, self._autograph)
        return self._by_self_spec[spec]

    def __reduce__(self) -> tuple[Any, ...]:
        return Function, (self.python_function, self.input_signature, self._autograph)


class _Method:
    """A function whose first argument is given."""

    def __init__(self, function: Function, instance: Any) -> None:
        self._function, self._instance = function, instance

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._function(self._instance, *args, **kwargs)

    def get_concrete_function(self, /, *args: Any, **kwargs: Any) -> Callable[..., Any]:
        given = () if self._function.input_signature and not args else (self._instance, *args)
        concrete = self._function.get_concrete_function(*given, **kwargs)
        return functools.partial(concrete, self._instance)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._function, name)


@overload
def function(
    func: Callable[..., Any],
    input_signature: Sequence[Any] | None = None,
    autograph: bool = True,
    **hints: Any,
) -> Function: ...
@overload
def function(
    func: None = None,
    input_signature: Sequence[Any] | None = None,
    autograph: bool = True,
    **hints: Any,
) -> Callable[[Callable[..., Any]], Function]: ...
def function(
    func: Callable[..., Any] | None = None,
    input_signature: Sequence[Any] | None = None,
    autograph: bool = True,
    **hints: Any,
) -> Any:
    """Makes a Python function run as a graph. It is a decorator, with or without arguments.

    The body runs only to be traced: once for each new combination of dtypes, shapes and Python
    values among the arguments, or just once with an `input_signature`. With `autograph`, its `if`,
    `while` and `for` statements work on tensors. Only the first trace may make variables.

    `jit_compile`, `reduce_retracing` and TensorFlow's experimental options change no result, and
    are ignored.
    """
    for name in hints:
        if name not in ("jit_compile", "reduce_retracing") and not name.startswith("experimental_"):
            raise TypeError(f"function() got an unexpected keyword argument '{name}'")
    if func is None:
        return lambda decorated: Function(decorated, input_signature, autograph)
    return Function(func, input_signature, autograph)
