"""Threads, forks and exits."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import ROOT, TILE, run, run_python

import ttnn


def test_threads_share_a_device(device):
    def work(number):
        x = ttnn.full([200, 200], number, ttnn.float32, TILE, device)
        return {ttnn.max(x @ ttnn.ones_like(x) + step).item() - step for step in range(30)}

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(work, range(8))) == [{200 * number} for number in range(8)]


def test_freeing_or_closing_under_another_threads_ops_is_an_error_there(device):
    for end in (ttnn.deallocate, lambda _: ttnn.close_device(device)):
        tensor, running = ttnn.ones([256, 256], layout=TILE, device=device), threading.Event()

        def work(tensor=tensor, running=running):
            while ttnn.max(tensor @ tensor).item() == 256:
                running.set()

        with ThreadPoolExecutor(1) as thread:
            outcome = thread.submit(work)
            assert running.wait(60)
            end(tensor)
            assert isinstance(outcome.exception(60), RuntimeError)


def test_the_gil_is_released_during_an_op(device):
    """With switching off, this thread runs again only if the other lets go inside its op."""
    x = ttnn.ones([512, 512], layout=TILE, device=device)
    seen, ops = [], []

    def work():
        while not seen and len(ops) < 2000:
            ops.append((x @ x).shape)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread = threading.Thread(target=work)
        thread.start()
        seen.append(len(ops))
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert seen[0] < 2000


def test_a_forked_child_opens_its_own_device():
    script = """
import os, threading, ttnn
def largest(device):
    x = ttnn.ones([256, 256], layout=ttnn.TILE_LAYOUT, device=device)
    return ttnn.max(x @ x).item()
device = ttnn.open_device(device_id=0)
inherited = ttnn.ones([2], device=device)
done = False
def keep_busy():
    while not done:
        largest(device)
thread = threading.Thread(target=keep_busy)
thread.start()
for _ in range(10):
    if (child := os.fork()) == 0:
        try:
            inherited + 1
        except RuntimeError as error:
            assert "forked" in str(error)
            own = ttnn.open_device(device_id=0)
            del inherited
            ttnn.close_device(device)
            os._exit(0 if largest(own) == 256 else 1)
        os._exit(2)
    print(os.waitpid(child, 0)[1], end="")
done = True
thread.join()
print("", inherited.to_list())
"""
    assert run_python(script, TILEWORK_THREADS="3").stdout == "0000000000 [1.0, 1.0]\n"


def test_results_do_not_depend_on_the_number_of_threads():
    script = """
import hashlib, ttnn
device = ttnn.open_device(device_id=0)
x = ttnn.rand([700, 900], device, dtype=ttnn.float32, low=-1, seed=3)
results = [x @ ttnn.transpose(x, 0, 1), x[:1, :700] @ x, ttnn.sum(x), ttnn.sum(x, 0)]
results += [ttnn.softmax(x), ttnn.layer_norm(x)]
print(hashlib.sha256(b"".join(result.to_numpy().tobytes() for result in results)).hexdigest())
"""
    assert len({run_python(script, TILEWORK_THREADS=threads).stdout for threads in ("1", "2", "7")}) == 1


def test_needs_no_torch_commits_lazily_and_exits_quietly_with_live_tensors():
    script = """
import resource, sys, ttnn
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
untouched = ttnn.empty([65536, 32768], device=ttnn.open_device(device_id=0))
print("torch" in sys.modules, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 1 << 20)
"""
    result = run_python(script)
    assert (result.stdout, result.stderr) == ("False True\n", "")


def test_too_little_address_space_is_explained():
    script = "import resource, ttnn; resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30)); ttnn.open_device(0)"
    assert "ulimit -v" in run_python(script, check=False).stderr


@pytest.mark.parametrize(
    "work",
    [
        "ttnn.from_torch(numpy.ones((64, 64), '>f4'), ttnn.bfloat16, layout=ttnn.TILE_LAYOUT)",
        "(x @ x).to_numpy()",
        "ttnn.Tensor(Slow())",
    ],
)
def test_exit_while_daemon_threads_are_in_ops(work):
    script = f"""
import numpy, threading, time, ttnn
x, started = ttnn.ones([256, 256], layout=ttnn.TILE_LAYOUT, device=ttnn.open_device(0)), threading.Event()
class Slow:
    @property
    def __array_interface__(self, array=numpy.ones(4, "f")):
        time.sleep(0.001)
        return array.__array_interface__
class Lingers:
    def __del__(self, sleep=time.sleep):
        sleep(0.1)
def work():
    while True:
        {work}
        started.set()
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
assert started.wait(60)
import sys
sys.modules["lingers"] = Lingers()
"""
    assert run_python(script).stderr == ""


def test_ops_run_in_the_last_destructors(tmp_path):
    source = ROOT / "tests/runtime/programs/ops_at_exit.cpp"
    run(Path(sys.executable).with_name("tilework"), "c++", source, "-o", tmp_path / "program")
    # These make glibc overwrite what is freed.
    result = run(tmp_path / "program", MALLOC_PERTURB_="165", GLIBC_TUNABLES="glibc.malloc.tcache_count=0")
    assert result.stdout == f"{2 * 256**3:g}\n" * 4
