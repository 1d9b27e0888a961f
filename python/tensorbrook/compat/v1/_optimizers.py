"""TensorFlow 1's optimizers. Each applies one of the engine's `Apply...` ops to each variable."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import tensorbrook as tf
from tensorbrook import _core, _graph
from tensorbrook._tensor import Tensor
from tensorbrook._variable import Variable
from tensorbrook.compat.v1._graph_ops import parts_of, trainable_variables


def _handle(variable: Variable) -> Tensor:
    return variable._native.unwatched_handle


def _without_repeats(gradient: Any) -> tuple[Tensor, Tensor]:
    rows, places = _core.op("Unique", gradient.indices)
    return _core.op("UnsortedSegmentSum", gradient.values, places, tf.size(rows)), rows


class Optimizer:
    """The base of the optimizers. A hyperparameter is a number, a tensor or a callable."""

    _op = ""  # The end of the op's name.
    _has_sparse_form = True

    def __init__(self, use_locking: bool, name: str, **first_slot_values: float) -> None:
        self._name, self._first_slot_values = name, first_slot_values
        self._slots: dict[int, dict[str, Variable]] = {}
        self._before: Sequence[Any] = ()  # The op's operands before and after the gradient.
        self._after: Sequence[Any] = ()
        self._attrs: dict[str, Any] = {}

    def get_name(self) -> str:
        return self._name

    def get_slot_names(self) -> list[str]:
        return sorted(self._first_slot_values)

    def get_slot(self, var: Variable, name: str) -> Variable | None:
        """The state called `name` that it keeps for `var`, if there is such."""
        return self._slots.get(var._native.key, {}).get(name)

    def variables(self) -> list[Variable]:
        """All its state."""
        return [slot for slots in self._slots.values() for slot in slots.values()]

    def compute_gradients(
        self, loss: Any, var_list: Iterable[Any] | None = None, *, grad_loss: Any = None
    ) -> list[tuple[Any, Variable]]:
        """(gradient, variable) for each of `var_list`, by default the trainable variables.

        `loss` is a tensor of a graph, or a callable.
        """
        chosen = None if var_list is None else parts_of(tf.nest.flatten(list(var_list)))
        if callable(loss):
            with tf.GradientTape() as tape:
                tape.watch(chosen or [])
                value = loss()
            variables = list(tape.watched_variables()) if chosen is None else chosen
            return list(zip(tape.gradient(value, variables, grad_loss), variables, strict=True))
        with _graph.in_graph_of(loss):
            if not _core.is_tracing():
                raise RuntimeError("in eager execution, `loss` must be a function")
            variables = trainable_variables() if chosen is None else chosen
            if not variables:
                raise ValueError("No variables to optimize")
            return list(zip(tf.gradients(loss, variables, grad_loss), variables, strict=True))

    def apply_gradients(
        self,
        grads_and_vars: Iterable[tuple[Any, Variable]],
        global_step: Variable | None = None,
        name: str | None = None,
    ) -> Any:
        """An op that updates the variables, applies their constraints and counts the step."""
        pairs = [(gradient, v) for gradient, v in grads_and_vars if gradient is not None]
        if not pairs:
            raise ValueError("No gradients provided for any variable")
        with _graph.in_graph_of([v for _, v in pairs]):
            with tf.init_scope(), tf.control_dependencies(None):
                self._make_state([v for _, v in pairs])
            with tf.name_scope(name or self._name) as scope:
                # No gradient may be computed from a variable that has already been updated.
                with tf.control_dependencies(gradient for gradient, _ in pairs):
                    updates = [self._update(gradient, v) for gradient, v in pairs]
                with tf.control_dependencies(updates):
                    updates += self._finish()
                    if global_step is not None:
                        updates.append(global_step.assign_add(1, read_value=False))
                return tf.group(*updates, name=scope)

    def minimize(
        self,
        loss: Any,
        global_step: Variable | None = None,
        var_list: Iterable[Any] | None = None,
        *,
        name: str | None = None,
        grad_loss: Any = None,
    ) -> Any:
        """`compute_gradients`, then `apply_gradients`."""
        pairs = self.compute_gradients(loss, var_list, grad_loss=grad_loss)
        return self.apply_gradients(pairs, global_step, name)

    def _make_state(self, variables: list[Variable]) -> None:
        for variable in variables:
            slots = self._slots.setdefault(variable._native.key, {})
            for name, first in self._first_slot_values.items():
                if name not in slots:
                    slots[name] = Variable._of(_core.make_slot(variable._native, self._name, first))

    def _finish(self) -> list[Any]:
        return []

    def _update(self, gradient: Any, variable: Variable) -> Any:
        def operands(values: Sequence[Any]) -> list[Tensor]:
            plain = (value() if callable(value) else value for value in values)
            return [tf.cast(_core.convert(x, variable.dtype), variable.dtype) for x in plain]

        is_sparse = isinstance(gradient, tf.IndexedSlices) and self._has_sparse_form
        prefix = "Resource" * variable._native.is_resource + "Sparse" * is_sparse
        done = _core.op(
            f"{prefix}Apply{self._op}",
            *map(_handle, (variable, *self._slots[variable._native.key].values())),
            *operands(self._before),
            *self._with_rest(gradient, is_sparse, operands(self._after)),
            **self._attrs,
        )
        if variable.constraint is None:
            return done
        with tf.control_dependencies([done]):
            return variable.assign(variable.constraint(variable.read_value()), read_value=False)

    @staticmethod
    def _with_rest(gradient: Any, is_sparse: bool, rest: list[Tensor]) -> list[Any]:
        return [
            *(_without_repeats(gradient) if is_sparse else [tf.convert_to_tensor(gradient)]),
            *rest,
        ]


class GradientDescentOptimizer(Optimizer):
    """`w -= learning_rate * g`."""

    _op = "GradientDescent"

    def __init__(
        self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent"
    ) -> None:
        super().__init__(use_locking, name)
        self._before = [learning_rate]

    def _update(self, gradient: Any, variable: Variable) -> Any:
        if not isinstance(gradient, tf.IndexedSlices):
            return super()._update(gradient, variable)
        if variable.constraint is not None:
            return super()._update(tf.convert_to_tensor(gradient), variable)
        rate = self._before[0]() if callable(self._before[0]) else self._before[0]
        step = gradient.values * tf.cast(_core.convert(rate, variable.dtype), variable.dtype)
        return variable._change("sub", step, gradient.indices, None, False)


class MomentumOptimizer(Optimizer):
    """`m = momentum * m + g; w -= learning_rate * m`."""

    _op = "Momentum"

    def __init__(
        self,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(use_locking, name, momentum=0)
        self._before, self._after = [learning_rate], [momentum]
        self._attrs = {"use_nesterov": use_nesterov}


class AdagradOptimizer(Optimizer):
    """Steps of `g / sqrt(a)`, where `a` adds up the squares of `g`."""

    _op = "Adagrad"

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        super().__init__(use_locking, name, accumulator=initial_accumulator_value)
        self._before = [learning_rate]


class RMSPropOptimizer(Optimizer):
    """Steps of `g / sqrt(rms + epsilon)`, where `rms` is a moving average of the square of `g`."""

    def __init__(
        self,
        learning_rate: Any,
        decay: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: Any = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        name: str = "RMSProp",
    ) -> None:
        mean = {"mg": 0} if centered else {}
        super().__init__(use_locking, name, **mean, rms=1, momentum=0)
        self._op = "CenteredRMSProp" if centered else "RMSProp"
        self._before = [learning_rate, decay, momentum, epsilon]


class AdamOptimizer(Optimizer):
    """Steps of `m / (sqrt(v) + epsilon)`, with moving averages of `g` and of its square."""

    _op = "Adam"
    _has_sparse_form = False  # The averages of all rows decay in each step.

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
    ) -> None:
        super().__init__(use_locking, name, m=0, v=0)
        self._options = [learning_rate, beta1, beta2, epsilon]
        self._powers: dict[int, list[Variable]] = {}  # For each graph.

    def variables(self) -> list[Variable]:
        return [*(x for pair in self._powers.values() for x in pair), *super().variables()]

    def _make_state(self, variables: list[Variable]) -> None:
        graph = _core.current_graph_id()
        if graph not in self._powers:
            self._powers[graph] = [
                Variable(beta, trainable=False, name=f"beta{i}_power")
                for i, beta in enumerate(self._options[1:3], 1)
            ]
        self._before = [*self._powers[graph], *self._options]
        super()._make_state(variables)

    def _finish(self) -> list[Any]:
        pairs = zip(self._before[:2], self._options[1:3], strict=True)
        return [power.assign(power * beta, read_value=False) for power, beta in pairs]
