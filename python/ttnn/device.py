"""Opening devices, and asking what they are."""

import contextlib
import dataclasses
import enum
from collections.abc import Iterator, Sequence
from typing import Any

from ttnn import _native
from ttnn._native import (
    Arch,
    BufferType,
    GetNumAvailableDevices,
    GetNumPCIeDevices,
    MeshCoordinate,
    MeshDevice,
    MeshShape,
    close_device,
    get_arch_name,
    get_max_worker_l1_unreserved_size,
    synchronize_device,
)

__all__ = [
    "Arch",
    "CloseDevice",
    "CloseDevices",
    "CreateDevice",
    "CreateDevices",
    "Device",
    "DispatchCoreAxis",
    "DispatchCoreConfig",
    "DispatchCoreType",
    "GetDefaultDevice",
    "GetPCIeDeviceID",
    "ReadDeviceProfiler",
    "SetDefaultDevice",
    "close_device",
    "get_device_ids",
    "get_max_worker_l1_unreserved_size",
    "get_memory_view",
    "get_num_devices",
    "get_num_pcie_devices",
    "get_pcie_device_ids",
    "manage_device",
    "open_device",
    "open_mesh_device",
    "synchronize_device",
]

DEFAULT_L1_SMALL_SIZE = 0
DEFAULT_TRACE_REGION_SIZE = 0

Device = MeshDevice
CloseDevice = close_device
get_num_devices = GetNumAvailableDevices
get_num_pcie_devices = GetNumPCIeDevices


class DispatchCoreType(enum.Enum):
    """Which cores a card gives up to dispatch. Ethernet ones leave an n300 a row more to compute with."""

    WORKER = 0
    ETH = 1


class DispatchCoreAxis(enum.Enum):
    """Whether a card's dispatch cores are a row or a column."""

    ROW = 0
    COL = 1


@dataclasses.dataclass
class DispatchCoreConfig:
    """Where dispatch runs: by default on Ethernet cores of an n300 or a t3000. The axis changes no grid here."""

    type: DispatchCoreType | None = None
    axis: DispatchCoreAxis | None = None
    fabric_tensix_config: None = None

    def __post_init__(self) -> None:
        if self.type == DispatchCoreType.ETH and self.axis == DispatchCoreAxis.COL:
            raise RuntimeError("DispatchCoreConfig: COL axis is not supported for ETH dispatch core type")
        if self.axis is None:
            self.axis = DispatchCoreAxis.COL if is_blackhole() else DispatchCoreAxis.ROW
        if self.type is None:
            on_ethernet = self.axis == DispatchCoreAxis.ROW and GetNumPCIeDevices() < GetNumAvailableDevices()
            self.type = DispatchCoreType.ETH if on_ethernet else DispatchCoreType.WORKER


def open_device(
    device_id: int = 0,
    l1_small_size: int = DEFAULT_L1_SMALL_SIZE,
    trace_region_size: int = DEFAULT_TRACE_REGION_SIZE,
    num_command_queues: int = 1,
    dispatch_core_config: DispatchCoreConfig | None = None,
    worker_l1_size: int | None = None,
) -> MeshDevice:
    """Opens one chip of the board that TILEWORK_BOARD names, as a 1x1 mesh."""
    options = l1_small_size, trace_region_size, num_command_queues, dispatch_core_config
    return open_mesh_device(MeshShape(1, 1), *options, None, [device_id], worker_l1_size)


def open_mesh_device(
    mesh_shape: MeshShape | None = None,
    l1_small_size: int = DEFAULT_L1_SMALL_SIZE,
    trace_region_size: int = DEFAULT_TRACE_REGION_SIZE,
    num_command_queues: int = 1,
    dispatch_core_config: DispatchCoreConfig | None = None,
    offset: MeshCoordinate | None = None,
    physical_device_ids: Sequence[int] = (),
    worker_l1_size: int | None = None,
) -> MeshDevice:
    """Opens a mesh; with no shape, the whole board. Its chips are those named, or else the board's from `offset` on."""
    on_ethernet = (dispatch_core_config or DispatchCoreConfig()).type == DispatchCoreType.ETH
    options = l1_small_size, trace_region_size, num_command_queues, on_ethernet, worker_l1_size
    return _native._open_chips(mesh_shape, offset, physical_device_ids, *options)


def CreateDevice(
    device_id: int,
    num_command_queues: int = 1,
    l1_small_size: int = DEFAULT_L1_SMALL_SIZE,
    trace_region_size: int = DEFAULT_TRACE_REGION_SIZE,
    dispatch_core_config: DispatchCoreConfig | None = None,
    *,
    worker_l1_size: int | None = None,
) -> MeshDevice:
    """`open_device`, with its arguments in the older order."""
    return open_device(
        device_id, l1_small_size, trace_region_size, num_command_queues, dispatch_core_config, worker_l1_size
    )


def CreateDevices(device_ids: Sequence[int], *args: Any, **kwargs: Any) -> dict[int, MeshDevice]:
    """`CreateDevice` for each id."""
    return {device_id: CreateDevice(device_id, *args, **kwargs) for device_id in device_ids}


def CloseDevices(devices: dict[int, MeshDevice], /) -> None:
    """Closes what `CreateDevices` gave."""
    for device in devices.values():
        close_device(device)


def DeallocateBuffers(device: MeshDevice) -> None:
    """Frees every tensor and buffer on the device."""
    _native._deallocate_buffers(device)


def GetPCIeDeviceID(device_id: int) -> int:
    """The chip through which the host reaches this one."""
    return device_id % GetNumPCIeDevices()


_default: list[MeshDevice | None] = [None]


def SetDefaultDevice(device: MeshDevice | None) -> None:
    """Keeps a device for `GetDefaultDevice` to give."""
    _default[0] = device


def GetDefaultDevice() -> MeshDevice | None:
    """What `SetDefaultDevice` was last given."""
    return _default[0]


@dataclasses.dataclass(frozen=True)
class MemoryView:
    """How full each bank of one kind of memory is."""

    num_banks: int
    total_bytes_per_bank: int
    total_bytes_allocated_per_bank: int
    total_bytes_free_per_bank: int
    largest_contiguous_bytes_free_per_bank: int


def get_memory_view(device: MeshDevice, buffer_type: BufferType) -> MemoryView:
    """The allocator's figures at this moment."""
    return MemoryView(*_native._bank_figures(device, buffer_type))


def get_pcie_device_ids() -> list[int]:
    """The ids of the chips that the host reaches directly."""
    return list(range(GetNumPCIeDevices()))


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


def ReadDeviceProfiler(device: MeshDevice) -> None:
    """Waits for the device. Under `tilework profile`, its kernels' zones are then in the records."""
    synchronize_device(device)


def _arch_of(device: MeshDevice | None) -> Arch:
    return Arch[get_arch_name().upper()] if device is None else device.arch()


def is_wormhole_b0(device: MeshDevice | None = None) -> bool:
    """Whether the device, or else the board, is a Wormhole."""
    return _arch_of(device) == Arch.WORMHOLE_B0


def is_blackhole(device: MeshDevice | None = None) -> bool:
    """Whether the device, or else the board, is a Blackhole."""
    return _arch_of(device) == Arch.BLACKHOLE
