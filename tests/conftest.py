import os

import pytest
from hypothesis import HealthCheck, settings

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


@pytest.fixture(autouse=True)
def default_settings(monkeypatch):
    for name in ("TILEWORK_BOARD", "ARCH_NAME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def device(default_settings):
    """A device whose free memory is full of NaN, so that an op that leaves a value unwritten shows."""
    with ttnn.manage_device(0) as opened:
        for memory in (ttnn.DRAM_MEMORY_CONFIG, ttnn.L1_MEMORY_CONFIG):
            ttnn.full([512, 512], 0xFFFFFFFF, ttnn.uint32, ttnn.TILE_LAYOUT, opened, memory)
        yield opened
