"""Random tensors. The numbers are TensorFlow's, unless an op in a graph has no seed of its own."""

from __future__ import annotations

import operator
import random
from collections.abc import Callable
from typing import Any

from tensorbrook import _core, dtypes
from tensorbrook._api import api
from tensorbrook._creation import as_shape
from tensorbrook._elementwise import compound, described
from tensorbrook._missing import explain_missing_names
from tensorbrook._tensor import Tensor
from tensorbrook.math import cast

_op_seeds: random.Random | None = None


def set_seed(seed: int | None) -> None:
    """Sets the global seed, so that the same calls in the same order give the same numbers."""
    global _op_seeds
    seed = None if seed is None else operator.index(seed)
    _core.set_seed(seed)
    _op_seeds = None if seed is None else random.Random(seed)


def _seed(given: int | None) -> int | None:
    """An eager call without a seed draws one as TensorFlow's does, from Python's generator."""
    if given is None and _op_seeds is not None and not _core.is_tracing():
        return _op_seeds.randint(0, 2**31 - 1)
    return given


def _range(minval: Any, maxval: Any, dtype: Any) -> list[Tensor]:
    if maxval is None and dtypes.as_dtype(dtype).is_integer:
        raise ValueError("Must specify maxval for an integer dtype")
    return [_core.convert(x, dtype) for x in (minval, 1 if maxval is None else maxval)]


@api("random_uniform")
def uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Uniform from `minval` up to but not including `maxval`, which is 1 by default."""
    return compound("random::uniform", as_shape(shape), *_range(minval, maxval, dtype), _seed(seed))


@api("stateless_random_uniform")
def stateless_uniform(
    shape: Any,
    seed: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """As `uniform`, but a function of its arguments alone. `seed` is two integers."""
    return compound(
        "random::stateless_uniform", as_shape(shape), seed, *_range(minval, maxval, dtype), None
    )


def _bell(kind: str, doc: str) -> tuple[Callable[..., Tensor], Callable[..., Tensor]]:
    def draw(
        shape: Any,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        dtype: Any = dtypes.float32,
        seed: int | None = None,
        name: str | None = None,
    ) -> Tensor:
        moments = (_core.convert(x, dtype) for x in (mean, stddev))
        return compound(f"random::{kind}", as_shape(shape), *moments, _seed(seed))

    def stateless(
        shape: Any,
        seed: Any,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        dtype: Any = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        moments = (_core.convert(x, dtype) for x in (mean, stddev))
        return compound(f"random::stateless_{kind}", as_shape(shape), seed, *moments, None)

    pure = f"As `{kind}`, but a function of its arguments alone. `seed` is two integers."
    return (
        api(f"random_{kind}")(described(draw, kind, doc)),
        api(f"stateless_{kind}")(described(stateless, f"stateless_{kind}", pure)),
    )


normal, stateless_normal = _bell("normal", "Normally distributed.")
truncated_normal, stateless_truncated_normal = _bell(
    "truncated_normal", "Normal, but drawn again if two standard deviations or more from the mean."
)


@api("RandomShuffle")
def shuffle(value: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    """The rows in random order."""
    return compound("random::shuffle", _core.convert(value), _seed(seed))


@api("categorical")
def categorical(
    logits: Any,
    num_samples: Any,
    dtype: Any = None,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """For each row of `logits`, `num_samples` classes, drawn with the softmax's probabilities."""
    return cast(
        compound("random::categorical", logits, num_samples, _seed(seed)), dtype or dtypes.int64
    )


@api("stateless_categorical")
def stateless_categorical(
    logits: Any, num_samples: Any, seed: Any, dtype: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """As `categorical`, but a function of its arguments alone."""
    return cast(compound("random::stateless_categorical", logits, num_samples, seed), dtype)


explain_missing_names(__name__)
