"""TensorFlow 1's way of working: graphs, sessions and variable scopes.

A name that is not listed here is the one of the top level, so `import tensorbrook.compat.v1 as tf`
serves a whole program.
"""

# ruff: noqa: F401
# mypy: implicit-reexport
import functools
from typing import Any

import tensorbrook as tf
from tensorbrook import _legacy_tensor_array
from tensorbrook._graph import (
    GraphKeys,
    disable_eager_execution,
    enable_eager_execution,
    get_default_graph,
    reset_default_graph,
)
from tensorbrook._graph_def import GraphDef
from tensorbrook._missing import missing
from tensorbrook._variable_scope import (
    AUTO_REUSE,
    VariableScope,
    get_local_variable,
    get_variable,
    get_variable_scope,
    no_regularizer,
    variable_scope,
)
from tensorbrook.compat.v1 import data, image, initializers, losses, math, nn, saved_model, train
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
from tensorbrook.compat.v1._older_ops import (
    boolean_mask,
    cond,
    convert_to_tensor,
    expand_dims,
    gather,
    gather_nd,
    gradients,
    pad,
    shape,
    size,
    squeeze,
    transpose,
    where,
    while_loop,
)
from tensorbrook.compat.v1._partitioners import (
    fixed_size_partitioner,
    min_max_variable_partitioner,
    variable_axis_size_partitioner,
)
from tensorbrook.compat.v1._session import (
    ConfigProto,
    InteractiveSession,
    RunOptions,
    Session,
    SparseTensorValue,
    get_default_session,
)
from tensorbrook.compat.v1._template import make_template
from tensorbrook.compat.v1.initializers import random_normal as random_normal_initializer
from tensorbrook.compat.v1.initializers import random_uniform as random_uniform_initializer
from tensorbrook.compat.v1.initializers import truncated_normal as truncated_normal_initializer
from tensorbrook.compat.v1.math import (
    argmax,
    argmin,
    reduce_all,
    reduce_any,
    reduce_logsumexp,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
)
from tensorbrook.initializers import GlorotNormal as glorot_normal_initializer
from tensorbrook.initializers import GlorotUniform as glorot_uniform_initializer
from tensorbrook.initializers import Orthogonal as orthogonal_initializer
from tensorbrook.initializers import VarianceScaling as variance_scaling_initializer

disable_v2_behavior = disable_eager_execution
all_variables, initialize_all_variables = global_variables, global_variables_initializer


def disable_control_flow_v2() -> None:
    """Has `tf.TensorArray` make the TensorArrayV3 ops in a graph. Loops keep their one form."""
    _legacy_tensor_array.is_control_flow_v2 = False


def control_flow_v2_enabled() -> bool:
    """True until `disable_control_flow_v2`."""
    return _legacy_tensor_array.is_control_flow_v2


def enable_control_flow_v2() -> None:
    """Undoes `disable_control_flow_v2`."""
    _legacy_tensor_array.is_control_flow_v2 = True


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
    "where_v2": "where",
}
# TensorFlow 1 means something else by these.
_UNRELATED = ("metrics", "summary")


def __getattr__(name: str) -> Any:
    try:
        if not name.startswith("_") and name not in _UNRELATED:
            return functools.reduce(getattr, _MOVED.get(name, name).split("."), tf)
    except AttributeError:
        pass
    missing(__name__)(name)
