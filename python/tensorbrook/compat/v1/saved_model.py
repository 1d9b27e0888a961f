"""`tf.saved_model`, in which TensorFlow 1's `load` is another function."""

from __future__ import annotations

from typing import Any, NoReturn

from tensorbrook import saved_model
from tensorbrook.compat.v1._arguments import inherit_names

load_v2 = saved_model.load


def load(sess: Any, tags: Any, export_dir: Any, import_scope: str | None = None) -> NoReturn:
    """Always raises: a SavedModel is loaded as an object, not into a session."""
    raise NotImplementedError(
        "Tensorbrook does not load a SavedModel into a Session. Call "
        f"tf.saved_model.load({str(export_dir)!r}, tags={tags!r}), then one of its `signatures`."
    )


inherit_names(__name__, saved_model)
