"""`tf.image`, with TensorFlow 1's way of resizing."""

from __future__ import annotations

from typing import Any

import tensorbrook as tf
from tensorbrook import _core, image
from tensorbrook._api import api
from tensorbrook._elementwise import op
from tensorbrook._missing import refuse
from tensorbrook._tensor import Tensor
from tensorbrook.compat.v1._arguments import inherit_names

_OPS = ("ResizeBilinear", "ResizeNearestNeighbor", "ResizeBicubic", "ResizeArea")


class ResizeMethod:
    """The methods of `resize`."""

    BILINEAR, NEAREST_NEIGHBOR, BICUBIC, AREA = range(4)


@api("resize")
def resize(
    images: Any,
    size: Any,
    method: int = ResizeMethod.BILINEAR,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: str | None = None,
) -> Tensor:
    """Samples at the pixels' corners, where `tf.image.resize` samples at their centers."""
    refuse("tf.compat.v1.image.resize", preserve_aspect_ratio=preserve_aspect_ratio)
    if method not in range(len(_OPS)):
        raise ValueError(f"method must be one of ResizeMethod, but is {method!r}")
    x = _core.convert(images)
    batch = x[None] if x.ndim == 3 else x
    resized = op(_OPS[method], batch, tf.cast(size, tf.int32), align_corners=align_corners)
    return resized[0] if x.ndim == 3 else resized


resize_images = resize

inherit_names(__name__, image)
