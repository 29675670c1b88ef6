import shutil
import signal
import sys
from pathlib import Path

import pytest
from support import ROOT, run, run_python

TILEWORK = str(Path(sys.executable).with_name("tilework"))
NO_COMPILER = {"PATH": "/nowhere", "HOME": "/nowhere", "CONDA_PREFIX": "", "CXX": ""}
EXPECTED = "sevenths: 1.000 2.000 4.000\n"


def test_info_describes_the_settings(tmp_path):
    text = run(TILEWORK, "info", TILEWORK_BOARD="p100", TILEWORK_THREADS="3", TILEWORK_CACHE=str(tmp_path)).stdout
    facts = {line[:17].strip(): line[17:] for line in text.splitlines()}
    assert (facts["Board"], facts["Threads"], facts["Cache folder"]) == ("p100: 1x1 blackhole", "3", str(tmp_path))


def test_info_says_what_is_wrong_or_missing():
    refused = run(TILEWORK, "info", check=False, TILEWORK_BOARD="n1")
    assert (refused.returncode, refused.stderr.split(",")[0]) == (2, "tilework: TILEWORK_BOARD is 'n1'")
    bare = run(TILEWORK, "info", **NO_COMPILER).stdout
    assert [way for way in ("apt-get install g++", "apt-get install clang-19", "conda create") if way not in bare] == []


@pytest.mark.parametrize(("variable", "folder"), [("CONDA_PREFIX", "bin"), ("HOME", ".tilework/llvm/bin")])
def test_clang_is_found_in_a_conda_environment(tmp_path, variable, folder):
    clang = tmp_path / folder / "clang++-19"
    clang.parent.mkdir(parents=True)
    clang.symlink_to(shutil.which("clang++-19"))
    settings = NO_COMPILER | {variable: str(tmp_path)}
    assert f"Kernel compiler  {clang}\n" in run(TILEWORK, "info", **settings).stdout
    (tmp_path / "kernel.cpp").write_text("void kernel_main() {}")
    run(TILEWORK, "kernel", "--type", "dataflow", tmp_path / "kernel.cpp", TILEWORK_CACHE=str(tmp_path), **settings)


def test_compiles_and_links_in_two_steps_without_warnings(tmp_path):
    folder = tmp_path / "a folder's $name"
    folder.mkdir()
    compiling = run(TILEWORK, "c++", "-Wall", "-c", ROOT / "examples/cpp/softmax.cpp", "-o", folder / "main.o")
    linking = run(TILEWORK, "c++", folder / "main.o", "-o", folder / "main", CXX="tilework c++")
    assert compiling.stderr + linking.stderr == ""
    assert run(folder / "main").stdout == EXPECTED


def test_cxx_may_be_a_wrapper_around_the_command():
    wrapped = run("timeout", "60", TILEWORK, "c++", "--version", CXX=f"env {TILEWORK} c++")
    assert wrapped.stdout == run("c++", "--version").stdout


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("check --runs 0 -- echo", "--runs"),
        ("check --seed -1 -- echo", "--seed is '-1', but must be a whole number"),
        (f"check --seed {2**64} -- echo", f"from 0 to {2**64 - 1}"),
        ("profile", "CMD is required"),
        ("check -- echo", "cannot write in the temporary folder /nowhere: No such file or directory. TMPDIR"),
    ],
)
def test_every_refusal_has_one_status_and_runs_nothing(arguments, says):
    result = run(TILEWORK, *arguments.split(), check=False, TMPDIR="/nowhere")
    assert (result.returncode, result.stdout) == (2, "")
    assert says in result.stderr


@pytest.mark.parametrize("tool", ["check", "profile"])
def test_the_users_command_runs_as_it_would_alone(tool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run(TILEWORK, tool, "echo", "a", "--", "b").stdout == "a -- b\n"
    piped = run(TILEWORK, tool, "--", "bash", "-c", "yes | true; echo $PIPESTATUS")
    assert piped.stdout == f"{128 + signal.SIGPIPE}\n"
    failing = run("env", "--ignore-signal=CHLD", TILEWORK, tool, "--", "sh", "-c", "exit 3", check=False)
    assert failing.returncode == 3


def test_cmake_finds_upstreams_package_names(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.22)
        project(user CXX)
        find_package(TT-Metalium REQUIRED)
        find_package(tt-nn REQUIRED)
        add_subdirectory("{ROOT}/examples/cpp" example)
        target_link_libraries(softmax PRIVATE TT::Metalium tt-nn::tt-nn)"""
    )
    prefix = run(TILEWORK, "info", "--cmake-prefix").stdout.strip()
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")
    assert run(tmp_path / "build/example/softmax").stdout == EXPECTED


def test_a_program_may_declare_upstreams_types_ahead_and_define_an_op_of_a_built_in_name(tmp_path):
    (tmp_path / "own.cpp").write_text(
        """namespace tt::tt_metal { class IDevice; struct ProgramDescriptor; }
        namespace ttnn { class Tensor; }
        #include <ttnn/operations/eltwise/binary/binary.hpp>
        namespace ttnn { int add(const Tensor& a, const Tensor& b); }
        namespace ttnn::operations::unary { struct UnaryWithParam { int own; }; }
        namespace ttnn { int both(const Tensor& a) { return add(multiply(a, a), a); } }
        int own = ttnn::operations::unary::UnaryWithParam{.own = 1}.own;
        tt::tt_metal::ProgramDescriptor descriptor;"""
    )
    assert run(TILEWORK, "c++", "-fsyntax-only", tmp_path / "own.cpp").stderr == ""


def test_tenstorrents_ttnn_beside_ours_is_pointed_out(tmp_path):
    (tmp_path / "ttnn-0.81.1.dist-info").mkdir()
    for result in (
        run(TILEWORK, "info", PYTHONPATH=str(tmp_path)),
        run_python("import ttnn", PYTHONPATH=str(tmp_path)),
    ):
        assert "Tenstorrent's own ttnn" in result.stderr
