"""Telling the callbacks of a run how it goes, and showing that as a bar."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

from tensorbrook import _core
from tensorbrook.keras.callbacks import Callback


class CallbackList:
    """Several callbacks as one, with a progress bar if `verbose`."""

    def __init__(
        self,
        callbacks: Iterable[Callback],
        model: Any,
        verbose: Any,
        steps: int | None,
        epochs: int = 1,
    ) -> None:
        self.callbacks = [*callbacks, *([_Progress()] if verbose else [])]
        for callback in self.callbacks:
            callback.set_model(model)
            callback.set_params({"verbose": verbose, "epochs": epochs, "steps": steps})

    def tell(self, event: str, *arguments: Any) -> None:
        for callback in self.callbacks:
            getattr(callback, event)(*arguments)


class _Progress(Callback):
    """The engine's bar, on `sys.stdout`. Off a terminal, or if `verbose` is 2, it is one line."""

    _bar: _core.Progress | None = None
    _is_fitting = False
    _done = 0

    def _start(self, label: str) -> None:
        redraws = self.params["verbose"] != 2 and sys.stdout.isatty()
        self._bar, self._done = _core.Progress(self.params["steps"] or -1, label, redraws), 0

    def _show(self, done: int, logs: dict[str, Any], is_last: bool = False) -> None:
        self._done = done
        # The last step is shown at the end, with the results of validation.
        if self._bar is not None and (is_last or done != self.params["steps"]):
            numbers = [(name, x) for name, x in logs.items() if isinstance(x, float)]
            if text := self._bar.update(done, numbers, is_last):
                print(text, end="", flush=True)

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._is_fitting = True
        self._start(f"Epoch {epoch + 1}/{self.params['epochs']}")

    def on_batch_end(self, batch: int, logs: Any = None) -> None:
        self._show(batch + 1, logs)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._show(self._done, logs, is_last=True)

    def on_test_begin(self, logs: Any = None) -> None:
        if not self._is_fitting:
            self._start("")

    def on_test_batch_end(self, batch: int, logs: Any = None) -> None:
        if not self._is_fitting:
            self._show(batch + 1, logs)

    def on_test_end(self, logs: Any = None) -> None:
        if not self._is_fitting:
            self._show(self._done, logs, is_last=True)

    on_predict_begin, on_predict_batch_end, on_predict_end = (
        on_test_begin,
        on_test_batch_end,
        on_test_end,
    )
