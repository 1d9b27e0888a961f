"""TensorFlow 1's way of working: graphs, sessions and variable scopes.

A name that is not listed here is the one of the top level, so `import tensorbrook.compat.v1 as tf`
serves a whole program.
"""

from __future__ import annotations

import functools
from typing import Any

import tensorbrook as tf
from tensorbrook import _legacy_tensor_array
from tensorbrook._graph import (
    GraphDef,
    GraphKeys,
    disable_eager_execution,
    enable_eager_execution,
    get_default_graph,
    reset_default_graph,
)
from tensorbrook._missing import missing
from tensorbrook._variable_scope import (
    AUTO_REUSE,
    VariableScope,
    fixed_size_partitioner,
    get_variable,
    get_variable_scope,
    make_template,
    no_regularizer,
    variable_axis_size_partitioner,
    variable_scope,
)
from tensorbrook.compat.v1 import data, losses, train
from tensorbrook.compat.v1._graph_ops import (
    Variable,
    add_to_collection,
    add_to_collections,
    assign,
    assign_add,
    assign_sub,
    get_collection,
    get_collection_ref,
    global_variables,
    global_variables_initializer,
    is_variable_initialized,
    local_variables,
    local_variables_initializer,
    name_scope,
    placeholder,
    placeholder_with_default,
    report_uninitialized_variables,
    scatter_add,
    scatter_update,
    sparse_placeholder,
    trainable_variables,
    variables_initializer,
)
from tensorbrook.compat.v1._session import (
    ConfigProto,
    InteractiveSession,
    RunOptions,
    Session,
    SparseTensorValue,
    get_default_session,
)
from tensorbrook.initializers import GlorotNormal as glorot_normal_initializer
from tensorbrook.initializers import GlorotUniform as glorot_uniform_initializer
from tensorbrook.initializers import Orthogonal as orthogonal_initializer
from tensorbrook.initializers import VarianceScaling as variance_scaling_initializer

__all__ = [
    "AUTO_REUSE",
    "ConfigProto",
    "GraphDef",
    "GraphKeys",
    "InteractiveSession",
    "RunOptions",
    "Session",
    "SparseTensorValue",
    "Variable",
    "VariableScope",
    "add_to_collection",
    "add_to_collections",
    "assign",
    "assign_add",
    "assign_sub",
    "data",
    "disable_control_flow_v2",
    "disable_eager_execution",
    "disable_v2_behavior",
    "enable_control_flow_v2",
    "enable_eager_execution",
    "fixed_size_partitioner",
    "get_collection",
    "get_collection_ref",
    "get_default_graph",
    "get_default_session",
    "get_variable",
    "get_variable_scope",
    "global_variables",
    "global_variables_initializer",
    "glorot_normal_initializer",
    "glorot_uniform_initializer",
    "is_variable_initialized",
    "local_variables",
    "local_variables_initializer",
    "losses",
    "make_template",
    "name_scope",
    "no_regularizer",
    "orthogonal_initializer",
    "placeholder",
    "placeholder_with_default",
    "random_normal_initializer",
    "random_uniform_initializer",
    "report_uninitialized_variables",
    "reset_default_graph",
    "scatter_add",
    "scatter_update",
    "sparse_placeholder",
    "train",
    "trainable_variables",
    "truncated_normal_initializer",
    "variable_axis_size_partitioner",
    "variable_scope",
    "variables_initializer",
    "variance_scaling_initializer",
]

disable_v2_behavior = disable_eager_execution


def disable_control_flow_v2() -> None:
    """Has `tf.TensorArray` make the TensorArrayV3 ops in a graph. Loops keep their one form."""
    _legacy_tensor_array.is_control_flow_v2 = False


def enable_control_flow_v2() -> None:
    """Undoes `disable_control_flow_v2`."""
    _legacy_tensor_array.is_control_flow_v2 = True


def random_normal_initializer(mean: float = 0.0, stddev: float = 1.0, seed: Any = None) -> Any:
    """`tf.initializers.RandomNormal`, with TensorFlow 1's defaults."""
    return tf.initializers.RandomNormal(mean, stddev, seed)


def truncated_normal_initializer(mean: float = 0.0, stddev: float = 1.0, seed: Any = None) -> Any:
    """`tf.initializers.TruncatedNormal`, with TensorFlow 1's defaults."""
    return tf.initializers.TruncatedNormal(mean, stddev, seed)


def random_uniform_initializer(minval: float = 0.0, maxval: float = 1.0, seed: Any = None) -> Any:
    """`tf.initializers.RandomUniform`, with TensorFlow 1's defaults."""
    return tf.initializers.RandomUniform(minval, maxval, seed)


# The names that TensorFlow 2 moved.
_MOVED = {
    "ceil": "math.ceil",
    "log": "math.log",
    "matrix_determinant": "linalg.det",
    "matrix_inverse": "linalg.inv",
    "mod": "math.floormod",
    "random_normal": "random.normal",
    "random_shuffle": "random.shuffle",
    "random_uniform": "random.uniform",
    "rsqrt": "math.rsqrt",
    "set_random_seed": "random.set_seed",
    "sparse_tensor_to_dense": "sparse.to_dense",
    "squared_difference": "math.squared_difference",
    "trace": "linalg.trace",
    "truncated_normal": "random.truncated_normal",
}


def __getattr__(name: str) -> Any:
    try:
        if not name.startswith("_"):
            return functools.reduce(getattr, _MOVED.get(name, name).split("."), tf)
    except AttributeError:
        pass
    missing(__name__)(name)
