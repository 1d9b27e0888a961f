"""TensorFlow's graph engine without TensorFlow: `import tensorbrook as tf`.

docs/python.md lists what is here, and how it differs from TensorFlow.
"""

# ruff: noqa: F401
# mypy: implicit-reexport
import importlib as _importlib
import threading as _threading
import typing as _typing

from tensorbrook import (
    _core,
    _legacy_tensor_array,
    _missing,
    _ragged_ops,
    _slicing,
    autograph,
    bitwise,
    compat,
    config,
    data,
    debugging,
    distribute,
    dtypes,
    errors,
    experimental,
    image,
    initializers,
    io,
    linalg,
    math,
    nest,
    nn,
    ragged,
    random,
    raw_ops,
    saved_model,
    signal,
    sparse,
    strings,
    summary,
    train,
)
from tensorbrook._array import (
    argsort,
    bitcast,
    boolean_mask,
    broadcast_to,
    concat,
    dynamic_partition,
    dynamic_stitch,
    expand_dims,
    gather,
    gather_nd,
    identity,
    pad,
    repeat,
    reshape,
    reverse,
    reverse_sequence,
    roll,
    scatter_nd,
    searchsorted,
    slice,
    sort,
    split,
    squeeze,
    stack,
    stop_gradient,
    strided_slice,
    tensor_scatter_nd_add,
    tensor_scatter_nd_max,
    tensor_scatter_nd_min,
    tensor_scatter_nd_sub,
    tensor_scatter_nd_update,
    tile,
    transpose,
    unique,
    unique_with_counts,
    unstack,
    where,
)
from tensorbrook._clipping import clip_by_global_norm, clip_by_norm, clip_by_value
from tensorbrook._control_flow import (
    case,
    cond,
    foldl,
    foldr,
    map_fn,
    scan,
    switch_case,
    vectorized_map,
    while_loop,
)
from tensorbrook._convert import (
    constant,
    convert_to_tensor,
    get_static_value,
    is_tensor,
    register_tensor_conversion_function,
)
from tensorbrook._creation import (
    broadcast_dynamic_shape,
    ensure_shape,
    eye,
    fill,
    linspace,
    meshgrid,
    one_hot,
    ones,
    ones_like,
    range,
    rank,
    sequence_mask,
    shape,
    shape_n,
    size,
    zeros,
    zeros_like,
)
from tensorbrook._function import function
from tensorbrook._gradients import GradientTape, UnconnectedGradients, custom_gradient, gradients
from tensorbrook._graph import Graph
from tensorbrook._graph_def import import_graph_def
from tensorbrook._indexed_slices import IndexedSlices, IndexedSlicesSpec
from tensorbrook._module import Module
from tensorbrook._operation import Operation
from tensorbrook._optional import OptionalSpec
from tensorbrook._products import einsum, matmul, tensordot
from tensorbrook._py_function import numpy_function, print, py_function
from tensorbrook._ragged import RaggedTensor, RaggedTensorSpec
from tensorbrook._scopes import (
    control_dependencies,
    device,
    executing_eagerly,
    get_current_name_scope,
    group,
    init_scope,
    inside_function,
    name_scope,
    no_op,
)
from tensorbrook._shape import TensorShape
from tensorbrook._tensor import Tensor
from tensorbrook._tensor_array import TensorArray, TensorArraySpec
from tensorbrook._type_spec import TensorSpec, TypeSpec, type_spec_from_value
from tensorbrook._variable import Variable, VariableAggregation, VariableSynchronization
from tensorbrook._variable_scope import AUTO_REUSE, get_variable, get_variable_scope, variable_scope
from tensorbrook.debugging import Assert, assert_equal, assert_greater, assert_less, assert_rank
from tensorbrook.dtypes import (
    DType,
    as_dtype,
    bfloat16,
    bool,
    complex64,
    complex128,
    double,
    float16,
    float32,
    float64,
    half,
    int8,
    int16,
    int32,
    int64,
    resource,
    string,
    uint8,
    uint16,
    uint32,
    uint64,
    variant,
)
from tensorbrook.initializers import Constant as constant_initializer
from tensorbrook.initializers import Ones as ones_initializer
from tensorbrook.initializers import RandomNormal as random_normal_initializer
from tensorbrook.initializers import RandomUniform as random_uniform_initializer
from tensorbrook.initializers import Zeros as zeros_initializer
from tensorbrook.linalg import norm
from tensorbrook.math import (
    abs,
    acos,
    acosh,
    add,
    add_n,
    argmax,
    argmin,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    cast,
    complex,
    cos,
    cosh,
    cumsum,
    divide,
    equal,
    exp,
    floor,
    greater,
    greater_equal,
    less,
    less_equal,
    logical_and,
    logical_not,
    logical_or,
    maximum,
    minimum,
    multiply,
    negative,
    not_equal,
    pow,
    realdiv,
    reduce_all,
    reduce_any,
    reduce_logsumexp,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
    round,
    saturate_cast,
    scalar_mul,
    sigmoid,
    sign,
    sin,
    sinh,
    sqrt,
    square,
    subtract,
    tan,
    tanh,
    truediv,
    truncatediv,
    truncatemod,
)
from tensorbrook.sparse import SparseTensor, SparseTensorSpec
from tensorbrook.strings import as_string

__version__: str = _core.version
newaxis = None
_FROM_KERAS = ("keras", "losses", "metrics", "optimizers")

if _typing.TYPE_CHECKING:
    from tensorbrook import keras
    from tensorbrook.keras import losses, metrics, optimizers
else:

    def __getattr__(name: str) -> object:
        """Keras is imported on first use."""
        if name not in _FROM_KERAS:
            _missing.missing(__name__)(name)
        keras = _importlib.import_module(__name__ + ".keras")
        return keras if name == "keras" else getattr(keras, name)


if _threading.current_thread() is _threading.main_thread():
    _core.handle_signals_in_runs()
