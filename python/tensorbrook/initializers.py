"""What gives a variable its first value. The formulas are those of Keras."""

from __future__ import annotations

from typing import Any

from tensorbrook import _core, dtypes
from tensorbrook._missing import explain_missing_names
from tensorbrook._named import Configured, find_named
from tensorbrook._shape import TensorShape
from tensorbrook._tensor import Tensor


class Initializer(Configured):
    """Makes a tensor of a given shape and dtype. With a `seed`, each call gives the same one."""

    _kind = ""

    def __call__(self, shape: Any, dtype: Any = None, **ignored: Any) -> Tensor:
        if not self._kind:
            raise NotImplementedError(f"{type(self).__name__} must define __call__")
        return _core.initial_value(self._kind, self._options(), shape, dtype or dtypes.float32)

    def _options(self) -> dict[str, Any]:
        return vars(self)


class Zeros(Initializer):
    """All zeros."""

    _kind = "Zeros"


class Ones(Initializer):
    """All ones."""

    _kind = "Ones"


class Constant(Initializer):
    """`value`: a scalar, or as many elements as the variable has."""

    def __init__(self, value: Any = 0) -> None:
        self.value = value

    def __call__(self, shape: Any, dtype: Any = None, **ignored: Any) -> Tensor:
        dtype = dtype or dtypes.float32
        try:
            value = _core.convert(self.value, dtype)
        except TypeError:  # Such as 0.0 for an integer variable.
            value = _core.convert(self.value)
        return _core.initial_value("Constant", {"value": value}, TensorShape(shape), dtype)


class Identity(Initializer):
    """`gain` on the diagonal of a matrix."""

    _kind = "Identity"

    def __init__(self, gain: float = 1.0) -> None:
        self.gain = gain


class Orthogonal(Initializer):
    """A matrix whose rows or columns are orthogonal, and of length `gain`."""

    _kind = "Orthogonal"

    def __init__(self, gain: float = 1.0, seed: int | None = None) -> None:
        self.gain, self.seed = gain, seed


class RandomUniform(Initializer):
    """Uniform from `minval` up to `maxval`."""

    _kind = "RandomUniform"

    def __init__(
        self, minval: float = -0.05, maxval: float = 0.05, seed: int | None = None
    ) -> None:
        self.minval, self.maxval, self.seed = minval, maxval, seed


class RandomNormal(Initializer):
    """Normal."""

    _kind = "RandomNormal"

    def __init__(self, mean: float = 0.0, stddev: float = 0.05, seed: int | None = None) -> None:
        self.mean, self.stddev, self.seed = mean, stddev, seed


class TruncatedNormal(RandomNormal):
    """Normal, but within two standard deviations."""

    _kind = "TruncatedNormal"


class VarianceScaling(Initializer):
    """Mean 0, and variance `scale` over the number of inputs, of outputs, or their average."""

    _kind = "VarianceScaling"
    _MODES = ("fan_in", "fan_out", "fan_avg")  # In the engine's order.
    _DISTRIBUTIONS = ("uniform", "truncated_normal", "untruncated_normal")

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: int | None = None,
    ) -> None:
        distribution = "truncated_normal" if distribution == "normal" else distribution
        for value, allowed in ((mode, self._MODES), (distribution, self._DISTRIBUTIONS)):
            if value not in allowed:
                raise ValueError(f"{value!r} is not one of {allowed}")
        self.scale, self.mode, self.distribution, self.seed = scale, mode, distribution, seed

    def _options(self) -> dict[str, Any]:
        mode = self._MODES.index(self.mode)
        return vars(self) | {
            "mode": mode,
            "distribution": self._DISTRIBUTIONS.index(self.distribution),
        }


class _Preset(VarianceScaling):
    _preset: tuple[float, str, str]

    def __init__(self, seed: int | None = None) -> None:
        super().__init__(*self._preset, seed)


class GlorotUniform(_Preset):
    """Uniform, of variance 2 / (inputs + outputs)."""

    _preset = 1.0, "fan_avg", "uniform"


class GlorotNormal(_Preset):
    """Truncated normal, of variance 2 / (inputs + outputs)."""

    _preset = 1.0, "fan_avg", "truncated_normal"


class HeUniform(_Preset):
    """Uniform, of variance 2 / inputs."""

    _preset = 2.0, "fan_in", "uniform"


class HeNormal(_Preset):
    """Truncated normal, of variance 2 / inputs."""

    _preset = 2.0, "fan_in", "truncated_normal"


class LecunUniform(_Preset):
    """Uniform, of variance 1 / inputs."""

    _preset = 1.0, "fan_in", "uniform"


class LecunNormal(_Preset):
    """Truncated normal, of variance 1 / inputs."""

    _preset = 1.0, "fan_in", "truncated_normal"


zeros, ones, constant, identity, orthogonal = Zeros, Ones, Constant, Identity, Orthogonal
uniform = random_uniform = RandomUniform
normal = random_normal = RandomNormal
truncated_normal, variance_scaling = TruncatedNormal, VarianceScaling
glorot_uniform, he_uniform, lecun_uniform = GlorotUniform, HeUniform, LecunUniform
glorot_normal, he_normal, lecun_normal = GlorotNormal, HeNormal, LecunNormal


def get(identifier: Any) -> Any:
    """The initializer that a name, a class or a callable stands for; None for None."""
    return find_named(identifier, __name__)


explain_missing_names(__name__)
