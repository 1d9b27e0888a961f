"""Fourier transforms of any length, on the last axis or the last two."""

from __future__ import annotations

from typing import Any

from tensorbrook import _core, dtypes
from tensorbrook._api import api
from tensorbrook._elementwise import compound, unary
from tensorbrook._missing import explain_missing_names, refuse
from tensorbrook._tensor import Tensor

fft = unary("FFT", "The discrete Fourier transform.", "input", False)
ifft = unary("IFFT", "The inverse of `fft`.", "input", False)
fft2d = unary("FFT2D", "`fft` over two axes.", "input", False)
ifft2d = unary("IFFT2D", "The inverse of `fft2d`.", "input", False)


def _last_size(x: Tensor) -> int:
    if x.shape[-1] is None:
        raise ValueError("fft_length must be given when the size of the last axis is not known")
    return int(x.shape[-1])


@api("rfft")
def rfft(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
    """The lower half of the `fft` of a real signal, which is cut or padded to `[fft_length]`."""
    x = _core.convert(input_tensor)
    return compound("rfft", x, _last_size(x) if fft_length is None else int(fft_length[0]))


@api("irfft")
def irfft(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
    """The inverse of `rfft`."""
    x = _core.convert(input_tensor)
    return compound(
        "irfft", x, 2 * (_last_size(x) - 1) if fft_length is None else int(fft_length[0])
    )


@api("hann_window")
def hann_window(
    window_length: int, periodic: bool = True, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """The periodic Hann window."""
    refuse("tf.signal.hann_window", **{"periodic=False": not periodic})
    return compound("hann_window", int(window_length), dtypes.as_dtype(dtype).as_datatype_enum)


@api("stft")
def stft(
    signals: Any,
    frame_length: int,
    frame_step: int,
    fft_length: int | None = None,
    *,
    name: str | None = None,
) -> Tensor:
    """The short-time transform under a Hann window: [..., frames, frequencies]."""
    return compound("stft", signals, int(frame_length), int(frame_step), int(fft_length or 0))


explain_missing_names(__name__)
