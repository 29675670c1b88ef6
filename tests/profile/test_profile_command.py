"""`tilework profile` itself, with commands that end badly."""

import os
import signal
import subprocess
import sys

import pytest
from support import run
from support.profiles import TILEWORK, Report, profile, profile_script, write_script

TEN_OPS = """
device = ttnn.open_device(0)
x = ones(device, 32, 32)
for _ in range(10):
    ttnn.relu(x)
"""


def relus(report):
    return sum(event["name"] == "relu" for event in report.slices("op"))


@pytest.mark.parametrize(
    ("ending", "status", "says"),
    [
        ("raise ValueError", 1, "Failed with status 1"),
        ("os._exit(7)", 7, "Failed with status 7"),
        ("os.kill(os.getpid(), signal.SIGKILL)", 137, "Ended by signal 9 (Killed)"),
    ],
)
def test_nothing_is_lost_however_the_command_ends(tmp_path, ending, status, says):
    report = profile_script(tmp_path, TEN_OPS + ending, status=status)
    assert report.data["ending"] == says
    assert relus(report) == 10
    assert report.query("SELECT count(*) FROM operations WHERE name = 'relu'") == [(10,)]


def test_a_signal_reaches_the_command_and_the_launch_that_it_cut_off_is_marked(tmp_path):
    kernel = tmp_path / "endless.cpp"
    kernel.write_text('void kernel_main() { DPRINT << "running" << ENDL(); for (volatile int i = 0;;) i = i + 1; }')
    body = (
        f"os.environ['TT_METAL_DPRINT_CORES'] = 'all'{TEN_OPS}ttnn.generic_op([x, x], program([], reader='{kernel}'))"
    )
    (tmp_path / "tmp").mkdir()
    command = [TILEWORK, "profile", "--", sys.executable, write_script(tmp_path, body)]
    with subprocess.Popen(["env", f"TMPDIR={tmp_path}/tmp", *command], cwd=tmp_path, stdout=subprocess.PIPE) as process:
        try:
            assert b"running" in process.stdout.readline()
        finally:
            process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    report = Report(tmp_path / "tilework-profile")
    assert relus(report) == 10
    assert [(event["name"], event["args"]["unfinished"]) for event in report.slices("program")] == [("endless", True)]
    assert list((tmp_path / "tmp").iterdir()) == []


def test_a_process_that_cannot_record_more_goes_on(tmp_path):
    body = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))" + TEN_OPS
    report = profile_script(tmp_path, body.replace("(10)", "(10_000)") + "print('done')")
    assert report.result.stdout == "done\n"
    assert 1000 < relus(report) < 10_000
    (note,) = report.data["notes"]
    assert "stopped recording early" in note
    assert "File too large" in note
    assert not any("unfinished" in event["args"] for event in report.slices("op"))


def test_a_damaged_spool_spares_the_others(tmp_path):
    spoil = "open(os.environ['TILEWORK_PROFILE_SPOOL'] + '/0', 'wb').write(bytes(range(1, 256)))"
    report = profile_script(tmp_path, TEN_OPS + spoil)
    assert relus(report) == 10
    assert "damaged" in report.result.stderr


def test_arguments_are_the_commands_and_other_files_stay(tmp_path):
    (tmp_path / "report").mkdir()
    (tmp_path / "report/notes.txt").write_text("mine")
    report = profile(tmp_path, "echo", "--out", "[a,b]", "", "--")
    assert report.result.stdout == "--out [a,b]  --\n"
    assert report.result.stderr == f"tilework: the profile of 0 launches is in {report.page}\n"
    names = sorted(path.name for path in report.folder.iterdir())
    assert names == [
        "config.json",
        "db.sqlite",
        "estimate.json",
        "index.html",
        "notes.txt",
        "ops_perf_results_estimated.csv",
        "profile_log_device.csv",
        "trace.json",
    ]

    missing = profile(tmp_path, "no-such-command", status=127)
    assert "cannot run no-such-command" in missing.result.stderr
    assert missing.data == report.data


def test_a_folder_that_cannot_be_made_is_refused_before_the_run(tmp_path):
    (tmp_path / "file").touch()
    result = run(TILEWORK, "profile", "--out", tmp_path / "file/report", "--", "echo", "ran", check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert f"cannot write in {tmp_path}/file/report: Not a directory" in result.stderr


def test_files_that_are_not_an_earlier_profiles_are_not_overwritten(tmp_path):
    profile(tmp_path, "echo", "first")
    assert profile(tmp_path, "true").data["command"] == "true"
    (tmp_path / "config.json").write_text('{"n_layer": 12}')
    result = run(TILEWORK, "profile", "--out", tmp_path, "--", "echo", "ran", check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert f"{tmp_path}/config.json would be overwritten" in result.stderr
    assert (tmp_path / "config.json").read_text() == '{"n_layer": 12}'


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (["python", "-u", "train.py", "--token=SECRET"], "python train.py"),
        (["env", "KEY=SECRET", "python", "train.py", "-m", "SECRET"], "env train.py"),
        (["python", "-B", "-m", "train", "SECRET"], "python -m train"),
        (["python", "-c", "'SECRET'", "-m", "SECRET"], "python"),
        (["true", "-m", "SECRET", "SECRET.py"], "true"),
    ],
)
def test_only_the_program_and_its_script_are_recorded(tmp_path, monkeypatch, command, shown):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.path.dirname(TILEWORK), prepend=":")
    (tmp_path / "train.py").write_text("import ttnn; ttnn.ones([2], device=ttnn.open_device(0))")
    report = profile(tmp_path, *command)
    assert report.data["command"] == shown
    assert [path.name for path in report.folder.iterdir() if b"SECRET" in path.read_bytes()] == []
