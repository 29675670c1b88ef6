"""What a device's memory holds, which upstream has in `ttnn._ttnn.reports`."""

from dataclasses import dataclass

from ttnn import _native

BufferInfo = _native._BufferInfo
BufferPageInfo = _native._BufferPageInfo
get_buffers = _native._get_buffers
get_buffer_pages = _native._get_buffer_pages


@dataclass(frozen=True)
class DeviceInfo:
    """The sizes of one chip's L1. No core is kept for storage."""

    num_x_cores: int
    num_y_cores: int
    num_x_compute_cores: int
    num_y_compute_cores: int
    num_compute_cores: int
    worker_l1_size: int
    l1_num_banks: int
    l1_bank_size: int
    address_at_first_l1_cb_buffer: int
    cb_limit: int
    total_l1_memory: int
    total_l1_for_interleaved_buffers: int
    total_l1_for_sharded_buffers: int
    num_banks_per_storage_core: int = 1
    address_at_first_l1_bank: int = 0
    num_storage_cores: int = 0
    total_l1_for_tensors: int = 0


def get_device_info(device: _native.MeshDevice) -> DeviceInfo:
    """Its counts of all cores leave out those that a card gives to dispatch."""
    grid = device.compute_with_storage_grid_size()
    cores = grid.x * grid.y
    size, base, bank = _native._l1_facts(device)
    return DeviceInfo(
        *(grid.x, grid.y, grid.x, grid.y, cores),
        *(size, cores, bank, base, size - base),
        *(cores * size, cores * bank, cores * bank),
    )
