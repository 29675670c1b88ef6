"""`tilework op`: an op's folder, laid out as upstream's are, stands in for the built-in op of its name."""

import shutil
import sys
from pathlib import Path

import pytest
from support import run

TILEWORK = str(Path(sys.executable).with_name("tilework"))
CLONE = "ttnn/cpp/ttnn/operations/data_movement/clone"

START = """
import ttnn
device = ttnn.open_device(device_id=0)
one_core = ttnn.create_sharded_memory_config((1, 16), ttnn.CoreGrid(x=1, y=1), ttnn.ShardStrategy.HEIGHT)
def words(first, memory=one_core):
    return ttnn.from_buffer(list(range(first, first + 16)), [1, 16], ttnn.uint32, device, ttnn.ROW_MAJOR_LAYOUT, memory)
"""


@pytest.fixture(scope="module")
def op(tmp_path_factory):
    tree = shutil.copytree(Path(__file__).with_name("programs") / "tree", tmp_path_factory.mktemp("ops") / "a $tree: é")
    return tree / CLONE


def tilework_op(*arguments, status):
    result = run(TILEWORK, "op", *arguments, check=False)
    assert result.returncode == status, result.stderr
    return result


def with_op(op, script, *tool, status=0):
    return tilework_op(op, "--", *tool, sys.executable, "-c", START + script, status=status)


def test_every_style_of_factory_gives_right_values_on_a_miss_and_on_a_hit(op):
    script = """
kept = []
for style in ttnn.CloneStyle:
    before = device.num_program_cache_entries()
    for first in (0, 100):
        kept += [words(first)]
        kept += [ttnn.clone(kept[-1], style, added=5)]
        assert kept[-1].cpu().to_list() == [list(range(first + 5, first + 21))], style
    assert device.num_program_cache_entries() == before + 1, style
"""
    said = with_op(op, script, TILEWORK, "check", "--").stderr
    assert "stand in: ttnn.clone (10)" in said
    assert said.endswith("tilework: no findings\n")


def test_an_op_with_no_tensor_takes_our_enums_and_activations_as_its_own(op):
    script = """
target = words(0)
ttnn.poke(device, target.buffer_address(), ttnn.GeluVariant.FastLut, ttnn.UnaryWithParam(ttnn.UnaryOpType.ELU, 300))
print(target.cpu().to_list()[0][:2])
"""
    assert with_op(op, script).stdout == "[358, 1]\n"


def test_a_finding_names_the_kernels_line_and_the_tensors_parameter(op):
    result = with_op(op, "ttnn.clone(words(0), ttnn.CloneStyle.Spec, 99)", TILEWORK, "check", "--", status=66)
    assert "add_to_words.cpp:15" in result.stderr
    assert "tensor in L1 (parameter '" in result.stderr


def test_the_ops_own_refusal_prints_its_attributes(op):
    result = with_op(op, "ttnn.clone(words(0, ttnn.DRAM_MEMORY_CONFIG), ttnn.CloneStyle.Spec)", status=1)
    assert "Attributes(CloneStyle::Spec, 1) needs a sharded tensor" in result.stderr


def test_a_helper_that_nothing_defines_fails_by_name_when_it_is_called(op):
    result = with_op(op, "ttnn.clone(words(0), ttnn.CloneStyle.Spec, 0)", status=1)
    assert "NotSupported" in result.stderr
    assert result.stderr.count("ttnn::declared_and_never_defined is not implemented") == 2


def test_a_command_that_never_calls_the_op_is_told_so(op):
    assert "no op that stands in was called" in with_op(op, "").stderr


def test_an_edit_is_built_and_a_mistake_in_it_is_shown(op):
    binding = op / "clone_nanobind.cpp"
    text = binding.read_text()
    binding.write_text(text + "int broken = undeclared;\n")
    try:
        line = len(text.splitlines()) + 1
        assert f"clone_nanobind.cpp:{line}:14: error" in tilework_op(op, status=2).stderr
    finally:
        binding.write_text(text)


def test_a_folder_that_holds_no_op_is_refused(tmp_path):
    assert "is not a folder" in tilework_op(tmp_path / "absent", status=2).stderr
    assert "no C++ sources" in tilework_op(tmp_path, status=2).stderr
