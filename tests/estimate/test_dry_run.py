"""`tilework run --dry`, and the estimate's files in a profile."""

import csv
import re
import sys

import pytest
import torch
from support import run
from support.profiles import TILEWORK, line_of, write_script

import ttnn


def dry(script, **options):
    return run(TILEWORK, "run", "--dry", "--", sys.executable, script, **options)


def test_it_plans_a_model_that_the_host_could_not_hold(tmp_path):
    script = write_script(
        tmp_path,
        """
import resource, torch
device = ttnn.open_device(0)
def weight():
    on_host = ttnn.from_torch(torch.empty(16384, 16384, device="meta"), ttnn.bfloat16, layout=ttnn.TILE_LAYOUT)
    return ttnn.to_device(on_host, device)  # a weight
weights = [weight() for _ in range(20)]
x = ones(device, 32, 16384)
for matrix in weights:
    x = x @ matrix
assert not ttnn.to_torch(x).any() and not ttnn.to_torch(ones(device, 32, 32)).any()
assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < 2**21
""",
    )
    said = dry(script).stderr
    assert said.count("values that are read back are zero") == 1
    assert "peak DRAM 10.0 GiB of 12.0 GiB" in said
    assert re.search(rf"10.0 GiB  20 x \[16384, 16384\] bf16, .*script.py:{line_of(script, 'a weight')}\n", said)
    assert "the circular buffers of MatmulDeviceOperation" in said
    milliseconds = float(re.search(r"estimated time on a card: ([\d.]+) ms", said)[1])
    assert 1 < milliseconds / (10 * 2**30 / 288e6) < 2


def test_it_refuses_what_would_not_fit_and_says_what_held_the_memory(tmp_path):
    script = write_script(
        tmp_path, "device = ttnn.open_device(0)\nkept = [ones(device, 32768, 32768) for _ in range(7)]\n"
    )
    result = dry(script, check=False)
    assert result.returncode == 1
    assert "Out of Memory" in result.stderr
    assert "5 x [32768, 32768] bf16" in result.stderr


def test_its_zeros_replace_no_file(tmp_path):
    kept = tmp_path / "kept.tensorbin"
    ttnn.dump_tensor(kept, ttnn.from_torch(torch.ones(4, 4), ttnn.bfloat16))
    before = kept.read_bytes()
    script = write_script(
        tmp_path,
        f"""
import torch
ttnn.dump_tensor({str(kept)!r}, ones(ttnn.open_device(0), 32, 32))
ttnn.as_tensor(torch.empty(4, 4, device="meta"), ttnn.bfloat16, cache_file_name={str(tmp_path / "cache")!r})
""",
    )
    assert dry(script).stderr.count("a dry run saves no tensors") == 1
    assert kept.read_bytes() == before
    assert list(tmp_path.glob("*.tensorbin")) == [kept]


def test_a_meta_tensor_needs_a_dry_run():
    with pytest.raises(RuntimeError, match="on meta has no values in memory, so it needs `tilework run --dry`"):
        ttnn.from_torch(torch.empty(2, device="meta"))


PRODUCT = "device = ttnn.open_device(0)\nones(device, 250, int(sys.argv[1])) @ ones(device, int(sys.argv[1]), 512)\n"


def test_a_profile_has_upstreams_columns_and_the_same_times_when_dry(tmp_path):
    script = write_script(tmp_path, PRODUCT)
    tables = []
    for flags in ([], ["--dry"]):
        run(TILEWORK, "profile", *flags, "--out", tmp_path / "out", "--", sys.executable, script, "1024")
        with (tmp_path / "out/ops_perf_results_estimated.csv").open() as file:
            tables.append([{**row, "HOST START TS": ""} for row in csv.DictReader(file)])
    assert tables[0] == tables[1]
    row = tables[0][-1]
    assert (row["OP CODE"], row["ESTIMATED"], row["DEVICE ARCH"]) == (
        "MatmulDeviceOperation",
        "by Tilework",
        "wormhole_b0",
    )
    assert (row["INPUT_0_Y_PAD[LOGICAL]"], row["INPUT_1_MEMORY"]) == ("256[250]", "DEV_0_DRAM_INTERLEAVED")
    assert int(row["DEVICE KERNEL DURATION [ns]"]) > 1024 * 768 * 2 / 288


def test_a_profile_is_compared_with_the_one_that_it_replaces(tmp_path):
    script, out = write_script(tmp_path, PRODUCT), tmp_path / "out"
    run(TILEWORK, "profile", "--out", out, "--", sys.executable, script, "1024")
    said = run(TILEWORK, "profile", "--out", out, "--compare", out, "--", sys.executable, script, "2048").stderr
    before, after = map(float, re.search(r"([\d.]+) us to +([\d.]+) us  matmul \(1 to 1 calls\)", said).groups())
    assert 1.2 < after / before < 2.1


@pytest.mark.parametrize("text", [None, "", "[]", '{"estimated_card_ns": {"add": {"ns": "slow"}}}'])
def test_nothing_runs_if_there_is_no_profile_to_compare_with(tmp_path, text):
    if text is not None:
        (tmp_path / "estimate.json").write_text(text)
    result = run(
        TILEWORK, "profile", "--out", tmp_path / "out", "--compare", tmp_path, "--", "echo", "ran", check=False
    )
    assert (result.returncode, result.stdout) == (2, "")
    assert "--compare" in result.stderr
    assert "estimate.json" in result.stderr
