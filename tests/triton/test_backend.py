"""The stock `triton` package's view of the back end."""

import collections
import inspect
import runpy
import types

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from support import run_python
from triton.backends import Backend, backends
from triton.tools.tensor_descriptor import TensorDescriptor

import tilework.triton


@triton.jit
def scale(out, x, factor, count, BLOCK: tl.constexpr = 16):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at, at < count) * factor, at < count)


@pytest.mark.parametrize("fast_path", [True, False])
def test_torch_views_are_used_where_they_lie(fast_path):
    x, out = torch.arange(50.0, requires_grad=True), torch.zeros(60)
    scale[(3,)](out[4:], x[8:], 0.5, 40, num_warps=8, tilework_fast_path=fast_path)
    assert out.tolist() == [0] * 4 + [i / 2 for i in range(8, 48)] + [0] * 16


def test_numpy_arrays_need_no_wrapper():
    x, out = np.arange(40, dtype=np.int16), np.zeros(41, np.int16)
    x.flags.writeable = False
    scale[lambda given: (triton.cdiv(given["x"].size, 16),)](out[1:], x=x, factor=-3, count=40)
    assert out.tolist() == [0, *range(0, -120, -3)]
    with pytest.raises(RuntimeError, match=r"scale: .* stores to it, and it is read-only"):
        scale[(3,)](x, out, -3, 40)
    with pytest.raises(TypeError, match="NumPy array of >i2"):
        scale[(3,)](out, x.astype(">i2"), -3, 40)


def test_what_cannot_be_launched_is_refused():
    x = torch.zeros(48)
    with pytest.raises(RuntimeError, match="argument x is on the device meta"):
        scale[(3,)](x, x.to("meta"), 0.5, 40)
    with pytest.raises(RuntimeError, match=r"grid \(-1, 1, 1\)"):
        scale[(-1,)](x, x, 0.5, 40)
    with pytest.raises(RuntimeError, match="cooperative grid"):
        scale[(1 << 20,)](x, x, 0.5, 40, launch_cooperative_grid=True)
    with pytest.raises(TypeError, match="list"):
        scale[(3,)](x, [1.0], 0.5, 40)
    with pytest.raises(KeyError, match="num_wraps"):
        scale[(3,)](x, x, 0.5, 40, num_wraps=4)


def test_a_compiled_kernel_needs_no_constants_at_the_end():
    x = torch.ones(16)
    launch = scale.warmup(x, x, 2.0, 16, grid=(1,))[(1, 1, 1)]
    launch(x, x, 2.0, 16, 16)
    launch(x, x, 3.0, 16)
    assert x.tolist() == [6] * 16
    with pytest.raises(TypeError, match="scale takes 4 to 5 arguments, but was given 3"):
        launch(x, x, 2.0)
    with pytest.raises(TypeError, match="but was given 6"):
        launch(x, x, 2.0, 16, 16, 16)


Pair = collections.namedtuple("Pair", "source shift")


@triton.jit
def unpack(out, pair, nested, absent, big, half: tl.float16, flag):
    tl.static_assert(absent is None)
    tl.store(out, tl.load(pair.source) + pair.shift + nested[0] * nested[1][0])
    tl.store(out + 1, (big >> 60).to(tl.float32) + half + flag)


def test_tuples_and_every_kind_of_scalar():
    out = np.zeros(2, np.float32)
    unpack[(1,)](out, Pair(np.float32([7]), 1), (5, (20, None)), None, 2**64 - 1, 0.1, True)
    assert out.tolist() == [108, 16 + float(np.float16(0.1))]


@triton.jit
def copy_window(out, source):
    out.store([0, 0], source.load([2, 4]))


def test_descriptors_made_on_the_host():
    x, out = torch.arange(32.0).reshape(4, 8), torch.ones(4, 8)
    copy_window[(1,)](TensorDescriptor.from_tensor(out, [4, 8]), TensorDescriptor.from_tensor(x, [4, 8]))
    assert out.equal(torch.nn.functional.pad(x[2:, 4:], (0, 4, 0, 2)))


@triton.jit
def take_turns(turn, order):
    me = tl.program_id(0) + tl.num_programs(0) * (tl.program_id(1) + tl.num_programs(1) * tl.program_id(2))
    while tl.atomic_add(turn, 0) != me:
        pass
    tl.store(order + me, tl.program_id(0) + 10 * tl.program_id(1) + 100 * tl.program_id(2))
    tl.atomic_add(turn, 1)


@pytest.mark.parametrize("grid", [(3, 4, 5), (1, 1, 7), (2, 0, 2)])
def test_each_program_runs_once_and_may_wait_for_a_lower_one(grid):
    turn, order = np.zeros(1, np.int32), np.zeros(np.prod(grid), np.int32)
    take_turns[grid](turn, order)
    assert turn[0] == order.size
    assert order.tolist() == [x + 10 * y + 100 * z for z, y, x in np.ndindex(grid[::-1])]


@triton.jit
def inspect_values(x):
    values = tl.load(x + tl.arange(0, 2))
    tl.device_print("value", values)
    tl.device_assert(values > 0, "100% {positive}")


def test_printing_and_asserting(capfd):
    inspect_values[(1,)](np.float32([1.5, -2]))
    assert capfd.readouterr().out == "pid (0, 0, 0) idx (0) value: 1.500000\npid (0, 0, 0) idx (1) value: -2.000000\n"
    with pytest.raises(RuntimeError, match=r"(?s)test_backend.py:\d+.*`100% {positive}` failed.* idx \(1\)"):
        inspect_values[(1,)](np.float32([1.5, -2]), debug=True)


def test_a_copy_of_a_kernel_fails_at_its_own_file(tmp_path):
    for name in ("first.py", "second.py"):
        (tmp_path / name).write_text("import triton, triton.language as tl\n" + inspect.getsource(inspect_values.fn))
        with pytest.raises(RuntimeError, match=f"{name}:6"):
            runpy.run_path(str(tmp_path / name))["inspect_values"][(1,)](np.float32([1, 0]), debug=True)


def test_autotuning_heuristics_and_timing():
    configs = [triton.Config({"BLOCK": block}, num_warps=warps) for block in (16, 32) for warps in (2, 4)]
    counted = triton.heuristics({"count": lambda given: given["x"].numel()})(scale)
    tuned = triton.autotune(configs, key=[], restore_value=["x"])(counted)
    x = torch.ones(40)
    tuned[(3,)](x, x, 0.5)
    assert x.tolist() == [0.5] * 40
    assert all(0 < median < float("inf") for median, _, _ in tuned.configs_timings.values())


def test_it_steps_aside_for_a_gpu_unless_it_is_asked_for(monkeypatch):
    ours = backends["tilework"].driver
    gpu = types.SimpleNamespace(is_active=lambda: True)
    monkeypatch.setitem(backends, "gpu", Backend(backends["nvidia"].compiler, gpu))
    assert not ours.is_active()
    monkeypatch.setenv("TRITON_DEFAULT_BACKEND", "tilework")
    assert ours.is_active()

    triton.runtime.driver.set_active(gpu)
    tilework.triton.activate()
    assert isinstance(triton.runtime.driver.active, ours)


TARGET = """
import numpy as np, runpy, triton
from triton.backends import backends
driver = triton.runtime.driver.active
print(type(driver).__module__.split(".")[0], backends["cpu"].driver.__module__.split(".")[0], end=" ")
if type(driver).__module__.startswith("tilework"):
    x = np.ones(16, np.float32)
    runpy.run_path({kernel!r})["scale"][(1,)](x, x, 3.0, 16)
    assert (x == 3).all()
    print(driver.get_current_target().backend)
"""


def describe_back_end(folder, after="", **variables):
    kernel = folder / "kernel.py"
    kernel.write_text("import triton, triton.language as tl\n" + inspect.getsource(scale.fn))
    return run_python(after + TARGET.format(kernel=str(kernel)), **variables).stdout.split()


@pytest.mark.parametrize("chosen", ["", "tilework", "cpu"])
def test_the_target_is_named_as_a_torch_device(tmp_path, chosen):
    assert describe_back_end(tmp_path, TRITON_DEFAULT_BACKEND=chosen) == ["tilework", "tilework", "cpu"]


OTHER_CPU = {
    "other_cpu-1.dist-info/METADATA": "Name: other-cpu\nVersion: 1\n",
    "other_cpu-1.dist-info/entry_points.txt": "[triton.backends]\ncpu = other_cpu\n",
    "other_cpu/compiler.py": """from triton.backends.compiler import BaseBackend
class Backend(BaseBackend):
    supports_target = staticmethod(lambda target: target.backend == "cpu")
Backend.__abstractmethods__ = frozenset()""",
    "other_cpu/driver.py": """from triton.backends.driver import DriverBase
class Driver(DriverBase):
    is_active = staticmethod(lambda: True)
Driver.__abstractmethods__ = frozenset()""",
}


@pytest.mark.parametrize("place", ["0", "len(sys.path)"], ids=["found first", "found last"])
def test_it_steps_aside_for_another_back_end_named_cpu(tmp_path, place):
    for name, text in OTHER_CPU.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    install = f"import sys; sys.path.insert({place}, {str(tmp_path)!r})"
    assert describe_back_end(tmp_path, install) == ["other_cpu", "other_cpu"]
    chosen = describe_back_end(tmp_path, install, TRITON_DEFAULT_BACKEND="tilework")
    assert chosen == ["tilework", "other_cpu", "tilework"]


def test_torch_compile_runs_generated_kernels_and_a_users_own(tmp_path, monkeypatch):
    def model(x):
        out = torch.empty_like(x)
        scale[(3,)](out, x.cos(), 0.5, 48, 16)
        return out.log_softmax(-1) + x.sum(0)

    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    x = torch.arange(48.0).reshape(4, 12) / 7
    compiled = torch.compile(model, fullgraph=True, options={"cpu_backend": "triton", "compile_threads": 1})
    torch.testing.assert_close(compiled(x), (x.cos() / 2).log_softmax(-1) + x.sum(0))


def test_torch_compile_matches_eager_on_a_transformer_layer_and_its_gradients(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(48, 4, 80, dropout=0, activation="gelu", batch_first=True, norm_first=True)
    x, weights = torch.randn(2, 19, 48, requires_grad=True), torch.randn(2, 19, 48)

    def results(model):
        out = model(x)
        return out, *torch.autograd.grad(out, [x, *layer.parameters()], weights)

    compiled = torch.compile(layer, fullgraph=True, options={"cpu_backend": "triton", "compile_threads": 1})
    with tilework.check():
        actual = results(compiled)
    torch.testing.assert_close(actual, results(layer), rtol=1e-4, atol=1e-5)
    assert any("@triton.jit" in file.read_text() for file in tmp_path.rglob("*.py"))


@pytest.mark.parametrize("first", ["triton", "tilework.triton.plugin.driver"])
def test_importing_triton_needs_no_native_code(first):
    script = f"import sys; sys.modules['ttnn'] = None; import {first}, triton; print(*triton.backends.backends)"
    assert "tilework" in run_python(script).stdout.split()
