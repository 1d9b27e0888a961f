"""Models, and reading saved ones."""

from tensorbrook._missing import explain_missing_names
from tensorbrook.keras._functional import Sequential
from tensorbrook.keras._model import Model
from tensorbrook.keras._saving import load_model, save_model

__all__ = ["Model", "Sequential", "load_model", "save_model"]

explain_missing_names(__name__)
