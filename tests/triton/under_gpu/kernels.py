"""What an RTX 3090 refuses and computes."""

import pytest
import torch
import triton
import triton.language as tl
from triton.runtime.errors import OutOfResources, PTXASError

import tilework


@triton.jit
def product(a, b, c, depth, SIDE: tl.constexpr, STEP: tl.constexpr, PRECISION: tl.constexpr = None):
    i, k = tl.arange(0, SIDE), tl.arange(0, STEP)
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for at in range(0, depth, STEP):
        left, right = tl.load(a + i[:, None] * depth + at + k), tl.load(b + (at + k[:, None]) * SIDE + i)
        total += tl.dot(left, right, input_precision=PRECISION)
    tl.store(c + i[:, None] * SIDE + i, total)


@triton.jit
def increment(x):
    tl.store(x, tl.load(x) + 1)


def ones(*shape, dtype=torch.float32):
    return torch.ones(shape, dtype=dtype, device="cuda")


def test_a_product_of_floats_loses_what_tf32_does():
    a, b, c = torch.randn(16, 16).cuda(), torch.randn(16, 16).cuda(), ones(16, 16)
    cut = [(x.view(torch.int32) & -(2**13)).view(torch.float32).double() for x in (a, b)]
    for precision, exact in ((None, cut[0] @ cut[1]), ("ieee", a.double() @ b.double())):
        compiled = product[(1,)](a, b, c, 16, 16, 16, precision)
        torch.testing.assert_close(c.double(), exact, rtol=0, atol=1e-5)
        assert ("mma.sync" in compiled.asm["ptx"]) == (precision is None)
        assert 8 < compiled.n_regs < 256


def test_what_the_gpu_refuses():
    half = ones(256, 256, dtype=torch.half)
    with pytest.raises(OutOfResources, match="101376"):
        product[(1,)](half, half, half, 256, 32, 256, num_stages=5)
    with pytest.raises(triton.CompilationError):
        product[(1,)](half, half, half, 8, 16, 8)
    with pytest.raises(triton.CompilationError, match="fp8e4nv"):
        increment[(1,)](ones(1).to(torch.float8_e4m3fn))
    with pytest.raises(RuntimeError, match=r"invalid argument.*65536"):
        increment[(1, 65536)](ones(1))
    with pytest.raises(ValueError, match=r"cpu tensor\?\): x of increment"):
        increment[(1,)](torch.ones(1))
    pinned = torch.ones(1).pin_memory()
    increment[(1,)](pinned)
    assert pinned.item() == 2


@triton.jit
def wait_and_clear(x):
    tl.extra.cuda.gdc_wait()
    tl.store(x, 0)


def test_an_instruction_of_a_later_gpu_warns_or_under_the_sanitizer_raises():
    with pytest.raises(PTXASError, match="before sm_90"), tilework.check():
        wait_and_clear[(1,)](ones(1))
    with pytest.warns(tilework.CheckWarning, match="before sm_90"):
        wait_and_clear[(1,)](ones(1))


def test_autotuning_takes_the_first_configuration_that_fits_and_launches_once():
    configs = [triton.Config({"STEP": step}, num_stages=5) for step in (256, 32, 16)]
    tuned = triton.autotune(configs, key=[])(product)
    half, c = ones(256, 256, dtype=torch.half), ones(32, 32, dtype=torch.half)
    tuned[(1,)](half, half, c, 256, 32)
    assert (tuned.best_config, c.unique().tolist()) == (configs[1], [256])
    x = ones(1)
    triton.autotune([triton.Config({}, num_warps=warps) for warps in (4, 2)], key=[])(increment)[(1,)](x)
    assert x.item() == 2


def test_a_graph_runs_when_it_is_replayed_and_not_when_it_is_captured():
    x, graph = ones(1), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        increment[(1,)](x)
        y = x * 10
        increment[(1,)](y)
    assert x.item() == 1
    for start in (1, 5):
        x.fill_(start)
        graph.replay()
        assert (x.item(), y.item()) == (start + 1, 10 * (start + 1) + 1)
