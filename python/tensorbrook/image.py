"""Decoding, resizing and cropping images. An image is [height, width, channels]."""

from __future__ import annotations

from typing import Any

import tensorbrook as tf
from tensorbrook import _core
from tensorbrook._api import api
from tensorbrook._elementwise import compound, op, unary
from tensorbrook._missing import explain_missing_names, refuse
from tensorbrook._tensor import Tensor

_METHODS = ("bilinear", "nearest", "bicubic", "area")  # In the order of the engine's.

rgb_to_hsv = unary("RGBToHSV", "Hue, saturation and value, each in [0, 1].", "images", False)
hsv_to_rgb = unary("HSVToRGB", "Undoes `rgb_to_hsv`.", "images", False)
encode_png = unary("EncodePng", "The bytes of a PNG file.", "image", False)
encode_jpeg = unary("EncodeJpeg", "The bytes of a JPEG file.", "image", False)


@api("decode_image")
def decode_image(contents: Any, channels: int | None = None, *, name: str | None = None) -> Tensor:
    """The uint8 image in the bytes of a PNG or JPEG file."""
    return op("DecodePng", contents, channels=channels)


decode_png = decode_jpeg = decode_image


@api("resize")
def resize(
    images: Any,
    size: Any,
    method: str = "bilinear",
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: str | None = None,
) -> Tensor:
    """Resizes one image or a batch to `size`, [height, width]. Only "nearest" keeps the dtype."""
    refuse("tf.image.resize", preserve_aspect_ratio=preserve_aspect_ratio, antialias=antialias)
    if method not in _METHODS:
        raise ValueError(f"method must be one of {_METHODS}, but is {method!r}")
    return compound("image::resize", images, tf.cast(size, tf.int32), _METHODS.index(method))


@api("CropAndResize")
def crop_and_resize(
    image: Any,
    boxes: Any,
    box_indices: Any,
    crop_size: Any,
    method: str = "bilinear",
    extrapolation_value: float = 0.0,
    name: str | None = None,
) -> Tensor:
    """Samples each box, (y1, x1, y2, x2) in [0, 1], from the image that `box_indices` names."""
    return op(
        "CropAndResize",
        image,
        boxes,
        box_indices,
        crop_size,
        method=method,
        extrapolation_value=extrapolation_value,
    )


@api("non_max_suppression")
def non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = float("-inf"),
    name: str | None = None,
) -> Tensor:
    """The indices of the best boxes, without those that overlap a better one too much."""
    return op("NonMaxSuppressionV3", boxes, scores, max_output_size, iou_threshold, score_threshold)


@api("flip_left_right")
def flip_left_right(image: Any) -> Tensor:
    """Mirrors one image or a batch."""
    return _core.convert(image)[..., ::-1, :]


@api("flip_up_down")
def flip_up_down(image: Any) -> Tensor:
    """Turns one image or a batch upside down."""
    return _core.convert(image)[..., ::-1, :, :]


explain_missing_names(__name__)
