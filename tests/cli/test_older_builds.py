"""Build files that look under TT_METAL_HOME, and programs from 2024."""

import sys
from pathlib import Path

import pytest
from support import run

TILEWORK = str(Path(sys.executable).with_name("tilework"))

PROGRAM_OF_2024 = r"""
#include "tt_metal/host_api.hpp"
#include "tt_metal/common/bfloat16.hpp"

int main() {
    tt::tt_metal::Device* device = tt::tt_metal::CreateDevice(0);
    [[maybe_unused]] std::uniform_real_distribution<int> accepted_by_libcxx(0, 9);
    Program program = CreateProgram();
    const CoreCoord core = {0, 0};
    auto buffer = CreateBuffer(InterleavedBufferConfig{device, 32, 32, BufferType::DRAM});
    const uint32_t semaphore = CreateSemaphore(program, core, pack_two_bfloat16_into_uint32({1.999f, 0x4040}));
    auto kernel = CreateKernelFromString(program, R"(void kernel_main() {
        const uint64_t dram = get_noc_addr(get_arg_val<uint32_t>(1), get_arg_val<uint32_t>(2),
                                           get_arg_val<uint32_t>(3));
        noc_async_write(get_arg_val<uint32_t>(0), dram, 4);
        noc_async_write(get_semaphore(get_arg_val<uint32_t>(0)), dram + 16, 4);
        noc_async_write_barrier();
    })", core, DataMovementConfig{.noc = NOC::RISCV_0_default});
    const CoreCoord bank = buffer->noc_coordinates();
    SetRuntimeArgs(program, kernel, core, {semaphore, bank.x, bank.y, buffer->address()});
    EnqueueProgram(device->command_queue(), program, false);
    vector<bfloat16> values;
    EnqueueReadBuffer(device->command_queue(), buffer, values, true);
    TT_FATAL(CloseDevice(device));
    log_info(tt::LogTest, "{} {}", values[0].to_float(), std::fabsf(values[9].to_float()));
}
"""
TRUNCATED_AND_RAW = "Test | 1.9921875 3\n"


def exported(*arguments):
    script = run(TILEWORK, "home", *arguments).stdout
    lines = run("sh", "-c", script + "env").stdout.splitlines()
    return dict(line.split("=", 1) for line in lines if line.startswith(("TT_METAL_", "LD_LIBRARY_PATH=")))


def test_a_makefile_finds_upstreams_paths_in_a_home(tmp_path):
    (tmp_path / "main.cpp").write_text(
        """#include <fmt/base.h>
        #include "host_api.hpp"
        int main() { fmt::println("{}", tt::tt_metal::CreateDevice(0)->compute_with_storage_grid_size()); }"""
    )
    exported(tmp_path / "it's a home")
    variables = exported(tmp_path / "it's a home")
    build = 'c++ -std=c++20 main.cpp -I"$TT_METAL_HOME/tt_metal/api/tt-metalium" -L"$TT_METAL_LIB" -ltt_metal -ldevice'
    assert run("sh", "-c", f'cd "{tmp_path}" && {build} && ./a.out', **variables).stdout == "8-8\n"


def test_a_home_is_never_written_over_other_files(tmp_path):
    (tmp_path / "mine").touch()
    assert "neither an empty folder" in run(TILEWORK, "home", tmp_path, check=False).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]


@pytest.fixture
def source(tmp_path):
    (tmp_path / "old.cpp").write_text(PROGRAM_OF_2024)
    return tmp_path / "old.cpp"


def test_the_cmake_target_gives_the_meanings_of_2024(tmp_path, source):
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.22)
        project(old CXX)
        find_package(TT-Metalium REQUIRED)
        add_executable(old old.cpp)
        target_compile_options(old PRIVATE -Wall -Wextra -Werror)
        target_link_libraries(old PRIVATE TT::Metalium Tilework::Api2024)"""
    )
    prefix = run(TILEWORK, "info", "--cmake-prefix").stdout.strip()
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")
    assert run(tmp_path / "build/old").stdout.endswith(TRUNCATED_AND_RAW)


def test_each_other_way_chooses_the_headers_of_2024(tmp_path, source):
    home = exported("--api=2024", tmp_path / "home")["TT_METAL_HOME"]
    for command in ([TILEWORK, "c++", "--api=2024"], ["c++", "-std=c++20", f"-I{home}"]):
        assert "api/2024/metalium.hpp" in run(*command, "-M", source).stdout
    assert "--api=2024" in run(TILEWORK, "c++", "-M", source, check=False).stderr
