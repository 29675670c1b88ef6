"""C++ programs that use tt-train, in today's API and in that of 2024."""

import sys
from pathlib import Path

from support import run

TILEWORK = Path(sys.executable).with_name("tilework")
PROGRAMS = Path(__file__).with_name("programs")


def test_a_program_of_today_builds_with_cmake_and_trains(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.22)
        project(user CXX)
        find_package(ttml REQUIRED)
        add_executable(regression "{PROGRAMS}/regression.cpp")
        target_link_libraries(regression PRIVATE ttml)"""
    )
    prefix = run(TILEWORK, "info", "--cmake-prefix").stdout.strip()
    run("cmake", "-B", "build", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build")
    assert run("build/regression").stdout == "fitted true, resumed true\nindependent true\n"


def test_arrays_go_over_a_mesh_in_the_api_of_2024(tmp_path):
    # With clang, under which the distribution's xtensor needs help.
    flags = ["--api=2024", "-Wall", "-Wextra", "-Werror"]
    run(TILEWORK, "c++", *flags, PROGRAMS / "meshes_2024.cpp", "-o", tmp_path / "program", CXX="clang++-19")
    assert run(tmp_path / "program").stdout.splitlines() == [
        "right on 2 chips, and the sum on 2",
        "columns: [1 2 5 6] [3 4 7 8]",
        "stacked: [1 2 5 6 3 4 7 8]",
        "joined: [1 2 3 4 5 6 7 8]",
        "rows: [1 2 3 4] [5 6 7 8]",
        "whole: [1 2 3 4 5 6 7 8]",
        "stepped: [0.75 1.25] [0.75 1.25]",
    ]


def test_its_own_ops_and_its_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(TILEWORK, "c++", PROGRAMS / "tools.cpp", "-o", "program")
    assert run("./program").stdout.splitlines() == [
        "layernorm true true true true",
        "rmsnorm true true",
        "attention true true true 1",
        "softmax true",
        'resumed true ["a", ""]',
    ]
    assert sorted(file.name for file in Path("saved").iterdir())[:2] == [
        "metadata.flatbuffer",
        "mlp_mlp_layer_0_bias_value.tensorbin",
    ]
