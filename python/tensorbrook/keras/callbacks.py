"""What `fit`, `evaluate` and `predict` tell of their progress."""

from __future__ import annotations

import inspect
import math
import os
from collections.abc import Callable
from typing import Any

from tensorbrook import summary
from tensorbrook._missing import explain_missing_names


class Callback:
    """Override the methods of interest. `model` and `params` are set before the first is called."""

    model: Any = None
    params: dict[str, Any]

    def set_model(self, model: Any) -> None:
        self.model = model

    def set_params(self, params: dict[str, Any]) -> None:
        self.params = params

    def _on_run(self, logs: Any = None) -> None:
        """Does nothing."""

    def _on_epoch(self, epoch: int, logs: Any = None) -> None:
        """Does nothing."""

    def _on_batch(self, batch: int, logs: Any = None) -> None:
        """Does nothing."""

    on_train_begin = on_test_begin = on_predict_begin = _on_run
    on_train_end = on_test_end = on_predict_end = _on_run
    on_epoch_begin = on_epoch_end = _on_epoch
    on_batch_begin = on_test_batch_begin = on_predict_batch_begin = _on_batch
    on_batch_end = on_test_batch_end = on_predict_batch_end = _on_batch

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self.on_batch_begin(batch, logs)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.on_batch_end(batch, logs)


class History(Callback):
    """What `fit` returns: `history` has a list for each of the logs, and `epoch` the numbers."""

    def __init__(self) -> None:
        self.epoch: list[int] = []
        self.history: dict[str, list[Any]] = {}

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.epoch.append(epoch)
        for name, value in logs.items():
            self.history.setdefault(name, []).append(value)


class LambdaCallback(Callback):
    """A callback from functions, such as `on_epoch_end=lambda epoch, logs: ...`."""

    def __init__(self, **events: Callable[..., Any] | None) -> None:
        vars(self).update({name: function for name, function in events.items() if function})


class LearningRateScheduler(Callback):
    """Sets the rate to `schedule(epoch, rate)`, or `schedule(epoch)`, before each epoch."""

    def __init__(self, schedule: Callable[..., float], verbose: int = 0) -> None:
        self.schedule = schedule

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        count = len(inspect.signature(self.schedule).parameters)
        arguments = (epoch, float(self.model.optimizer.learning_rate))[:count]
        self.model.optimizer.learning_rate = self.schedule(*arguments)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        logs["lr"] = float(self.model.optimizer.learning_rate)


class _Monitor(Callback):
    """Follows one of the logs. With the mode "auto", only an accuracy is to rise."""

    def __init__(self, monitor: str, mode: str, min_delta: float = 0.0) -> None:
        if mode not in ("auto", "min", "max"):
            raise ValueError(f"`mode` must be 'auto', 'min' or 'max', not {mode!r}")
        rises = mode == "max" or (mode == "auto" and monitor.endswith(("acc", "accuracy", "auc")))
        self.monitor, self.min_delta, self._sign = monitor, abs(min_delta), -1 if rises else 1
        self.best = self._sign * math.inf

    def _has_improved(self, logs: dict[str, Any]) -> bool:
        if self.monitor not in logs:
            raise ValueError(f"cannot monitor '{self.monitor}'; the logs have {list(logs)}")
        is_better: bool = self._sign * (self.best - logs[self.monitor]) > self.min_delta
        if is_better:
            self.best = logs[self.monitor]
        return is_better


class EarlyStopping(_Monitor):
    """Ends training once `monitor` has not improved by over `min_delta` for `patience` epochs."""

    def __init__(
        self,
        monitor: str = "val_loss",
        min_delta: float = 0,
        patience: int = 0,
        verbose: int = 0,
        mode: str = "auto",
        *,
        restore_best_weights: bool = False,
    ) -> None:
        super().__init__(monitor, mode, min_delta)
        self.patience, self.restore_best_weights = patience, restore_best_weights
        self.on_train_begin()

    def on_train_begin(self, logs: Any = None) -> None:
        self.best, self.wait, self.stopped_epoch = self._sign * math.inf, 0, 0
        self.best_weights: list[Any] | None = None

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self._has_improved(logs):
            self.wait = 0
            self.best_weights = self.model.get_weights() if self.restore_best_weights else None
            return
        self.wait += 1
        if self.wait >= self.patience:
            self.model.stop_training, self.stopped_epoch = True, epoch
            if self.best_weights is not None:
                self.model.set_weights(self.best_weights)


class ModelCheckpoint(_Monitor):
    """Saves the model after each epoch. `filepath` may have fields, such as "{epoch}"."""

    def __init__(
        self,
        filepath: str | os.PathLike[str],
        monitor: str = "val_loss",
        verbose: int = 0,
        save_best_only: bool = False,
        save_weights_only: bool = False,
        mode: str = "auto",
    ) -> None:
        super().__init__(monitor, mode)
        self.filepath = os.fspath(filepath)
        self.save_best_only, self.save_weights_only = save_best_only, save_weights_only

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if not self.save_best_only or self._has_improved(logs):
            save = self.model.save_weights if self.save_weights_only else self.model.save
            save(self.filepath.format(epoch=epoch + 1, **logs))


class TensorBoard(Callback):
    """Writes each epoch's logs to the folders "train" and "validation" in `log_dir`."""

    def __init__(self, log_dir: str | os.PathLike[str] = "logs") -> None:
        self.log_dir = log_dir
        self._writers: dict[str, summary.SummaryWriter] = {}

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        for name, value in logs.items():
            run = "validation" if name.startswith("val_") else "train"
            if run not in self._writers:
                self._writers[run] = summary.SummaryWriter(os.path.join(self.log_dir, run))
            with self._writers[run].as_default(epoch):
                summary.scalar("epoch_" + name.removeprefix("val_"), value)


explain_missing_names(__name__)
