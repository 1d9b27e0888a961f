"""Input pipelines. A dataset describes a sequence of elements, and an iterator goes through it."""

from __future__ import annotations

import builtins
import itertools
import operator
from collections.abc import Callable, Iterable, Mapping
from collections.abc import Iterator as PythonIterator
from typing import Any, NoReturn

import tensorbrook as tf
from tensorbrook import _core, errors, nest
from tensorbrook._composite import CompositeTensor
from tensorbrook._convert import as_tensors
from tensorbrook._function import fit
from tensorbrook._graph import as_value_errors
from tensorbrook._iterator import Iterator, IteratorSpec
from tensorbrook._missing import explain_missing_names, missing
from tensorbrook._optional import Optional
from tensorbrook._tensor import SymbolicTensor, Tensor
from tensorbrook._type_spec import TensorSpec
from tensorbrook.autograph import _conversion

__all__ = [
    "AUTOTUNE",
    "INFINITE_CARDINALITY",
    "UNKNOWN_CARDINALITY",
    "Dataset",
    "Iterator",
    "IteratorSpec",
]

AUTOTUNE = -1
INFINITE_CARDINALITY = -1
UNKNOWN_CARDINALITY = -2


def _known(value: Any) -> Any:
    """A tensor with the value of a symbolic one, if that is known before the graph runs."""
    known = _core.static_value(value) if isinstance(value, SymbolicTensor) else None
    return value if known is None else known


def _is_late(value: Any) -> bool:
    return any(isinstance(x, SymbolicTensor) for x in nest.flatten(value, expand_composites=True))


def _count(value: Any) -> int:
    if _is_late(known := _known(value)):
        raise NotImplementedError(f"Tensorbrook needs this count before the graph runs: {value}")
    return operator.index(known)


def _element(value: Any) -> Any:
    """Tuples and dicts are the structure of an element. A list is a tensor."""
    if isinstance(value, (tuple, Mapping)):
        return nest._like(value, [_element(item) for item in nest._items(value)])
    if value is not None and not isinstance(value, CompositeTensor):
        value = _core.convert(value)
    return nest.map_structure(_known, value, expand_composites=True)


def _call(function: Callable[..., Any], element: Any) -> Any:
    return function(*element) if type(element) is tuple else function(element)


def _traced(function: Callable[..., Any]) -> Callable[[Any], Any]:
    def body(element: Any) -> Any:
        with _conversion.enabled(True):
            result = _call(_conversion.convert(function), element)
        return as_tensors(tuple(result) if isinstance(result, list) else result)

    return body


def _made_by(make: Callable[..., _core.Dataset], *arguments: Any) -> Dataset:
    with _core.eager_scope(), as_value_errors(errors.InvalidArgumentError):
        return Dataset(make(*arguments))


def _source(
    make: Callable[[Any], _core.Dataset], value: Any, spec: Callable[[Any], Any]
) -> Dataset:
    """`make(value)`: now, or when the graph runs. `spec` maps `value`'s spec to the elements'."""
    if not _is_late(value):
        return _made_by(make, value)
    whole = _core.spec_of(value)
    dataset = _made_by(lambda: _core.Dataset.from_generator(tuple, spec(whole)))
    dataset._late = _core.flatten(value), lambda tensors: make(_core.pack(whole, tensors))
    return dataset


def _range(bounds: Any) -> _core.Dataset:
    numbers = builtins.range(*bounds)
    return _core.Dataset.range(numbers.start, numbers.stop, numbers.step)


def _to_numpy(element: Any) -> Any:
    return nest.map_structure(lambda x: x.numpy() if isinstance(x, Tensor) else x, element)


class Dataset:
    """An immutable description of a sequence: nothing is computed until an iterator asks.

    An element is a tensor, a composite value, or nested tuples and dicts of these. The order is
    always deterministic, so `num_parallel_calls` and `deterministic` change nothing.
    """

    def __init__(self, native: _core.Dataset) -> None:
        self._native = native
        self._handle = native.handle()
        self.element_spec = native.element_spec()
        # If it starts from symbolic tensors: those, and what makes it from their values. The
        # native one then only tells the spec.
        self._late: tuple[list[Tensor], Callable[[list[Tensor]], _core.Dataset]] | None = None

    def _stage(self, method: str, *arguments: Any) -> Dataset:
        with _core.eager_scope():
            result = Dataset(getattr(self._native, method)(*arguments))
        if self._late is not None:
            tensors, make = self._late
            result._late = tensors, lambda values: getattr(make(values), method)(*arguments)
        return result

    @property
    def _ready(self) -> _core.Dataset:
        if self._late is not None:
            raise NotImplementedError(
                "Tensorbrook cannot do this with a dataset that is made from symbolic tensors; "
                "make it outside the function"
            )
        return self._native

    def __getattr__(self, name: str) -> NoReturn:
        missing("tensorbrook.data.Dataset")(name)

    @staticmethod
    def from_tensors(tensors: Any, name: str | None = None) -> Dataset:
        """Just one element."""
        return _source(_core.Dataset.from_tensors, _element(tensors), lambda spec: spec)

    @staticmethod
    def from_tensor_slices(tensors: Any, name: str | None = None) -> Dataset:
        """One element for each index along the first axis of all the tensors."""
        return _source(_core.Dataset.from_slices, _element(tensors), _core.unbatched)

    @staticmethod
    def range(*args: Any, output_type: Any = None, name: str | None = None) -> Dataset:
        """Scalars, by default of int64, as from Python's `range`."""
        numbers = _source(_range, _element(args), lambda _: TensorSpec([], tf.int64))
        return numbers if output_type is None else numbers.map(lambda i: tf.cast(i, output_type))

    @staticmethod
    def from_generator(
        generator: Callable[..., Iterable[Any]],
        output_types: Any = None,
        output_shapes: Any = None,
        args: Iterable[Any] | None = None,
        output_signature: Any = None,
        name: str | None = None,
    ) -> Dataset:
        """What `generator(*args)` yields, anew in each pass. `output_signature` gives the specs."""
        if not callable(generator):
            raise TypeError(f"`generator` must be a callable, not {generator!r}")
        if (output_signature is None) == (output_types is None):
            raise TypeError("give either `output_signature` or `output_types`")
        spec = output_signature
        if spec is None:
            kinds = nest.flatten(output_types)
            shapes = _up_to(output_types, output_shapes)
            spec = nest.pack_sequence_as(output_types, list(map(TensorSpec, shapes, kinds)))
        arguments = _to_numpy(_element(tuple(args or ())))

        def elements() -> PythonIterator[Any]:
            return (fit(spec, element) for element in generator(*arguments))

        return _made_by(_core.Dataset.from_generator, elements, spec)

    @staticmethod
    def zip(*args: Any, datasets: Any = None, name: str | None = None) -> Dataset:
        """Elements with the structure of the datasets, until one of those ends."""
        structure = datasets or (args[0] if len(args) == 1 else args)
        structure = tuple(structure) if isinstance(structure, list) else structure
        sources = nest.flatten(structure)
        if not all(isinstance(source, Dataset) for source in sources):
            raise TypeError(f"zip takes datasets, not {structure!r}")
        zipped = _made_by(_core.Dataset.zip, [source._ready for source in sources])
        if type(structure) is tuple and not any(map(nest.is_nested, structure)):
            return zipped
        return zipped.map(lambda *items: nest.pack_sequence_as(structure, items))

    def map(
        self,
        map_func: Callable[..., Any],
        num_parallel_calls: Any = None,
        deterministic: Any = None,
        *,
        name: str | None = None,
    ) -> Dataset:
        """The results of `map_func`, which is traced now. A tuple gives it several arguments."""
        return self._stage("trace_stage", _traced(map_func), False)

    def filter(self, predicate: Callable[..., Any], name: str | None = None) -> Dataset:
        """The elements for which `predicate`, traced likewise, gives true."""
        with as_value_errors(errors.InvalidArgumentError):
            return self._stage("trace_stage", _traced(predicate), True)

    def flat_map(self, map_func: Callable[..., Dataset], name: str | None = None) -> Dataset:
        """The elements of the dataset that `map_func` gives for each element, one after another."""
        specs = []

        def note_spec(*items: Any) -> int:
            specs.append(map_func(*items).element_spec)
            return 0

        self.map(note_spec)
        outer = Dataset(self._ready)

        def elements() -> PythonIterator[Any]:
            return (x for element in outer for x in _call(map_func, element))

        return _made_by(_core.Dataset.from_generator, elements, specs[0])

    def shuffle(
        self,
        buffer_size: Any,
        seed: Any = None,
        reshuffle_each_iteration: bool | None = True,
        name: str | None = None,
    ) -> Dataset:
        """Draws each element at random from the next `buffer_size`."""
        bits = None if seed is None else _count(seed) % 2**64
        anew = reshuffle_each_iteration is not False
        return self._stage("shuffle", _count(buffer_size), bits, anew)

    def batch(
        self,
        batch_size: Any,
        drop_remainder: bool = False,
        num_parallel_calls: Any = None,
        deterministic: Any = None,
        name: str | None = None,
    ) -> Dataset:
        """Stacks `batch_size` elements at a time. That size is static with `drop_remainder`."""
        return self._stage("batch", _count(batch_size), bool(drop_remainder))

    def padded_batch(
        self,
        batch_size: Any,
        padded_shapes: Any = None,
        padding_values: Any = None,
        drop_remainder: bool = False,
        name: str | None = None,
    ) -> Dataset:
        """The same after padding each axis, by default to the largest size in the batch."""
        shapes = [] if padded_shapes is None else _up_to(self.element_spec, padded_shapes)
        sizes = [[None if n == -1 else n for n in shape] for shape in shapes]
        values = []
        if padding_values is not None:
            kinds = [spec.dtype for spec in nest.flatten(self.element_spec)]
            values = list(map(_core.convert, _up_to(self.element_spec, padding_values), kinds))
        arguments = _count(batch_size), sizes, list(map(_known, values)), bool(drop_remainder)
        return self._stage("padded_batch", *arguments)

    def unbatch(self, name: str | None = None) -> Dataset:
        """The rows of each element."""
        return self._stage("unbatch")

    def repeat(self, count: Any = None, name: str | None = None) -> Dataset:
        """`count` passes; by default without end."""
        return self._stage("repeat", -1 if count is None else _count(count))

    def take(self, count: Any, name: str | None = None) -> Dataset:
        """The first `count` elements."""
        return self._stage("take", _count(count))

    def skip(self, count: Any, name: str | None = None) -> Dataset:
        """All but the first `count` elements."""
        return self._stage("skip", _count(count))

    def shard(self, num_shards: Any, index: Any, name: str | None = None) -> Dataset:
        """Every `num_shards`th element, from number `index` on."""
        return self._stage("shard", _count(num_shards), _count(index))

    def enumerate(self, start: Any = 0, name: str | None = None) -> Dataset:
        """Pairs of an int64 count and an element."""
        return self._stage("enumerate", _count(start))

    def concatenate(self, dataset: Dataset, name: str | None = None) -> Dataset:
        """These elements, then those of `dataset`."""
        if _core.common_supertype([self.element_spec], [dataset.element_spec]) is None:
            raise TypeError(f"Incompatible elements: {self.element_spec}, {dataset.element_spec}")
        return self._stage("concatenate", dataset._ready)

    def prefetch(self, buffer_size: Any, name: str | None = None) -> Dataset:
        """Has a thread make up to `buffer_size` elements ahead."""
        size = _count(buffer_size)
        return self._stage("prefetch", 2 if size == AUTOTUNE else size) if size else self

    def cache(self, filename: str = "", name: str | None = None) -> Dataset:
        """Keeps the elements of the first whole pass in memory, for the later ones."""
        if filename:
            raise NotImplementedError("Tensorbrook caches a dataset only in memory")
        return self._stage("cache")

    def apply(self, transformation_func: Callable[[Dataset], Dataset]) -> Dataset:
        """`transformation_func(self)`."""
        return transformation_func(self)

    def reduce(
        self, initial_state: Any, reduce_func: Callable[[Any, Any], Any], name: str | None = None
    ) -> Any:
        """The last state, where `reduce_func(state, element)` gives the next."""
        iterator = iter(self)

        def step(element: Optional, state: Any) -> tuple[Optional, Any]:
            state = reduce_func(state, element.get_value())
            return iterator.get_next_as_optional(), state

        first = iterator.get_next_as_optional(), as_tensors(initial_state)
        return tf.while_loop(lambda element, _: element.has_value(), step, first)[1]

    def get_single_element(self, name: str | None = None) -> Any:
        """The one element. Raises InvalidArgumentError if there are more, or none."""
        with _core.eager_scope():
            found = list(itertools.islice(self._start_now(), 2))
        if len(found) != 1:
            problem = "had more than one element" if found else "was empty"
            raise errors.InvalidArgumentError(None, None, f"Dataset {problem}")
        return found[0]

    def cardinality(self) -> Tensor:
        """The number of elements, `INFINITE_CARDINALITY` or `UNKNOWN_CARDINALITY`."""
        count = self._native.cardinality()
        return tf.constant(
            {-1: UNKNOWN_CARDINALITY, -2: INFINITE_CARDINALITY}.get(count, count), tf.int64
        )

    def __len__(self) -> int:
        count = self._native.cardinality()
        if count < 0:
            raise TypeError(f"The dataset is {'of unknown length' if count == -1 else 'infinite'}")
        return count

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator:
        handle = self._handle
        if self._late is not None:
            tensors, make = self._late
            callback = _core.callback(lambda values: [make(values).handle()])
            (handle,) = _core.op("_PyFunction", callback, tensors, Tout=[tf.resource])
        return Iterator(_core.op("_DatasetStart", handle), self.element_spec)

    def _start_now(self) -> Iterator:
        with _core.eager_scope():
            return iter(Dataset(self._ready))

    def as_numpy_iterator(self) -> PythonIterator[Any]:
        """A pass that gives NumPy's values for tensors."""
        if _core.is_tracing():
            raise RuntimeError("as_numpy_iterator() is only supported in eager execution")
        return map(_to_numpy, self)

    def __repr__(self) -> str:
        return f"<Dataset element_spec={self.element_spec}>"


def _up_to(structure: Any, values: Any) -> list[Any]:
    """The item of `values` for each leaf of `structure`. One item may stand for several leaves."""
    if not nest.is_nested(structure):
        return [values]
    parts = nest._items(structure)
    items = nest._items(values) if nest.is_nested(values) else [values] * len(parts)
    return [leaf for pair in zip(parts, items, strict=True) for leaf in _up_to(*pair)]


explain_missing_names(__name__)
