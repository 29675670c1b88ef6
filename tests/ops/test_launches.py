"""What holds for every op, because all go through one launch path."""

import pytest
import torch
from support import TILE, tiled

import ttnn

CALLS = {
    "add": lambda x: ttnn.add(x, x),
    "exp": ttnn.exp,
    "where": lambda x: ttnn.where(x, x, 0),
    "tril": ttnn.tril,
    "matmul": lambda x: ttnn.matmul(x, x, transpose_b=True),
    "linear": lambda x: ttnn.linear(x, x, transpose_a=True),
    "sum": ttnn.sum,
    "max": lambda x: ttnn.max(x, 0),
    "argmax": lambda x: ttnn.argmax(x, 0),
    "softmax": lambda x: ttnn.softmax(x, 0),
    "layer_norm": ttnn.layer_norm,
    "rms_norm": ttnn.rms_norm,
    "transpose": lambda x: ttnn.transpose(x, 0, 1),
    "permute": lambda x: ttnn.permute(x, [1, 0]),
    "concat": lambda x: ttnn.concat([x, x], 1),
    "repeat": lambda x: ttnn.repeat(x, [2, 1]),
    "untilize": ttnn.untilize,
    "clone": ttnn.clone,
    "to_memory_config": lambda x: ttnn.to_memory_config(x, ttnn.L1_MEMORY_CONFIG),
}
ALSO_ON_HOST = {
    "slice": lambda x: x[1:, 3:],
    "pad": lambda x: ttnn.pad(x, [(0, 3)], 1),
    "reshape": lambda x: ttnn.reshape(x, [-1]),
    "typecast": lambda x: ttnn.typecast(x, ttnn.float32),
    "to_layout": lambda x: ttnn.to_layout(x, ttnn.ROW_MAJOR_LAYOUT),
}
EVERY_CALL = CALLS | ALSO_ON_HOST


def sample(device, seed=0):
    return tiled(torch.randn(40, 50, generator=torch.Generator().manual_seed(seed)), device)


@pytest.mark.parametrize("name", EVERY_CALL)
def test_a_cached_call_uses_its_new_buffers(device, name):
    call = EVERY_CALL[name]
    first, second = sample(device, 1), sample(device, 2)
    first_result = call(first)
    before, entries = first_result.to_list(), device.num_program_cache_entries()
    device.set_program_cache_misses_allowed(False)
    second_result = call(second)
    assert device.num_program_cache_entries() == entries > 0
    assert first_result.to_list() == before != second_result.to_list()

    device.disable_and_clear_program_cache()
    assert second_result.to_list() == call(second).to_list()
    assert device.num_program_cache_entries() == 0


def test_a_new_dtype_is_a_cache_miss(device):
    ttnn.exp(sample(device))
    device.set_program_cache_misses_allowed(False)
    with pytest.raises(RuntimeError, match="exp: program cache miss"):
        ttnn.exp(ttnn.ones([40, 50], ttnn.float32, TILE, device))


@pytest.mark.parametrize("name", CALLS)
def test_refuses_a_host_tensor(name):
    with pytest.raises(RuntimeError, match=rf"{name}: .*\[40, 50\].* on the host"):
        CALLS[name](sample(None))


@pytest.mark.parametrize("name", EVERY_CALL)
def test_refuses_a_deallocated_tensor_and_a_closed_device(device, name):
    freed, orphan = sample(device), sample(device)
    ttnn.deallocate(freed)
    with pytest.raises(RuntimeError, match=rf"{name}: Tensor is not allocated.*\[40, 50\]"):
        EVERY_CALL[name](freed)
    EVERY_CALL[name](orphan)
    ttnn.close_device(device)
    with pytest.raises(RuntimeError, match=f"{name}: the device is closed"):
        EVERY_CALL[name](orphan)


def test_refuses_tensors_from_two_devices(monkeypatch):
    monkeypatch.setenv("TILEWORK_BOARD", "n300")
    with ttnn.manage_device(0) as first, ttnn.manage_device(1) as second:
        a, b = sample(first), sample(second)
        for name, call in {
            "add": lambda: a + b,
            "matmul": lambda: ttnn.matmul(a, b, transpose_b=True),
            "concat": lambda: ttnn.concat([a, b]),
            "exp": lambda: ttnn.exp(a, output_tensor=b),
        }.items():
            with pytest.raises(RuntimeError, match=f"{name}: .*same device"):
                call()
