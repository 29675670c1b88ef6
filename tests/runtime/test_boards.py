import pytest
from support import TILE

import ttnn


@pytest.mark.parametrize(
    ("board", "arch", "chips", "grid", "dram_banks", "l1_bytes"),
    [
        ("e75", "grayskull", 1, (11, 8), 8, 1_048_576),
        ("e150", "grayskull", 1, (12, 9), 8, 1_048_576),
        ("n150", "wormhole_b0", 1, (8, 8), 12, 1_499_136),
        ("n300", "wormhole_b0", 2, (8, 8), 12, 1_499_136),
        ("t3000", "wormhole_b0", 8, (8, 8), 12, 1_499_136),
        ("galaxy", "wormhole_b0", 32, (8, 8), 12, 1_499_136),
        ("p100", "blackhole", 1, (11, 10), 7, 1_572_864),
        ("p150", "blackhole", 1, (11, 10), 8, 1_572_864),
    ],
)
def test_boards(monkeypatch, board, arch, chips, grid, dram_banks, l1_bytes):
    monkeypatch.setenv("TILEWORK_BOARD", board)
    assert (ttnn.get_arch_name(), ttnn.GetNumAvailableDevices()) == (arch, chips)
    with pytest.raises(RuntimeError, match=f"needs {chips + 1} chips, but TILEWORK_BOARD={board} has {chips}"):
        ttnn.open_mesh_device(ttnn.MeshShape(1, chips + 1))
    mesh = ttnn.open_mesh_device()
    try:
        assert (mesh.get_num_devices(), (mesh.core_grid.x, mesh.core_grid.y)) == (chips, grid)
        assert mesh.dram_grid_size().x == dram_banks
        assert ttnn.ones([1], ttnn.bfloat16, TILE, mesh, ttnn.L1_MEMORY_CONFIG).buffer_address() == l1_bytes - 2048
    finally:
        ttnn.close_mesh_device(mesh)


def test_with_no_board_one_chip_is_reported_and_any_mesh_opens(monkeypatch):
    monkeypatch.setenv("ARCH_NAME", "blackhole")
    assert ttnn.GetNumAvailableDevices() == 1
    mesh = ttnn.open_mesh_device(ttnn.MeshShape(3, 5))
    assert (mesh.arch(), tuple(mesh.shape)) == (ttnn.Arch.BLACKHOLE, (3, 5))
    ttnn.close_mesh_device(mesh)
    with pytest.raises(RuntimeError, match="there is no device 1"):
        ttnn.open_device(device_id=1)


@pytest.mark.parametrize(
    ("name", "value", "hint"),
    [
        ("TILEWORK_BOARD", "n151", "n150"),
        ("TILEWORK_NUMERICS", "exact", "fast"),
        ("TILEWORK_THREADS", "0", "from 1"),
        ("TILEWORK_THREADS", "2x", "whole number"),
        ("TILEWORK_SEED", "-1", "whole number"),
        ("TILEWORK_CHECK", "maybe", "0 or 1"),
        ("ARCH_NAME", "pentium", "wormhole_b0"),
    ],
)
def test_an_unknown_setting_is_an_error(monkeypatch, name, value, hint):
    monkeypatch.setenv(name, value)
    with pytest.raises(RuntimeError, match=f"{name}.*{value}.*{hint}"):
        ttnn.open_device(device_id=0)


def test_opening_again_gives_the_same_device_or_says_why_not(device):
    assert ttnn.open_device(device_id=0) is device
    with pytest.raises(RuntimeError, match="already open"):
        ttnn.open_mesh_device(ttnn.MeshShape(1, 2))


def test_l1_small_is_set_aside_at_the_top():
    device = ttnn.open_device(device_id=0, l1_small_size=4096)
    try:
        addresses = [
            ttnn.ones([1], ttnn.bfloat16, TILE, device, ttnn.MemoryConfig(buffer_type=kind)).buffer_address()
            for kind in (ttnn.BufferType.L1_SMALL, ttnn.BufferType.L1)
        ]
        assert addresses == [1_499_136 - 2048, 1_499_136 - 4096 - 2048]
    finally:
        ttnn.close_device(device)
