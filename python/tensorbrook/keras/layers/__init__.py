"""Layers, with the formulas, defaults and weight layouts of Keras 2."""

# ruff: noqa: F401
# mypy: implicit-reexport
from tensorbrook._missing import explain_missing_names
from tensorbrook.keras._layer import Layer
from tensorbrook.keras.layers._einsum_dense import EinsumDense
from tensorbrook.keras.layers._engine import (
    GRU,
    LSTM,
    BatchNormalization,
    Conv2D,
    Dense,
    Dropout,
    Embedding,
    LayerNormalization,
    MultiHeadAttention,
)
from tensorbrook.keras.layers._plain import (
    Activation,
    Add,
    Average,
    AveragePooling2D,
    Concatenate,
    Flatten,
    GlobalAveragePooling1D,
    GlobalAveragePooling2D,
    GlobalMaxPooling1D,
    GlobalMaxPooling2D,
    Input,
    InputLayer,
    Lambda,
    LeakyReLU,
    Maximum,
    MaxPooling2D,
    Multiply,
    ReLU,
    Rescaling,
    Reshape,
    Softmax,
    Subtract,
    add,
    concatenate,
)

MaxPool2D, AvgPool2D = MaxPooling2D, AveragePooling2D

explain_missing_names(__name__)
