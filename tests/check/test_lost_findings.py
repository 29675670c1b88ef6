"""However a program is arranged and however it ends, a finding fails the run."""

import json
import sys
from pathlib import Path

import pytest
from support import run

TILEWORK = Path(sys.executable).with_name("tilework")

PROGRAM = """
import multiprocessing, os, resource, subprocess, sys
import tilework, ttnn

def read(make):
    make([32, 32], ttnn.bfloat16, ttnn.TILE_LAYOUT, ttnn.open_device(0)).to_list()

def work():
    read(getattr(ttnn, os.environ["MAKE"]))

def in_pool(method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        pool.apply(work)

def test_it():
    in_pool("fork")

if __name__ == "__main__":
    exec(sys.argv[1])
"""
FINDING = "program.py:6: error: uninitialized-read"


@pytest.fixture
def program(tmp_path):
    path = tmp_path / "test_program.py"
    path.write_text(PROGRAM)
    return path


def assert_only_the_fault_fails(*command, **variables):
    faulty = run(*command, check=False, MAKE="empty", **variables)
    assert faulty.returncode != 0
    assert FINDING in faulty.stdout + faulty.stderr
    assert "no findings" not in faulty.stderr
    run(*command, MAKE="zeros", **variables)
    return faulty


@pytest.mark.parametrize(
    "body",
    [
        "sys.exit(work())",
        "work(); os._exit(0)",
        "in_pool('fork')",
        "in_pool('spawn')",
        "subprocess.run([sys.executable, __file__, 'work()'], env=dict(os.environ))",
    ],
)
def test_a_block_answers_for_exits_and_children(program, body):
    assert_only_the_fault_fails(sys.executable, program, f"with tilework.check(): {body}")


def test_a_block_that_is_abandoned_passes_its_findings_on(program):
    body = "def steps():\n  with tilework.check(): yield work()\nnext(steps())"
    assert assert_only_the_fault_fails(sys.executable, program, body).returncode == 66


def test_a_blocks_suppressions_cover_its_workers_and_nothing_is_checked_after_it(program, tmp_path):
    (tmp_path / "rules").write_text("uninitialized-read test_program.py -- meant")
    body = f"with tilework.check({str(tmp_path / 'rules')!r}): in_pool('fork')\nin_pool('fork'); work()"
    assert run(sys.executable, program, body, MAKE="empty").stderr == ""


@pytest.mark.parametrize("body", ["in_pool('fork')", "in_pool('spawn')", "work(); os._exit(0)"])
def test_the_variable_fails_the_first_process(program, body):
    assert assert_only_the_fault_fails(sys.executable, program, body, TILEWORK_CHECK="1").returncode == 66


def test_the_plug_in_fails_the_test_whose_worker_is_at_fault(program):
    pytest_ = [sys.executable, "-m", "pytest", "-p", "no:hypothesispytest", "--rootdir", program.parent]
    assert "1 failed" in assert_only_the_fault_fails(*pytest_, "--tilework-check", program).stdout


def test_the_command_reports_a_blocks_findings_unless_the_program_expected_them(program, tmp_path):
    command = [TILEWORK, "check", "--json", tmp_path / "report.json", "--", sys.executable, program]
    assert run(*command, "with tilework.check(): sys.exit(work())", check=False, MAKE="empty").returncode == 66
    assert len(json.loads((tmp_path / "report.json").read_text())["findings"]) == 1
    run(*command, "try:\n  with tilework.check(): work()\nexcept tilework.CheckError: pass", MAKE="empty")


FULL = "resource.setrlimit(resource.RLIMIT_FSIZE, (60, 60))"


@pytest.mark.parametrize(
    "body",
    [
        f"{FULL}; in_pool('fork')",
        "subprocess.run('rm -r \"$TMPDIR\"/*', shell=True); in_pool('fork')",
    ],
    ids=["full", "emptied"],
)
def test_findings_that_cannot_be_recorded_fail_the_command(program, tmp_path, body):
    (tmp_path / "tmp").mkdir()
    command = [TILEWORK, "check", "--", sys.executable, program, body]
    result = run(*command, check=False, MAKE="empty", TMPDIR=str(tmp_path / "tmp"))
    assert result.returncode == 2
    assert "findings could not be recorded" in result.stderr
    assert FINDING in result.stderr


def test_findings_that_cannot_be_recorded_fail_a_block(program):
    result = run(sys.executable, program, f"with tilework.check(): {FULL}; in_pool('fork')", check=False, MAKE="empty")
    assert "CheckError: the findings of child processes could not all be recorded" in result.stderr


@pytest.mark.parametrize(
    ("body", "shortfall"),
    [(None, "could not be run"), ("pass", "opened no Tilework device"), ("work(); 1 / 0", "status 1"), ("work()", "")],
)
def test_sarif_tells_a_clean_run_from_one_that_proves_nothing(program, tmp_path, body, shortfall):
    command = [sys.executable, program, body] if body else ["no-such-program"]
    run(TILEWORK, "check", "--sarif", tmp_path / "report", "--", *command, check=False, MAKE="zeros")
    (report,) = json.loads((tmp_path / "report").read_text())["runs"]
    (invocation,) = report["invocations"]
    assert (invocation["executionSuccessful"], report.get("results")) == ((False, None) if shortfall else (True, []))
    assert not shortfall or shortfall in invocation["toolExecutionNotifications"][0]["message"]["text"]


@pytest.mark.parametrize(
    ("use", "status"),
    [
        ("ttnn.sum(ttnn.reshape(rows, whole, whole), 0)", 66),
        ("ttnn.untilize_with_unpadding(rows, [31, 63])", 66),
        ("ttnn.exp(ttnn.reshape(rows, whole, whole))[:5]", 0),
        ("ttnn.sum(ttnn.reshape(ttnn.fill_implicit_tile_padding(rows, 0), whole, whole), 0)", 0),
        ("ttnn.reshape(rows, [1, 5, 64]) + os.getpid() % 100", 0),
    ],
)
def test_a_result_that_depends_on_padding_which_a_view_shows(program, use, status):
    rows = "ttnn.exp(ttnn.zeros([5, 64], ttnn.bfloat16, ttnn.TILE_LAYOUT, ttnn.open_device(0)))"
    body = f"whole, rows = ttnn.Shape([32, 64]), {rows}; ({use}).to_list()"
    result = run(TILEWORK, "check", "--runs", "2", "--", sys.executable, program, body, check=False)
    assert (result.returncode, "unstable-result" in result.stderr) == (status, status == 66), result.stderr
