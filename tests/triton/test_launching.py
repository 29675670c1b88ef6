"""Kernels made from the text of their IR."""

import array
import signal
import threading

import numpy as np
import pytest
import torch

from tilework.triton import Kernel

STORE = """
tt.func public @store(%to: !tt.ptr<f32>, %index: i16, %value: f32) {
  %at = tt.addptr %to, %index : !tt.ptr<f32>, i16
  tt.store %at, %value : !tt.ptr<f32>
  tt.return
}
"""

SPIN = """
tt.func public @spin(%flags: !tt.ptr<i32>) {
  %one = arith.constant 1 : i32
  %never = tt.addptr %flags, %one : !tt.ptr<i32>, i32
  scf.while : () -> () {
    %before = tt.atomic_rmw exch, acq_rel, gpu, %flags, %one : (!tt.ptr<i32>, i32) -> i32
    %seen = tt.load %never {isVolatile = true} : !tt.ptr<i32>
    %again = arith.cmpi ne, %seen, %one : i32
    scf.condition(%again)
  } do {
    scf.yield
  }
  tt.return
}
"""


@pytest.fixture(scope="module")
def store():
    return Kernel(STORE)


def test_any_writable_memory_is_an_argument(store):
    assert (store.name, [kind for _, kind in store.parameters]) == ("store", ["!tt.ptr<f32>", "i16", "f32"])
    for memory in (np.zeros(2, np.float32), torch.zeros(2), array.array("f", [0, 0])):
        store[1](memory, np.int64(1), np.float32(2.5))
        store[1, 2](memory, False, 3)
        assert memory.tolist() == [3, 2.5]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.zeros(1, np.float32), 0), "takes 3 arguments, but was given 2"),
        ((np.zeros(1, np.float32), 0, 0, 0), "takes 3 arguments, but was given 4"),
        ((np.zeros(1), 0, 0), "values of f64"),
        ((torch.zeros(1, dtype=torch.int32), 0, 0), "values of i32"),
        ((np.zeros(5, np.uint8)[1:].view(np.float32), 0, 0), "not a multiple of 4"),
        ((4096, 0, 0), "was given the integer 4096"),
        (("text", 0, 0), "but is a str"),
        ((np.zeros(1, np.float32), 0.5, 0), "was given the float 0.5"),
        ((np.zeros(1, np.float32), 1 << 16, 0), "65536 does not fit"),
        ((np.zeros(1, np.float32), 2**64 - 1, 0), "does not fit"),
        ((np.zeros(1, np.float32), 0, np.zeros(1, np.float32)), "was given a pointer"),
    ],
)
def test_a_wrong_argument_is_refused(store, arguments, message):
    with pytest.raises(RuntimeError, match=f"store.*{message}"):
        store[1](*arguments)


def test_a_module_of_several_functions_needs_a_choice(tmp_path):
    path = tmp_path / "two.ttir"
    path.write_text(STORE + SPIN)
    assert Kernel.from_file(path, function="spin").name == "spin"
    with pytest.raises(RuntimeError, match=r"two.ttir has the public functions store, spin"):
        Kernel.from_file(path)
    with pytest.raises(RuntimeError, match="has no function absent"):
        Kernel.from_file(path, function="absent")


def test_functions_that_a_kernel_does_not_call_have_no_bearing_on_it():
    text = """
        tt.func private @copy(%to: !tt.ptr<i32>, %from: !tt.ptr<i32>) {
          %value = tt.load %from : !tt.ptr<i32>
          tt.store %to, %value : !tt.ptr<i32>
          tt.return
        }
        tt.func @stores_anywhere(%address: i64) {
          %to = tt.int_to_ptr %address : i64 -> !tt.ptr<i64>
          tt.store %to, %address : !tt.ptr<i64>
          "other.op"() : () -> ()
        }"""
    out, read_only = np.zeros(1, np.int32), np.int32([7])
    read_only.flags.writeable = False
    Kernel(text, function="copy")[1](out, read_only)
    assert out[0] == 7


def test_ctrl_c_stops_a_kernel_that_never_ends():
    spin, flags = Kernel(SPIN), np.zeros(2, np.int32)

    def interrupt_once_it_runs():
        while not flags[0]:
            pass
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Thread(target=interrupt_once_it_runs, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            spin[8](flags)
    finally:
        signal.signal(signal.SIGINT, before)
    flags[1] = 1
    spin[8](flags)


POLL = """
tt.func public @poll(%flag: !tt.ptr<i32>, %wanted: i32, %nanoseconds: i64, %seen: !tt.ptr<i1>) {
  %came = tt.atomic_poll acquire, gpu, %flag, %wanted timeout %nanoseconds : !tt.ptr<i32>, i32 -> i1
  tt.store %seen, %came : !tt.ptr<i1>
  tt.return
}
"""


def test_a_poll_ends_with_its_value_or_its_time():
    poll, flag, seen = Kernel(POLL), np.int32([1]), np.array([True])
    poll[1](flag, 2, 1000, seen)
    assert not seen[0]
    threading.Timer(0.01, flag.fill, [2]).start()
    poll[1](flag, 2, 60 * 10**9, seen)
    assert seen[0]
