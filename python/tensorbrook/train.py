"""Checkpoints in TensorFlow's format. A save is atomic, and a failed restore changes nothing."""

from __future__ import annotations

import os
import re
from typing import Any

from tensorbrook import _core, dtypes
from tensorbrook._graph import as_value_errors
from tensorbrook._missing import explain_missing_names
from tensorbrook._trackable import Mirror, Trackable, items_of
from tensorbrook._variable import Variable
from tensorbrook.errors import InvalidArgumentError, NotFoundError

__all__ = [
    "Checkpoint",
    "CheckpointManager",
    "CheckpointReader",
    "RestoreStatus",
    "latest_checkpoint",
    "list_variables",
    "load_checkpoint",
    "load_variable",
]

Path = str | os.PathLike[str]


class RestoreStatus:
    """What a restore has matched so far. Each method returns the status."""

    def __init__(self, native: _core.RestoreStatus | None, mirror: Mirror, root: object) -> None:
        self._native, self._mirror, self._root = native, mirror, root

    def _current(self) -> _core.RestoreStatus:
        if self._native is None:
            raise AssertionError("No checkpoint specified (save_path=None); nothing is restored")
        self._mirror.refresh()
        return self._native

    def assert_existing_objects_matched(self) -> RestoreStatus:
        """Raises AssertionError if the checkpoint has no value for one of the variables."""
        if paths := self._current().unrestored():
            raise AssertionError(f"the checkpoint has no values for the variables at {paths}")
        return self

    def assert_consumed(self) -> RestoreStatus:
        """The same, and also if one of its values has gone to no variable."""
        self.assert_existing_objects_matched()
        if keys := self._current().unused():
            raise AssertionError(f"Unresolved values in the checkpoint: {keys}")
        return self

    def assert_nontrivial_match(self) -> RestoreStatus:
        """Raises AssertionError if there are variables, and none of them has got a value."""
        paths = self._current().unrestored()
        if paths and len(paths) == self._mirror.module_of(self._root).count_variables():
            raise AssertionError(f"Nothing in the checkpoint matches the variables at {paths}")
        return self

    def expect_partial(self) -> RestoreStatus:
        """Does nothing, since unused values cause no warning."""
        return self


def write_variables(root: Trackable, prefix: Path, keep: int | None = None) -> str:
    """With `keep`, also makes it the latest of its folder. Of MPI ranks, only the first writes."""
    with _core.eager_scope():
        module = Mirror().module_of(root)
        if not _core.distribute.is_saved_elsewhere(module):
            _core.save_variables(os.fspath(prefix), module)
            if keep is not None:
                _core.record_checkpoint(os.fspath(prefix), keep)
    return os.fspath(prefix)


def read_variables(root: Trackable, path: Path | None) -> RestoreStatus:
    mirror = Mirror()
    if path is None:
        return RestoreStatus(None, mirror, root)
    with _core.eager_scope(), as_value_errors(InvalidArgumentError):
        native = _core.restore_variables(os.fspath(path), mirror.module_of(root))
    mirror.watch(native)
    return RestoreStatus(native, mirror, root)


class Checkpoint(Trackable):
    """Saves the variables of some objects, each under the path of attributes that leads to it.

    The keywords become its attributes; those of `root` count as its own.
    """

    def __init__(self, root: Any = None, **kwargs: Any) -> None:
        for name, value in {**kwargs, **({} if root is None else {"root": root})}.items():
            is_leaf = isinstance(value, (Variable, Trackable)) or hasattr(value, "_as_module")
            if not is_leaf and items_of(value) is None:
                raise ValueError(
                    f"`{name}` must be a trackable object, such as a variable, a module, an "
                    f"optimizer or a container of these, not {value!r}"
                )
            setattr(self, name, value)

    def _members(self) -> dict[str, Any]:
        own = dict(vars(self))
        root = own.get("root")
        if isinstance(root, Trackable):
            return root._members() | {k: v for k, v in own.items() if k != "root"}
        return own

    @property
    def save_counter(self) -> Variable:
        """How many numbered checkpoints have been saved."""
        if "save_counter" not in vars(self):
            with _core.eager_scope():
                counter = Variable(0, trainable=False, name="save_counter", dtype=dtypes.int64)
            vars(self)["save_counter"] = counter
        found: Variable = vars(self)["save_counter"]
        return found

    def write(self, file_prefix: Path) -> str:
        """Writes a checkpoint with just that prefix, which it returns."""
        return write_variables(self, file_prefix)

    def save(self, file_prefix: Path) -> str:
        """Writes "file_prefix-N", makes it the latest of its folder, and returns that prefix."""
        return self._save(os.fspath(file_prefix), None, 0)

    def _save(self, prefix: str, number: Any, keep: int) -> str:
        with _core.eager_scope():
            count = int(self.save_counter.assign_add(1))
            try:
                path = f"{prefix}-{count if number is None else int(number)}"
                return write_variables(self, path, keep)
            except BaseException:
                self.save_counter.assign_sub(1)
                raise

    def read(self, save_path: Path | None) -> RestoreStatus:
        """Assigns the saved values. A variable that is attached later is restored then."""
        return read_variables(self, save_path)

    def restore(self, save_path: Path | None) -> RestoreStatus:
        """As `read`; the count of saves goes on from that checkpoint's."""
        _ = self.save_counter
        return self.read(save_path)


class CheckpointManager:
    """Saves numbered checkpoints in a folder, and keeps the last `max_to_keep`, or all if None."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: Path,
        max_to_keep: int | None,
        *,
        checkpoint_name: str = "ckpt",
    ) -> None:
        if max_to_keep is not None and max_to_keep <= 0:
            raise ValueError(f"max_to_keep must be positive or None, not {max_to_keep}")
        self.checkpoint, self.directory = checkpoint, os.fspath(directory)
        self._keep, self._prefix = max_to_keep or 0, os.path.join(self.directory, checkpoint_name)

    @property
    def latest_checkpoint(self) -> str | None:
        """The last of `checkpoints`; with none, the folder's latest."""
        kept = self.checkpoints
        return kept[-1] if kept else latest_checkpoint(self.directory)

    @property
    def checkpoints(self) -> list[str]:
        """The prefixes of those that are kept under its name, oldest first."""
        if latest_checkpoint(self.directory) is None:
            return []
        with open(os.path.join(self.directory, "checkpoint"), encoding="utf-8") as state:
            names = re.findall(r'^all_model_checkpoint_paths: "(.*)"', state.read(), re.MULTILINE)
        plain = (
            name.encode().decode("unicode_escape").encode("latin-1").decode() for name in names
        )
        paths = (os.path.join(self.directory, name) for name in plain)
        return [path for path in paths if path.rpartition("-")[0] == self._prefix]

    def save(self, checkpoint_number: Any = None) -> str:
        """Returns the new prefix. By default the number is the checkpoint's `save_counter`."""
        return self.checkpoint._save(self._prefix, checkpoint_number, self._keep)

    def restore_or_initialize(self) -> str | None:
        """Restores the latest checkpoint, if there is one, and returns its prefix."""
        path = self.latest_checkpoint
        self.checkpoint.restore(path)
        return path


def latest_checkpoint(checkpoint_dir: Path) -> str | None:
    """The prefix of the checkpoint that was last saved in the folder; None if there is none."""
    return _core.latest_checkpoint(os.fspath(checkpoint_dir)) or None


class CheckpointReader:
    """The tensors of a checkpoint, by their keys."""

    def __init__(self, path: Path) -> None:
        with _core.eager_scope():
            self._tensors = _core.load_checkpoint(os.fspath(path))

    def has_tensor(self, key: str) -> bool:
        return key in self._tensors

    def get_tensor(self, key: str) -> Any:
        """A NumPy array. Raises NotFoundError if there is no such key."""
        if key not in self._tensors:
            raise NotFoundError(None, None, f"Key {key} not found in checkpoint")
        return self._tensors[key].numpy()

    def get_variable_to_shape_map(self) -> dict[str, list[int]]:
        return {key: tensor.shape.as_list() for key, tensor in self._tensors.items()}

    def get_variable_to_dtype_map(self) -> dict[str, dtypes.DType]:
        return {key: tensor.dtype for key, tensor in self._tensors.items()}


def load_checkpoint(ckpt_dir_or_file: Path) -> CheckpointReader:
    """Reads the checkpoint with that prefix, or the latest one of that folder."""
    return CheckpointReader(ckpt_dir_or_file)


def list_variables(ckpt_dir_or_file: Path) -> list[tuple[str, list[int]]]:
    """(key, shape) for each of its tensors."""
    return sorted(load_checkpoint(ckpt_dir_or_file).get_variable_to_shape_map().items())


def load_variable(ckpt_dir_or_file: Path, name: str) -> Any:
    """One of its tensors, as a NumPy array."""
    return load_checkpoint(ckpt_dir_or_file).get_tensor(name.removesuffix(":0"))


explain_missing_names(__name__)
