import json
import shutil
import sys
from pathlib import Path

import pytest
from support import ROOT, run

TILEWORK = str(Path(sys.executable).with_name("tilework"))
EXAMPLES = ROOT / "examples/metalium"
NAMES = sorted(path.stem for path in EXAMPLES.glob("*.cpp") if path.stem != "common")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A copy, whose kernels a test may break."""
    folder = shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("examples"), dirs_exist_ok=True)
    prefix = run(TILEWORK, "info", "--cmake-prefix").stdout.strip()
    run("cmake", "-S", folder, "-B", folder, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", CXXFLAGS="-Wall -Werror")
    run("cmake", "--build", folder)
    return folder


@pytest.mark.parametrize("name", NAMES)
def test_example_gets_the_right_result(built, name):
    assert run(built / name).stdout.endswith("values are right\n")


@pytest.mark.parametrize("name", NAMES)
def test_example_raises_no_alarm(built, name):
    result = run(TILEWORK, "check", "--runs", "2", "--", built / name)
    assert result.stdout.count("values are right\n") == 2
    assert result.stderr == "tilework: no findings\n"


def test_the_matmuls_are_estimated_in_upstreams_order(built, tmp_path):
    times = []
    for name in ("matmul_single_core", "matmul_multi_core", "matmul_multicast"):
        run(TILEWORK, "profile", "--out", tmp_path, "--", built / name)
        [time] = json.loads((tmp_path / "estimate.json").read_text())["estimated_card_ns"].values()
        times.append(time["ns"])
    assert times[0] > times[1] > times[2]


def test_multicast_crosses_blackholes_coordinates(built):
    assert run(built / "matmul_multicast", TILEWORK_BOARD="p150").stdout.endswith("values are right\n")


def test_the_ring_of_two_gathers_too(built):
    result = run(TILEWORK, "check", "--", built / "ring_all_gather", "1", "2", TILEWORK_BOARD="n300")
    assert (result.stdout, result.stderr) == (
        "ring_all_gather: all 81920 values are right\n",
        "tilework: no findings\n",
    )


RING_FAULTS = {
    "a tile is popped before it has left": (
        ("ring_writer.cpp", "noc_async_writes_flushed();\n            cb_pop", "cb_pop"),
        ("missing-barrier", "fabric_unicast_noc_unicast_write("),
    ),
    "the count does not flush": (
        ("ring_writer.cpp", "1, true}", "1, false}"),
        ("missing-barrier", "fabric_unicast_noc_unicast_write("),
    ),
    "the ready flag is reset first thing": (
        (
            "ring_writer.cpp",
            "    noc_semaphore_wait(next_is",
            "    *next_is_ready = 0;\n    noc_semaphore_wait(next_is",
        ),
        ("race", "*next_is_ready = 0"),
    ),
    "the last block is not waited for": (
        ("ring_reader.cpp", "    noc_semaphore_wait(arrived, chips - 1);\n", ""),
        ("race", "noc_semaphore_set(arrived, 0)"),
    ),
    "the wait is for one block too many": (
        ("ring_reader.cpp", "(arrived, chips - 1)", "(arrived, chips)"),
        ("deadlock", "noc_semaphore_wait(arrived, chips)"),
    ),
    "a page lies past the tensor": (
        ("ring_writer.cpp", "get_noc_addr(tile)", "get_noc_addr(tile + 12)"),
        ("out-of-bounds", "fabric_unicast_noc_unicast_write("),
    ),
    "a connection stays open": (
        ("ring_writer.cpp", "previous.close();", "noc_async_write_barrier();"),
        ("noc-protocol", "previous.open()"),
    ),
}


@pytest.mark.parametrize("shape", [("1", "2"), ("2", "4")])
@pytest.mark.parametrize("fault", RING_FAULTS)
def test_the_sanitizer_names_a_fault_in_the_ring(built, tmp_path, fault, shape):
    (name, old, new), (kind, line) = RING_FAULTS[fault]
    kernel = built / "kernels" / name
    text = kernel.read_text()
    assert old in text
    kernel.write_text(text.replace(old, new))
    try:
        report = tmp_path / "findings.json"
        run(TILEWORK, "check", "--json", report, "--", built / "ring_all_gather", *shape, check=False)
    finally:
        kernel.write_text(text)
    findings = json.loads(report.read_text())["findings"]
    assert any(one["kind"] == kind and line in one["text"] for one in findings), findings
