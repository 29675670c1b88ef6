"""Opening devices, and asking what they are."""

import contextlib
from collections.abc import Iterator

from ttnn._native import Arch, GetNumAvailableDevices, MeshDevice, close_device, get_arch_name, open_device

__all__ = [
    "Arch",
    "CloseDevice",
    "CreateDevice",
    "Device",
    "close_device",
    "get_device_ids",
    "get_num_devices",
    "is_blackhole",
    "is_grayskull",
    "is_wormhole_b0",
    "manage_device",
    "open_device",
]

Device = MeshDevice
CloseDevice = close_device
get_num_devices = GetNumAvailableDevices


def CreateDevice(
    device_id: int, num_command_queues: int = 1, l1_small_size: int = 0, trace_region_size: int = 0
) -> MeshDevice:
    """`open_device`, with its arguments in the older order."""
    return open_device(device_id, l1_small_size, trace_region_size, num_command_queues)


@contextlib.contextmanager
def manage_device(device_id: int) -> Iterator[MeshDevice]:
    """Opens a device, and closes it on leaving the block."""
    device = open_device(device_id)
    try:
        yield device
    finally:
        close_device(device)


def get_device_ids() -> list[int]:
    """The ids of the board's chips."""
    return list(range(GetNumAvailableDevices()))


def _arch_of(device: MeshDevice | None) -> Arch:
    return Arch[get_arch_name().upper()] if device is None else device.arch()


def is_grayskull(device: MeshDevice | None = None) -> bool:
    """Whether the device, or else the board, is a Grayskull."""
    return _arch_of(device) == Arch.GRAYSKULL


def is_wormhole_b0(device: MeshDevice | None = None) -> bool:
    """Whether the device, or else the board, is a Wormhole."""
    return _arch_of(device) == Arch.WORMHOLE_B0


def is_blackhole(device: MeshDevice | None = None) -> bool:
    """Whether the device, or else the board, is a Blackhole."""
    return _arch_of(device) == Arch.BLACKHOLE
