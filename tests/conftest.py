import os
from functools import partial

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from support.meshes import second_chip_of_a_mesh

import ttnn

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", "60")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis also draws on the constants of whatever local modules are loaded, so any edit would change the examples.
providers._get_local_constants = lambda: providers._local_constants


def pytest_addoption(parser):
    parser.addoption(
        "--on-mesh", metavar="FILE", help="make `device` the second chip of two, and list there the ops that ran"
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "board(name): the board that the test needs")


@pytest.fixture(autouse=True)
def default_settings(monkeypatch, request):
    for name in ("TILEWORK_BOARD", "ARCH_NAME"):
        monkeypatch.delenv(name, raising=False)
    if board := request.node.get_closest_marker("board"):
        monkeypatch.setenv("TILEWORK_BOARD", *board.args)
    ttnn.set_fabric_config(ttnn.FabricConfig.DISABLED)


@pytest.fixture
def l1_small_size():
    return 0


@pytest.fixture
def device(default_settings, l1_small_size, request):
    """A device whose free memory is full of NaN, so that an op that leaves a value unwritten shows."""
    record = request.config.getoption("--on-mesh")
    opening = (
        partial(second_chip_of_a_mesh, record) if record else partial(ttnn.create_mesh_device, ttnn.MeshShape(1, 1))
    )
    with opening(l1_small_size=l1_small_size) as opened:
        for memory in (ttnn.DRAM_MEMORY_CONFIG, ttnn.L1_MEMORY_CONFIG):
            ttnn.full([512, 512], 0xFFFFFFFF, ttnn.uint32, ttnn.TILE_LAYOUT, opened, memory)
        yield opened
