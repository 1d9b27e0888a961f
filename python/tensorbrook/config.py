"""Settings of the process."""

from __future__ import annotations

import types
from collections.abc import Sequence
from typing import NamedTuple

from tensorbrook import _core
from tensorbrook._function import functions_run_eagerly as functions_run_eagerly
from tensorbrook._function import run_functions_eagerly as run_functions_eagerly
from tensorbrook._missing import explain_missing_names


class PhysicalDevice(NamedTuple):
    name: str
    device_type: str


class LogicalDevice(NamedTuple):
    name: str
    device_type: str


class LogicalDeviceConfiguration(NamedTuple):
    """One of the parts into which the CPU is split."""

    memory_limit: int | None = None


_CPU = PhysicalDevice("/physical_device:CPU:0", "CPU")
_parts: list[LogicalDeviceConfiguration] = []


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The CPU, which is the only device."""
    return [_CPU] if device_type in (None, "CPU") else []


def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    """The parts into which the CPU is split. They are names only: all share one thread pool."""
    count = max(len(_parts), 1) * len(list_physical_devices(device_type))
    return [LogicalDevice(f"/device:CPU:{i}", "CPU") for i in range(count)]


def set_logical_device_configuration(
    device: PhysicalDevice, logical_devices: Sequence[LogicalDeviceConfiguration]
) -> None:
    """Splits the CPU into that many logical devices."""
    if device != _CPU:
        raise ValueError(f"Unrecognized device: {device!r}")
    _parts[:] = logical_devices


threading = types.SimpleNamespace(
    get_intra_op_parallelism_threads=_core.num_threads,
    set_intra_op_parallelism_threads=_core.set_num_threads,
)

explain_missing_names(__name__)
