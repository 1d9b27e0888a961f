"""The engine's optimizers, with the formulas and defaults of Keras 2."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import tensorbrook as tf
from tensorbrook import _core
from tensorbrook._graph import as_value_errors
from tensorbrook._missing import explain_missing_names, refuse
from tensorbrook._named import Configured, find_named
from tensorbrook._variable import Variable
from tensorbrook.errors import InvalidArgumentError
from tensorbrook.keras.optimizers import schedules

_SHARED_OPTIONS = (
    "weight_decay",
    "clipnorm",
    "clipvalue",
    "global_clipnorm",
    "name",
    "jit_compile",
)


def _recorded(loss: Any, var_list: Any, tape: Any) -> tuple[Any, list[Variable], Any]:
    """The loss, the variables, and a tape that has recorded the way from these to that."""
    if callable(loss):
        with tape or tf.GradientTape() as tape:
            loss = loss()
    elif tape is None:
        raise ValueError("`tape` is required when `loss` is a tensor")
    return loss, tf.nest.flatten(var_list() if callable(var_list) else var_list), tape


class Optimizer(Configured):
    """The base of the optimizers. All their state is in variables, which checkpoints hold.

    `learning_rate` is a number, a schedule, or a callable without arguments. Each also takes
    `weight_decay`, `clipvalue`, `clipnorm` and `global_clipnorm`. A sparse gradient changes only
    its own rows.
    """

    def __init__(self, kind: str, learning_rate: Any, shared: dict[str, Any], **own: Any) -> None:
        if unknown := sorted(shared.keys() - _SHARED_OPTIONS):
            raise TypeError(f"Tensorbrook's {type(self).__name__} does not take {unknown}")
        self._options = own | shared
        if isinstance(learning_rate, dict):
            learning_rate = find_named(learning_rate, schedules.__name__)
        self._schedule = learning_rate if callable(learning_rate) else None
        rate: dict[str, Any]
        if isinstance(learning_rate, schedules.LearningRateSchedule):
            rate = {"schedule": learning_rate}
        elif callable(learning_rate) or isinstance(learning_rate, Variable):
            rate = {
                "schedule": lambda _: learning_rate() if callable(learning_rate) else learning_rate
            }
        else:
            rate = {"learning_rate": float(learning_rate)}
        with as_value_errors():
            self._native = _core.make_optimizer(kind, self._options | rate)

    def _state(self) -> dict[str, Variable]:
        return {name: Variable._of(v) for name, v in self._native.module().members().items()}

    def _as_module(self, export: bool) -> _core.Module:
        return self._native.module()

    @property
    def iterations(self) -> Variable:
        """The number of updates so far."""
        return self._state()["iterations"]

    @property
    def learning_rate(self) -> Any:
        """A variable; with a schedule, the rate of the next update."""
        state = self._state()
        return state["learning_rate"] if "learning_rate" in state else self._native.learning_rate()

    @learning_rate.setter
    def learning_rate(self, rate: Any) -> None:
        if not isinstance(variable := self.learning_rate, Variable):
            raise TypeError("the learning rate follows a schedule, so it cannot be set")
        variable.assign(rate)

    lr = learning_rate

    @property
    def variables(self) -> list[Variable]:
        """All its state."""
        return list(self._state().values())

    def build(self, var_list: Iterable[Variable]) -> None:
        """Makes the state for these variables now, instead of in the first update."""
        self._native.build([variable._native for variable in var_list])

    def apply_gradients(self, grads_and_vars: Iterable[tuple[Any, Variable]]) -> Any:
        """Updates each variable whose gradient is not None, and then applies its constraint.

        In a `tf.Graph`, that happens in each run that fetches the result.
        """
        pairs = list(grads_and_vars)
        with as_value_errors(InvalidArgumentError):
            return self._native.apply([g for g, _ in pairs], [v._native for _, v in pairs])

    def compute_gradients(
        self, loss: Callable[[], Any] | Any, var_list: Any, tape: Any = None
    ) -> list[tuple[Any, Variable]]:
        """(gradient, variable) pairs. `loss` is a callable, or was computed under `tape`."""
        loss, variables, tape = _recorded(loss, var_list, tape)
        return list(zip(tape.gradient(loss, variables), variables, strict=True))

    def minimize(self, loss: Callable[[], Any] | Any, var_list: Any, tape: Any = None) -> Any:
        """`compute_gradients`, then `apply_gradients`. Replicas send gradients meanwhile."""
        if not _core.distribute.has_peers():
            return self.apply_gradients(self.compute_gradients(loss, var_list, tape))
        loss, variables, tape = _recorded(loss, var_list, tape)
        natives = [variable._native for variable in variables]
        return _core.distribute.minimize(self._native, tape._spend(), loss, natives)

    def get_config(self) -> dict[str, Any]:
        return {"learning_rate": self._schedule or float(self.learning_rate), **self._options}


class SGD(Optimizer):
    """`m = momentum * m - learning_rate * g; w += m`."""

    def __init__(
        self,
        learning_rate: Any = 0.01,
        momentum: float = 0.0,
        nesterov: bool = False,
        **shared: Any,
    ) -> None:
        super().__init__("SGD", learning_rate, shared, momentum=momentum, nesterov=nesterov)


class Adam(Optimizer):
    """Steps of `m / (sqrt(v) + epsilon)`, with moving averages of `g` and of its square."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        amsgrad: bool = False,
        **shared: Any,
    ) -> None:
        refuse("Adam", amsgrad=amsgrad)
        super().__init__(
            "Adam", learning_rate, shared, beta_1=beta_1, beta_2=beta_2, epsilon=epsilon
        )


class AdamW(Adam):
    """Adam with weight decay."""

    def __init__(
        self, learning_rate: Any = 0.001, weight_decay: float = 0.004, **options: Any
    ) -> None:
        super().__init__(learning_rate, weight_decay=weight_decay, **options)


class RMSprop(Optimizer):
    """Steps of `g / sqrt(v + epsilon)`, where `v` is a moving average of the square of `g`."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-7,
        centered: bool = False,
        **shared: Any,
    ) -> None:
        own = {"rho": rho, "momentum": momentum, "epsilon": epsilon, "centered": centered}
        super().__init__("RMSprop", learning_rate, shared, **own)


class Adagrad(Optimizer):
    """Steps of `g / sqrt(v)`, where `v` is the sum of the squares of `g` so far."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        initial_accumulator_value: float = 0.1,
        epsilon: float = 1e-7,
        **shared: Any,
    ) -> None:
        own = {"initial_accumulator_value": initial_accumulator_value, "epsilon": epsilon}
        super().__init__("Adagrad", learning_rate, shared, **own)


def get(identifier: Any) -> Any:
    """The optimizer that a name stands for; an optimizer itself."""
    return find_named(identifier, __name__)


explain_missing_names(__name__)
