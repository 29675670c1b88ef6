"""Ctrl-C while a kernel runs, Metalium's or Triton's. Each case is a process of its own."""

import sys
from pathlib import Path

import pytest
from support import run, run_python

# `launch` runs until `release` is called. `press` sends Ctrl-C once the kernel is running.
COMMON = """
import asyncio, os, signal, sys, threading, time
import numpy as np
flags = np.zeros(2, np.int32)

def release():
    flags[1] = 1

def press():
    while not flags[0]:
        time.sleep(0.001)
    os.kill(os.getpid(), signal.SIGINT)

def meanwhile(*steps):
    threading.Thread(target=lambda: [(step(), time.sleep(0.05)) for step in steps], daemon=True).start()
"""
TRITON = """
from tilework.triton import Kernel
kernel = Kernel('''tt.func public @spin(%flags: !tt.ptr<i32>) {
  %one = arith.constant 1 : i32
  %released = tt.addptr %flags, %one : !tt.ptr<i32>, i32
  tt.store %flags, %one : !tt.ptr<i32>
  %came = tt.atomic_poll acquire, gpu, %released, %one : !tt.ptr<i32>, i32 -> i1
  tt.return
}''')
launch = lambda: kernel[1](flags)
"""
# A kernel reaches the host's memory through a pointer above 4 GiB.
METALIUM = """
import ttnn
device = ttnn.open_device(device_id=0)
source = '''void kernel_main() {
    const uint64_t high = get_common_arg_val<uint32_t>(0);
    auto flags = (volatile uint32_t*)(high << 32 | get_common_arg_val<uint32_t>(1));
    for (uint32_t i = 1; flags[1] == 0; ++i) flags[0] = i | 1;
}'''
flags = np.zeros(1 << 20, np.int32)
kernel = ttnn.KernelDescriptor(
    source, source_type=ttnn.KernelDescriptor.SourceType.SOURCE_CODE, config=ttnn.ReaderConfigDescriptor(),
    core_ranges=ttnn.CoreRangeSet([ttnn.CoreRange((0, 0), (0, 0))]),
    common_runtime_args=divmod(flags.ctypes.data, 1 << 32))
tensor = ttnn.zeros([32, 32], device=device)
launch = lambda: ttnn.generic_op([tensor, tensor], ttnn.ProgramDescriptor([kernel], [], []))
"""

CASES = {
    "the default handler interrupts": """
meanwhile(press)
try:
    launch()
except KeyboardInterrupt as interrupt:
    assert "was interrupted" in str(interrupt.__context__)
    release()
    launch()
    print("right")
""",
    "a handler that returns lets it end": """
calls = []
signal.signal(signal.SIGINT, lambda *_: calls.append(flags[1]))
meanwhile(press, release)
launch()
assert calls == [1]
print("right")
""",
    "a handler that exits does so afterwards": """
signal.signal(signal.SIGINT, lambda *_: sys.exit(0))
meanwhile(press, release)
try:
    launch()
except SystemExit as leaving:
    assert flags[1] and leaving.__context__ is None
    print("right")
""",
    "asyncio cancels its task afterwards": """
async def main():
    meanwhile(press, release)
    launch()
    print("right")
    await asyncio.sleep(60)
if sys.version_info < (3, 11):  # it has no handler of its own
    sys.exit(print("right"))
try:
    asyncio.run(main())
except KeyboardInterrupt:
    pass
""",
    "pressing again stops one that hangs": """
signal.signal(signal.SIGINT, lambda *_: None)
meanwhile(*[press] * 1000)
try:
    launch()
except RuntimeError as error:
    assert "was interrupted" in str(error)
    print("right")
""",
    "another thread's goes on, and a handler set meanwhile stays": """
calls = []
worker = threading.Thread(target=lambda: (launch(), calls.append("ended")))
worker.start()
try:
    press()
    time.sleep(60)
except KeyboardInterrupt:
    time.sleep(0.05)
signal.signal(signal.SIGINT, signal.SIG_IGN)
release()
worker.join()
assert calls == ["ended"]
assert int(open("/proc/self/status").read().split("SigIgn:")[1].split()[0], 16) >> (signal.SIGINT - 1) & 1
print("right")
""",
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("kind", [TRITON, METALIUM], ids=["triton", "metalium"])
def test_from_python(kind, case):
    default = "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # a shell's background jobs ignore it
    assert run_python(COMMON + default + kind + CASES[case]).stdout == "right\n"


HOST = r"""
#include <csignal>
#include <cstdio>
#include <thread>
#include <tt-metalium/host_api.hpp>
using namespace tt::tt_metal;
volatile std::sig_atomic_t presses = 0;
int main() {
    std::signal(SIGINT, [](int) { presses = presses + 1; });
    IDevice* device = CreateDevice(0);
    volatile uint32_t flags[2] = {};
    Program program = CreateProgram();
    const KernelHandle kernel = CreateKernelFromString(program, R"(void kernel_main() {
        auto flags = (volatile uint32_t*)((uint64_t)get_arg_val<uint32_t>(0) << 32 | get_arg_val<uint32_t>(1));
        for (uint32_t i = 1; flags[1] == 0; ++i) flags[0] = i | 1;
    })", CoreCoord(0, 0), ReaderDataMovementConfig());
    SetRuntimeArgs(program, kernel, CoreCoord(0, 0), {uint32_t(uintptr_t(flags) >> 32), uint32_t(uintptr_t(flags))});
    for (const bool hangs : {false, true}) {
        flags[0] = 0;
        flags[1] = 0;
        const std::jthread user([&](std::stop_token ended) {
            while (flags[0] == 0) std::this_thread::yield();
            do {
                raise(SIGINT);
                std::this_thread::sleep_for(std::chrono::milliseconds(50));
            } while (hangs && !ended.stop_requested());
            flags[1] = 1;
        });
        try {
            EnqueueProgram(device->command_queue(), program, true);
            std::printf("ended after %d\n", presses);
        } catch (const std::runtime_error&) {
            std::puts("stopped");
        }
    }
}
"""


def test_from_cpp(tmp_path):
    (tmp_path / "host.cpp").write_text(HOST)
    run(Path(sys.executable).with_name("tilework"), "c++", tmp_path / "host.cpp", "-o", tmp_path / "host")
    assert run(tmp_path / "host").stdout == "ended after 1\nstopped\n"
