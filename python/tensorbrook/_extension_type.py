"""User-defined values that pass through functions, loops, datasets and files as tensors do."""

from __future__ import annotations

import abc
import contextlib
import inspect
import sys
import types
import typing
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import tensorbrook as tf
from tensorbrook import _core, _fields
from tensorbrook._composite import CompositeTensor
from tensorbrook._records import Record
from tensorbrook._type_spec import TypeSpec

_NO_DEFAULT = inspect.Parameter.empty
# In an object's __dict__ while its __init__ runs.
_IS_OPEN = "_tf_is_open"
# For each name of a type, where its class is defined.
_OWNERS: dict[str, str] = {}


class _Layout:
    """The fields of one extension type, which its values and its specs share."""

    def __init__(self, cls: Any, annotations: dict[str, Any], scope: dict[str, Any]) -> None:
        inherited = [b._layout for b in reversed(cls.__mro__[1:]) if "_layout" in vars(b)]
        self._cls, self._scope = cls, scope
        self._own = annotations
        self._bases: list[_Layout] = inherited
        self.names: list[str] = list(
            dict.fromkeys([n for b in inherited for n in b.names] + [*annotations])
        )
        self._resolved: dict[str, Any] | None = None
        self.record: Record

    def annotations(self) -> dict[str, Any]:
        """Raises NameError while a forward reference is not defined."""
        if self._resolved is None:
            holder: Any = types.SimpleNamespace(__annotations__=self._own)
            module = getattr(sys.modules.get(self._cls.__module__), "__dict__", {})
            own = typing.get_type_hints(
                holder, module, {**self._scope, self._cls.__name__: self._cls}
            )
            self.check(own)
            self._resolved = {
                k: v for base in self._bases for k, v in base.annotations().items()
            } | own
            self._scope = {}
        return self._resolved

    def check(self, annotations: dict[str, Any]) -> None:
        for name, annotation in annotations.items():
            try:
                _fields.check_annotation(annotation)
            except TypeError as error:
                raise TypeError(f"In field '{name}' of {self._cls.__name__}: {error}") from None

    def constructor(self, with_defaults: bool) -> Callable[..., None]:
        parameters: list[inspect.Parameter] = []
        kind: Any = inspect.Parameter.POSITIONAL_OR_KEYWORD
        for name in self.names:
            default = getattr(self._cls, name, _NO_DEFAULT) if with_defaults else _NO_DEFAULT
            if default is _NO_DEFAULT and parameters and parameters[-1].default is not _NO_DEFAULT:
                kind = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter(name, kind, default=default))
        signature = inspect.Signature(parameters)

        def __init__(self: Any, /, *args: Any, **kwargs: Any) -> None:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            self.__dict__.update(bound.arguments)

        own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
        __init__.__dict__["__signature__"] = inspect.Signature([own, *parameters])
        return __init__


class _Constructing(abc.ABCMeta):
    """Follows `__init__` by conversion, freezing and validation."""

    def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
        if not hasattr(cls, "_layout"):
            raise TypeError(f"{cls.__name__} is an abstract base class; derive a class from it")
        made: Any = object.__new__(typing.cast(Any, cls))
        state = made.__dict__
        state[_IS_OPEN] = True
        made.__init__(*args, **kwargs)
        del state[_IS_OPEN]
        if missing := [name for name in made._layout.names if name not in state]:
            raise ValueError(f"Missing required fields of {cls.__qualname__}: {missing}")
        try:
            annotations = made._layout.annotations()
        except NameError as error:
            raise TypeError(f"Unsupported type annotation in {cls.__name__}: {error}") from None
        for name, annotation in annotations.items():
            state[name] = _fields.convert(state[name], annotation, name, isinstance(made, TypeSpec))
        made.__validate__()
        return made


class _Fields(metaclass=_Constructing):
    """What values and specs have in common."""

    _layout: ClassVar[_Layout]

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        return self._layout.record, tuple(self.__dict__[name] for name in self._layout.names)

    def __validate__(self) -> None:
        """Runs after the fields are set and converted. Override it to check them."""

    def _require_open(self, name: str) -> None:
        if _IS_OPEN not in self.__dict__ or name not in self._layout.names:
            raise AttributeError(
                f"Cannot change attribute `{name}`: only the declared fields of a "
                f"{type(self).__qualname__} can be set, and only in its __init__"
            )

    def __setattr__(self, name: str, value: Any) -> None:
        self._require_open(name)
        self.__dict__[name] = value

    def __delattr__(self, name: str) -> None:
        self._require_open(name)
        del self.__dict__[name]

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={self.__dict__.get(name)!r}" for name in self._layout.names)
        return f"{type(self).__qualname__}({fields})"


def _maker(cls: type) -> Callable[[dict[str, Any]], Any]:
    """Rebuilds an object from fields that were checked before, without its `__init__`."""

    def make(fields: dict[str, Any]) -> Any:
        made: Any = object.__new__(cls)
        made.__dict__.update({name: _fields.frozen(value) for name, value in fields.items()})
        return made

    return make


class ExtensionTypeSpec(_Fields, TypeSpec):
    """The base of each `Type.Spec`: a value with its tensors and composites replaced by specs."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    @classmethod
    def from_value(cls, value: ExtensionType) -> TypeSpec:
        return value._type_spec


def _check_members(cls: type, annotations: dict[str, Any]) -> None:
    for name in annotations:
        if name in ("self", "Spec", "_layout", "_parts", "_type_spec", "value_type", _IS_OPEN):
            raise ValueError(f"The field name '{name}' of {cls.__name__} is reserved")
    declared = {*annotations, "_abc_impl"}
    if "__batch_encoder__" in vars(cls):
        raise NotImplementedError(
            "Tensorbrook batches field by field, and takes no __batch_encoder__"
        )
    for name, member in vars(cls).items():
        is_behavior = callable(member) or hasattr(member, "__get__")
        if not (is_behavior or name in declared or (name.startswith("__") and name.endswith("__"))):
            raise ValueError(f"The field '{name}' of {cls.__name__} needs a type annotation")


def _make_spec_class(cls: Any) -> type:
    custom = vars(cls).get("Spec")
    if custom is not None and not isinstance(custom, type):
        raise ValueError(f"{cls.__qualname__}.Spec must be a nested class, but is {custom!r}")
    members = {
        "__module__": cls.__module__,
        "__qualname__": f"{cls.__qualname__}.Spec",
        "_layout": cls._layout,
        "value_type": cls,
    }
    if custom is None or "__init__" not in vars(custom):
        members["__init__"] = cls._layout.constructor(with_defaults=False)
    bases = () if custom is None else (custom,)
    is_spec = custom is not None and issubclass(custom, ExtensionTypeSpec)
    return _Constructing(
        f"{cls.__name__}.Spec", bases if is_spec else (*bases, ExtensionTypeSpec), members
    )


def _claim_name(cls: type) -> str:
    """Its name in files. The same class statement may run again, as in a notebook."""
    place = f"{cls.__module__}.{cls.__qualname__}"
    name: str = vars(cls).get("__name__", place)
    if cls.__module__ != __name__ and _OWNERS.setdefault(name, place) != place:
        raise ValueError(f"The name {name} has already been registered for {_OWNERS[name]}")
    return name


def _defining_scope() -> dict[str, Any]:
    """The local names around the class statement, which string annotations may use."""
    frame = sys._getframe(2)
    while frame.f_back is not None and frame.f_code.co_name in ("__new__", "__init_subclass__"):
        frame = frame.f_back
    return {} if frame.f_locals is frame.f_globals else dict(frame.f_locals)


class ExtensionType(_Fields, CompositeTensor):
    """The base of immutable records of tensors and static values.

        class Masked(tf.experimental.ExtensionType):
            __name__ = "example.Masked"  # Its name in a SavedModel.
            values: tf.Tensor
            mask: tf.Tensor

    A field's annotation is `int`, `float`, `str`, `bytes`, `bool`, `None`, `TensorShape`, `DType`,
    `Tensor` or a composite type, or a `Union`, `Tuple`, `Mapping` or `Optional` of these. The class
    gets a constructor, `repr`, `==` and a `TypeSpec` class, `Masked.Spec`; it may define its own,
    and check its fields in `__validate__`.
    """

    Spec: ClassVar[Any]

    if TYPE_CHECKING:

        def __init__(self, *args: Any, **kwargs: Any) -> None: ...

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__ == __name__ and "__name__" not in vars(cls):
            return  # One of the bases below.
        annotations = inspect.get_annotations(cls)
        _check_members(cls, annotations)
        layout = cls._layout = _Layout(cls, annotations, _defining_scope())
        layout.check(annotations)
        with contextlib.suppress(NameError), _core.eager_scope():  # A forward reference can wait.
            for name, annotation in layout.annotations().items():
                if name in vars(cls):
                    _fields.convert(vars(cls)[name], annotation, f"the default of {name}", False)
        if "__init__" not in vars(cls):
            cls.__init__ = layout.constructor(with_defaults=True)  # type: ignore[method-assign]
        cls.Spec = _make_spec_class(cls)
        layout.record = Record(
            _claim_name(cls),
            layout.names,
            _maker(cls),
            _maker(cls.Spec),
            batchable=issubclass(cls, BatchableExtensionType),
        )

    def _parts(self) -> tuple[Record, tuple[Any, ...]]:
        # One row of a ragged field may be a plain tensor, but must be batched as a ragged one.
        record, fields = super()._parts()
        if tf.RaggedTensor not in (kinds := self._layout.annotations()).values():
            return record, fields
        pairs = zip(fields, kinds.values(), strict=True)
        return record, tuple(tf._ragged.as_row(x) if k is tf.RaggedTensor else x for x, k in pairs)

    def __eq__(self, other: object) -> Any:
        if type(self) is not type(other):
            return False
        if not _core.flatten(self):
            return self._type_spec == other._type_spec
        return _core.all_equal(self, other)

    def __ne__(self, other: object) -> Any:
        same = self == other
        return tf.logical_not(same) if isinstance(same, tf.Tensor) else not same


class BatchableExtensionType(ExtensionType):
    """An extension type whose values can be the rows of a batch, field by field.

    `Dataset.batch`, `Dataset.from_tensor_slices`, `tf.map_fn` and Keras need that.
    """


def as_dict(value: ExtensionType) -> dict[str, Any]:
    """The fields of a value, by name."""
    return {name: vars(value)[name] for name in value._layout.names}


def anonymous_record(name: str, fields: Sequence[str]) -> Record:
    """A class for values from a file, whose own class this process has not defined."""
    members = {"__name__": name, "__module__": __name__, "__annotations__": dict.fromkeys(fields)}
    cls: Any = _Constructing("AnonymousExtensionType", (BatchableExtensionType,), members)
    cls._layout._resolved = {}  # Its fields take anything.
    record: Record = cls._layout.record
    return record
