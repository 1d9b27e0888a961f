"""Python's `if`, `while` and `for` on tensors.

While a `tf.function` is traced, it and the functions that it calls are recompiled from their source
so that each such statement calls `_statements`, which runs it as Python would unless its condition
is a symbolic tensor.
"""

from tensorbrook._missing import explain_missing_names
from tensorbrook.autograph import experimental

__all__ = ["experimental"]

explain_missing_names(__name__)
