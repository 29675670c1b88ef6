"""What release 0.1 stored opens whole. Its checkpoints are read in `train/test_release_checkpoints.py`."""

import json
import shutil
import sys
from pathlib import Path

import numpy
import pytest
from support import ROOT, ROW_MAJOR, TILE, run

import ttnn

STORED = ROOT / "tests/data/release_0.1"
VALUES = numpy.arange(240, dtype=numpy.float32).reshape(2, 3, 40) % 7
PARTS = [VALUES[row : row + 1, :, 10 * col : 10 * col + 10].tolist() for row in range(2) for col in range(4)]


@pytest.mark.parametrize(
    "name",
    [f"{dtype}_rows" for dtype in ("bfloat16", "float32", "int32", "uint32", "uint16", "uint8")]
    + [f"{dtype}_tile" for dtype in ("bfloat16", "bfloat8_b", "bfloat4_b")],
)
def test_a_tensor_of_each_dtype(device, name):
    tensor = ttnn.load_tensor(STORED / f"{name}.tensorbin", device=device)
    dtype, _, layout = name.rpartition("_")
    assert (tensor.dtype, tensor.layout) == (getattr(ttnn, dtype), TILE if layout == "tile" else ROW_MAJOR)
    assert tensor.to_list() == VALUES.tolist()


def test_a_sharded_tensor(device):
    tensor = ttnn.load_tensor(STORED / "sharded.tensorbin", device=device)
    assert (list(tensor.memory_config().shard_spec.shape), tensor.to_list()) == ([2, 40], VALUES.tolist())


def test_a_meshs_cache_is_used_and_a_file_that_names_no_mesh_loads(tmp_path):
    shutil.copy(STORED / "cache_2x4_dtype_BFLOAT16_layout_ROW_MAJOR.tensorbin", tmp_path)
    with ttnn.create_mesh_device(ttnn.MeshShape(2, 4)) as mesh:
        where = {"device": mesh, "memory_config": ttnn.DRAM_MEMORY_CONFIG, "cache_file_name": tmp_path / "cache_2x4"}
        cached = ttnn.as_tensor(
            -VALUES, ttnn.bfloat16, mesh_mapper=ttnn.ShardTensor2dMesh(mesh, (2, 4), (0, 2)), **where
        )
        for tensor in (cached, ttnn.load_tensor(STORED / "converted_2x4.tensorbin", device=mesh)):
            assert [part.to_list() for part in ttnn.get_device_tensors(tensor)] == PARTS


@pytest.mark.parametrize("rules", ["suppressions.txt", "suppressions_utf16.txt"])
def test_each_rule_of_a_suppression_file(tmp_path, rules):
    places = ["my copy.py:4", "my copy.py:5", "third_party/a/b.py:1", "copy.py:1", "last.py:9"]
    script = f"""import ttnn
x = ttnn.empty([32, 32], ttnn.bfloat16, ttnn.TILE_LAYOUT, ttnn.open_device(0))
for file, line in (place.split(":") for place in {places}):
    exec(compile("\\n" * (int(line) - 1) + "x.to_list()", file, "exec"))"""
    options = ["--suppress", STORED / rules, "--json", tmp_path / "report"]
    run(Path(sys.executable).with_name("tilework"), "check", *options, "--", sys.executable, "-c", script, check=False)
    report = json.loads((tmp_path / "report").read_text())
    found = {part: [f"{one['file']}:{one['line']}" for one in report[part]] for part in ("findings", "suppressed")}
    assert found == {"findings": places[1::2], "suppressed": places[::2]}
