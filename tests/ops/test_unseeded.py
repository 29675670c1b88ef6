"""Draws that are given no seed."""

import json

import pytest
from support import run_python, values_of

import ttnn

# Prints a line for each of two forked children and then for their parent, with each op's draw.
DRAWS = """
import contextlib, json, os, numpy as np, tilework, ttnn
def draw():
    with ttnn.manage_device(0) as device, tilework.check() if os.environ.get("IN_BLOCK") else contextlib.nullcontext():
        def full(shape, value, dtype=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT):
            return ttnn.full(shape, value, dtype, layout, device)
        rows = ttnn.ROW_MAJOR_LAYOUT
        labels = ttnn.from_torch(np.tile(np.arange(32, dtype=np.int32), (1, 1, 32, 1)), device=device)
        ones = full([32], 1, layout=rows)
        drawn = [ttnn.rand([64], device), ttnn.randn([64], device), ttnn.uniform(full([64], 0)),
                 ttnn.bernoulli(full([64], 0.5)),
                 ttnn.sampling(full([1, 1, 32, 32], 0), labels, k=full([32], 32, ttnn.uint32, rows), p=ones, temp=ones)]
        print(json.dumps([str(tensor.to_list()) for tensor in drawn]), flush=True)
for _ in range(2):
    if os.fork() == 0:
        draw()
        os._exit(0)
    os.wait()
draw()
"""


def draws(**variables):
    lines = run_python(DRAWS, **variables).stdout.splitlines()
    assert len(lines) == 3
    return [draw for line in lines for draw in json.loads(line)]


def assert_all_differ(drawn):
    assert len(set(drawn)) == len(drawn)


def test_each_process_and_child_draws_its_own():
    assert_all_differ(draws(TILEWORK_SEED="1") + draws(TILEWORK_SEED="1"))


@pytest.mark.parametrize("switch", ["TILEWORK_CHECK", "IN_BLOCK"])
def test_under_the_sanitizer_draws_follow_its_seed_and_the_rank(switch):
    checked = {switch: "1", "TILEWORK_SEED": "1"}
    first = draws(**checked)
    assert draws(**checked) == first
    assert_all_differ(first + draws(**checked | {"TILEWORK_SEED": "2"}) + draws(**checked, PMI_RANK="1"))


def test_only_an_unseeded_rand_differs_between_chips():
    def chips_agree(tensor):
        first, second = ttnn.get_device_tensors(tensor)
        return values_of(first).equal(values_of(second))

    with ttnn.create_mesh_device(ttnn.MeshShape(1, 2)) as mesh:
        assert not chips_agree(ttnn.rand([64], mesh))
        assert chips_agree(ttnn.rand([64], mesh, seed=1))
        assert chips_agree(ttnn.randn([64], mesh))
