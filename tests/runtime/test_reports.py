"""`ttnn._ttnn.reports`, which tt-lang and the visualizer read."""

import ttnn
from ttnn._ttnn import reports


def test_a_sharded_tensors_pages_are_listed_on_their_cores(device):
    memory = ttnn.create_sharded_memory_config([128, 32], ttnn.CoreGrid(x=2, y=1), ttnn.ShardStrategy.HEIGHT)
    tensor = ttnn.empty([128, 32], ttnn.bfloat16, ttnn.TILE_LAYOUT, device, memory)
    at = tensor.buffer_address()
    pages = [page for page in reports.get_buffer_pages(device) if page.address == at]
    places = [(page.core_x, page.core_y, page.page_address - at, page.page_size) for page in pages]
    assert places == [(0, 0, 0, 2048), (0, 0, 2048, 2048), (1, 0, 0, 2048), (1, 0, 2048, 2048)]
    (buffer,) = [buffer for buffer in reports.get_buffers([device]) if buffer.address == at]
    assert (buffer.buffer_type, buffer.max_size_per_bank) == (ttnn.BufferType.L1, 4096)
    tensor.deallocate()
    assert at not in [page.address for page in reports.get_buffer_pages(device)]


def test_circular_buffers_may_fill_l1_above_the_firmware(device):
    info = reports.get_device_info(device)
    assert (info.l1_num_banks, info.worker_l1_size) == (64, 1464 * 1024)
    assert info.cb_limit == ttnn.get_memory_view(device, ttnn.BufferType.L1).total_bytes_per_bank
