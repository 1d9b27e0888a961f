"""Files, and the images in them."""

from __future__ import annotations

from typing import Any

from tensorbrook import _core
from tensorbrook._elementwise import unary
from tensorbrook._missing import explain_missing_names
from tensorbrook.image import decode_image as decode_image
from tensorbrook.image import decode_jpeg as decode_jpeg
from tensorbrook.image import decode_png as decode_png
from tensorbrook.image import encode_jpeg as encode_jpeg
from tensorbrook.image import encode_png as encode_png

read_file = unary("ReadFile", "The bytes of a file, as a string scalar.", "filename", False)


def write_file(filename: Any, contents: Any, name: str | None = None) -> Any:
    """Writes a string scalar to a file."""
    return _core.op("WriteFile", filename, contents)


explain_missing_names(__name__)
