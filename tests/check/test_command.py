"""`tilework check`, the variables, suppression files and the pytest plug-in."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, run
from support.ranks import MPIRUN

TILEWORK = Path(sys.executable).with_name("tilework")

# NumPy arrays spare each process PyTorch's import.
SCRIPT = """
import sys, numpy, ttnn
def main(kernel, rows=32):
    device = ttnn.open_device(0)
    x = ttnn.from_torch(numpy.ones((rows, 32), numpy.float32), ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)
    x, y = x + x, ttnn.zeros_like(x)
    cores = ttnn.CoreRangeSet([ttnn.CoreRange((0, 0), (3, 0))])
    arguments = [x.buffer_address(), y.buffer_address()]
    reader = ttnn.KernelDescriptor(kernel, core_ranges=cores, common_runtime_args=arguments,
                                   config=ttnn.ReaderConfigDescriptor())
    cb = ttnn.CBDescriptor(2048, cores, [ttnn.CBFormatDescriptor(0, ttnn.bfloat16, 2048)])
    ttnn.generic_op([x, y], ttnn.ProgramDescriptor([reader], [], [cb]))  # launch
    print(y.to_numpy().sum())
"""
LAUNCH_LINE = next(i for i, line in enumerate(SCRIPT.splitlines(), 1) if line.endswith("# launch"))
COPY = """void kernel_main() {
    InterleavedAddrGen<true> in{get_common_arg_val<uint32_t>(0), 2048}, out{get_common_arg_val<uint32_t>(1), 2048};
    const uint32_t part = get_absolute_logical_x() * 512;
    noc_async_read(get_noc_addr(0, in, FROM), get_write_ptr(0), 512);
    BARRIER;
    noc_async_write(get_write_ptr(0), get_noc_addr(0, out, part), 512);
    noc_async_full_barrier();
}
"""
READ_LINE = 4


@pytest.fixture
def script(tmp_path):
    def write(barrier="noc_async_read_barrier()", source="part", name="copy.cpp", call="main(KERNEL)", before=""):
        kernel = tmp_path / name
        kernel.write_text(COPY.replace("BARRIER", barrier).replace("FROM", source))
        path = tmp_path / "script.py"
        path.write_text(f"{SCRIPT}KERNEL = {str(kernel)!r}\n{before}\n{call}\n")
        return [sys.executable, path]

    return write


def check(tmp_path, command, *options, **variables):
    report = tmp_path / "report.json"
    result = run(TILEWORK, "check", "--json", report, *options, "--", *command, check=False, **variables)
    return result, json.loads(report.read_text())


def test_a_clean_command_keeps_its_output_and_status(tmp_path, script):
    result, report = check(tmp_path, script(call="main(KERNEL); sys.exit(3)"), "--runs", "3")
    assert (result.returncode, result.stdout) == (3, "2048.0\n" * 3)
    assert (report["version"], report["findings"]) == (1, [])
    assert "not compared" not in result.stderr


def test_a_command_that_never_reaches_tilework_is_not_called_clean(tmp_path):
    result, _ = check(tmp_path, [sys.executable, "-c", "import ttnn"])
    assert result.returncode == 0
    assert result.stderr.startswith("tilework: nothing was checked")


def test_a_report_in_text_json_and_sarif_keeps_a_hostile_name_as_text(tmp_path, script):
    name = 'a "b" {0} #é\x1b.cpp'
    result, report = check(tmp_path, script(barrier="", name=name), "--sarif", tmp_path / "report.sarif")
    (finding,) = report["findings"]
    assert (result.returncode, result.stdout) == (66, "2048.0\n")
    assert [finding[key] for key in ("kind", "file", "line", "chip", "core", "count")] == [
        "missing-barrier",
        str(tmp_path / name),
        READ_LINE,
        0,
        [0, 0],
        4,
    ]
    assert f"\\x1b.cpp:{READ_LINE}: error: missing-barrier: " in result.stderr
    assert "4 | noc_async_read(" in result.stderr
    assert "\x1b" not in result.stderr
    (sarif,) = json.loads((tmp_path / "report.sarif").read_text())["runs"][0]["results"]
    location = sarif["locations"][0]["physicalLocation"]
    assert location["artifactLocation"]["uri"] == (tmp_path / name).as_uri()
    assert (sarif["ruleId"], location["region"]["startLine"]) == ("missing-barrier", READ_LINE)


def test_a_terminal_gets_colour(script):
    ours, theirs = pty.openpty()
    command = [TILEWORK, "check", "--", *script(barrier="")]
    subprocess.run(command, stderr=theirs, env=os.environ | {"TERM": "xterm", "NO_COLOR": ""}, check=False)
    assert b"\x1b[1;31merror: missing-barrier" in os.read(ours, 4096)


def test_children_are_covered_though_they_are_killed_and_silenced(tmp_path, script):
    forked = "import os\nif os.fork() == 0:\n    main(KERNEL); os.kill(os.getpid(), 9)\nos.wait(); main(KERNEL)"
    result, report = check(tmp_path, ["sh", "-c", '"$@" 2>/dev/null; true', "sh", *script(barrier="", call=forked)])
    assert result.returncode == 66
    assert [finding["count"] for finding in report["findings"]] == [8]


@pytest.mark.parametrize("variable", ["TILEWORK_CHECK", "TT_METAL_WATCHER"])
def test_a_variable_is_enough(script, variable):
    result = run(*script(barrier=""), check=False, **{variable: "1"})
    assert (result.returncode, result.stdout) == (66, "2048.0\n")
    assert f"copy.cpp:{READ_LINE}: error: missing-barrier" in result.stderr


def test_a_command_that_does_not_exist(tmp_path):
    result, _ = check(tmp_path, ["no-such-program", "--runs"])
    assert result.returncode == 127
    assert "cannot run no-such-program" in result.stderr


def test_a_program_that_closes_descriptors_loses_no_finding_and_gets_none_in_its_files(tmp_path, script):
    own = f"[open({str(tmp_path / 'own')!r}, 'a') for _ in range(20)]"
    call = f"main(KERNEL); import os; os.closerange(3, 100); files = {own}; main(KERNEL)"
    _, report = check(tmp_path, script(barrier="", call=call))
    assert (tmp_path / "own").read_text() == ""
    assert [finding["count"] for finding in report["findings"]] == [8]


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_line_is_quoted_whatever_ends_it_and_cut_between_characters(tmp_path, script, ending):
    command = script()
    lines = COPY.replace("BARRIER", "").replace("FROM", "part").splitlines()
    code = lines[READ_LINE - 1].strip().ljust(99) + "//"
    lines[READ_LINE - 1] = code + "é" * 99
    (tmp_path / "copy.cpp").write_bytes(ending.join(lines).encode("utf-8-sig"))
    (finding,) = check(tmp_path, command)[1]["findings"]
    assert (finding["line"], finding["text"]) == (READ_LINE, code + "é" * 49 + "...")


def test_the_files_are_written_though_nobody_reads_the_messages(tmp_path, script):
    reading, writing = os.pipe()
    os.close(reading)
    command = [TILEWORK, "check", "--json", tmp_path / "report.json", "--", *script(barrier="")]
    assert subprocess.run(command, stderr=writing, check=False).returncode == 66
    os.close(writing)
    assert len(json.loads((tmp_path / "report.json").read_text())["findings"]) == 1


class TestRuns:
    def test_ranks_are_compared_with_themselves_whichever_starts_first(self, tmp_path, script):
        before = f"""import os, time
rank, seed = int(os.environ["OMPI_COMM_WORLD_RANK"]), os.environ["TILEWORK_SEED"]
first_is_done = {str(tmp_path / "done")!r} + seed
while rank != int(seed) and not os.path.exists(first_is_done):
    time.sleep(0.01)"""
        command = script(before=before, call="main(KERNEL, rows=32 + 32 * rank); open(first_is_done, 'w')")
        result, _ = check(tmp_path, [*MPIRUN, "-n", "2", *command], "--runs", "2")
        assert (result.returncode, result.stderr) == (0, "tilework: no findings\n")

    def test_a_result_that_depends_on_padding_with_the_seed_that_replays_it(self, tmp_path, script):
        command = script(source="1024", call="main(KERNEL, rows=5)")
        result, report = check(tmp_path, command, "--runs", "3")
        (finding,) = report["findings"]
        assert (finding["kind"], finding["file"], finding["line"]) == ("unstable-result", str(command[1]), LAUNCH_LINE)
        replay, report = check(tmp_path, command, "--seed", str(finding["seed"]))
        assert report["findings"] == []
        assert replay.stdout.strip() == result.stdout.split()[finding["seed"]] != result.stdout.split()[0]

    def test_its_twin_leaves_padding_in_the_padding(self, tmp_path, script):
        assert check(tmp_path, script(call="main(KERNEL, rows=5)"), "--runs", "3")[0].returncode == 0

    def test_a_result_that_depends_on_when_a_read_lands(self, tmp_path, script):
        _, report = check(tmp_path, script(barrier=""), "--runs", "3")
        assert [finding["kind"] for finding in report["findings"]] == ["missing-barrier", "unstable-result"]

    def test_different_inputs_are_not_an_unstable_result(self, tmp_path, script):
        before = "numpy.ones = lambda shape, dtype: numpy.random.rand(*shape).astype(dtype)"
        result, _ = check(tmp_path, script(before=before), "--runs", "2")
        assert result.returncode == 0
        assert "different inputs" in result.stderr


class TestSuppressions:
    @pytest.mark.parametrize(
        ("rule", "encoding", "status"),
        [
            ("missing-barrier my copy.cpp:4 -- known", "utf-8-sig", 0),
            ("*\t*.cpp\t--\tall of them", "utf-16", 0),
            ("missing-barrier my copy.cpp:5 -- another line", "utf-8", 66),
            ("missing-barrier copy.cpp -- another file", "utf-8", 66),
            ("race my copy.cpp -- another kind", "utf-8", 66),
        ],
    )
    def test_rules(self, tmp_path, script, rule, encoding, status):
        rules = tmp_path / "rules"
        rules.write_bytes(f"version 1\r\n# a comment\r\n\r\n{rule}".encode(encoding))
        result, report = check(tmp_path, script(barrier="", name="my copy.cpp"), "--suppress", rules)
        assert result.returncode == status
        assert len(report["suppressed" if status == 0 else "findings"]) == 1

    @pytest.mark.parametrize(
        ("rule", "says"),
        [
            ("races a.cpp -- why", "'races' is neither"),
            ("race a.cpp", "no reason"),
            ("race a.cpp -- ", "no reason"),
            ("race -- why", "no file"),
            ("race a.cpp:x -- why", "'x' is not a line"),
            ("version 2", "not version 2"),
        ],
    )
    def test_a_malformed_file_names_its_line_and_runs_nothing(self, tmp_path, rule, says):
        rules = tmp_path / "rules"
        rules.write_text(f"# first\n\n{rule}\n")
        result = run(TILEWORK, "check", "--suppress", rules, "--", "echo", "ran", check=False)
        assert (result.returncode, result.stdout) == (2, "")
        assert f"{rules}:3: " in result.stderr
        assert says in result.stderr


def test_the_pytest_plug_in_fails_the_tests_that_cause_findings(tmp_path):
    (tmp_path / "test_users.py").write_text("""
import pytest, ttnn
@pytest.mark.parametrize("make", [ttnn.empty, ttnn.zeros, ttnn.empty], ids=["first", "clean", "second"])
def test_read(device, make):
    make([32, 32], ttnn.bfloat16, ttnn.TILE_LAYOUT, device).to_numpy()
@pytest.mark.parametrize("device_params", [{"num_command_queues": 2}], indirect=True)
@pytest.mark.parametrize("mesh_device", [(2, 2)], indirect=True)
def test_mesh(mesh_device):
    assert mesh_device.get_num_devices() == 4
    ttnn.record_event(mesh_device, 1)
""")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest", "--rootdir", tmp_path, tmp_path]
    assert "4 passed" in run(*command).stdout
    output = run(*command, "--tilework-check", check=False).stdout
    assert "2 failed, 2 passed" in output
    assert "test_users.py:5: error: uninitialized-read" in output


def test_the_pytest_plug_ins_fixtures_apply_the_fabric_and_dispatch_parameters(tmp_path):
    (tmp_path / "test_users.py").write_text("""
import contextlib, pytest, ttnn
ASKED = {"fabric_config": ttnn.FabricConfig.FABRIC_1D, "dispatch_core_type": ttnn.DispatchCoreType.WORKER}
@pytest.mark.parametrize(("device_params", "rows"), [(ASKED, 7), ({}, 8)], indirect=["device_params"])
def test_gather(mesh_device, rows):
    assert mesh_device.compute_with_storage_grid_size().y == rows
    with pytest.raises(RuntimeError, match="set_fabric_config") if rows == 8 else contextlib.nullcontext():
        ttnn.all_gather(ttnn.ones([32, 32], ttnn.bfloat16, ttnn.TILE_LAYOUT, mesh_device), 1)
""")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest", "--rootdir", tmp_path, tmp_path]
    assert "2 passed" in run(*command, TILEWORK_BOARD="n300").stdout


def test_a_cpp_program_that_keeps_stale_arguments_though_the_address_is_reused(tmp_path):
    source = ROOT / "tests/check/programs/stale_arguments.cpp"
    run(TILEWORK, "c++", source, "-o", tmp_path / "program")
    assert check(tmp_path, [tmp_path / "program", "updates"])[1]["findings"] == []
    (finding,) = check(tmp_path, [tmp_path / "program"])[1]["findings"]
    assert (finding["kind"], finding["file"], finding["line"]) == ("use-after-free", "kernel_from_string.cpp", 3)
    assert [note["text"].partition("// ")[2] for note in finding["related"]] == ["freed", "made"]
