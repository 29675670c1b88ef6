"""What PyTorch says and does with `cuda`. The expectations are from its documentation."""

import copy
import ctypes
import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import tilework

CUDA = torch.device("cuda", 0)


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.ones(2, device="cuda"),
        lambda: torch.ones(2, device=0),
        lambda: torch.tensor([1.0, 1.0], device=CUDA),
        lambda: torch.ones(2).cuda(),
        lambda: torch.ones(2).to("cuda:0", torch.half, non_blocking=True),
        lambda: torch.ones(2).to(torch.zeros(1, device="cuda")),
        lambda: torch.ones(2).type_as(torch.zeros(1).cuda()),
        lambda: torch.ones(2).type(torch.cuda.HalfTensor),
        lambda: torch.cuda.FloatTensor([1, 1]),
        lambda: torch.as_tensor(np.ones(2), device="cuda"),
        lambda: torch.ones_like(torch.zeros(2).cuda()),
        lambda: torch.zeros(3).cuda().new_ones(2),
        lambda: (torch.tensor(1.0) + torch.zeros(4).cuda()).chunk(2)[1],
        lambda: torch.cat([torch.ones(1).cuda()] * 2).sort().values,
        lambda: torch.nn.LayerNorm(2).to(device="cuda").weight,
        lambda: copy.deepcopy(torch.nn.LayerNorm(2).cuda()).weight,
        lambda: ThreadPoolExecutor().submit(torch.ones, 2, device="cuda").result(),
    ],
)
def test_a_tensor_is_on_cuda_however_it_got_there(make):
    x = make()
    assert (x.device, x.is_cuda, x.is_cpu, x.get_device(), x.tolist()) == (CUDA, True, False, 0, [1, 1])
    assert (x.cpu().device.type, (x.cpu() + 1).is_cuda) == ("cpu", False)


def test_a_move_is_a_copy():
    array = np.zeros(2, np.float32)
    host = torch.from_numpy(array)
    for moved in (host.cuda(), torch.as_tensor(array, device="cuda")):
        assert moved.cuda() is moved
        moved += 1
        moved.cpu().zero_()
        assert (array.tolist(), moved.tolist()) == ([0, 0], [1, 1])
    assert not host.copy_(moved).is_cuda
    with pytest.raises(TypeError, match=r"Use Tensor\.cpu"):
        moved.numpy()
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        host.to("cuda:1")


def test_the_default_device_and_pinning():
    with torch.device("cuda"):
        assert (torch.ones(1).is_cuda, torch.ones(1, device="cpu").is_cuda) == (True, False)
    assert not torch.ones(1).is_cuda
    pinned = [torch.ones(1).pin_memory(), torch.ones(1, pin_memory=True), torch.ones(1)]
    assert [(x.is_pinned(), x.is_cuda) for x in pinned] == [(True, False), (True, False), (False, False)]


class Double(torch.autograd.Function):
    @staticmethod
    @torch.amp.custom_fwd(device_type="cuda", cast_inputs=torch.float32)
    def forward(ctx, x):
        assert x.dtype == torch.float32
        return 2 * x

    @staticmethod
    @torch.amp.custom_bwd(device_type="cuda")
    def backward(ctx, gradient):
        assert gradient.is_cuda
        return gradient * torch.full((1,), 2.0, device="cuda")


def test_a_backward_pass_is_on_cuda_too():
    host = torch.ones(2, requires_grad=True)
    x = host.cuda()
    x.retain_grad()
    Double.apply(x).cpu().sum().backward()
    assert (x.grad.is_cuda, host.grad.is_cuda, host.grad.tolist()) == (True, False, [2, 2])
    (gradient,) = torch.autograd.grad(Double.apply(x).sum(), x)
    assert gradient.is_cuda


def test_autocast_narrows_products_and_widens_softmax():
    x = torch.ones(2, 2, device="cuda")
    with torch.autocast("cuda"):
        assert torch.is_autocast_enabled()
        assert [y.dtype for y in (x @ x, (x @ x).softmax(0), Double.apply(x @ x))] == [torch.half, *[torch.float] * 2]
        with torch.autocast("cuda", enabled=False):
            assert (x @ x).dtype == torch.float
    assert ((x @ x).dtype, torch.get_autocast_dtype("cpu")) == (torch.float, torch.bfloat16)


def test_generators_repeat():
    draws = []
    for _ in range(2):
        generator = torch.Generator(device="cuda").manual_seed(3)
        torch.cuda.manual_seed(4)
        draws.append([torch.rand(3, device="cuda", generator=own).tolist() for own in (generator, None)])
    assert draws[0] == draws[1]
    assert draws[0][0] != draws[0][1]
    assert generator.device.type == "cuda"
    assert isinstance(torch.default_generator, torch.Generator)


@pytest.mark.parametrize("is_default", [True, False])
def test_a_generators_state_is_a_seed_and_an_offset(is_default):
    own = None if is_default else torch.Generator("cuda")
    generator = (own or torch.cuda.default_generators[0]).manual_seed(7)
    state = generator.get_state()
    assert state.view(torch.int64).tolist() == [7, 0]
    state.view(torch.int64)[1] += 400
    generator.set_state(state)
    assert (generator.initial_seed(), generator.get_offset()) == (7, 400)

    first = torch.rand(3, device="cuda", generator=own)
    saved = generator.get_state()
    second = torch.rand(3, device="cuda", generator=own)
    generator.set_state(saved)
    assert torch.equal(torch.rand(3, device="cuda", generator=own), second)
    assert not torch.equal(first, second)


def test_inductors_allocations_are_on_cuda():
    made = torch._C._dynamo.guards._empty_strided_cuda((2, 3), (1, 2), torch.float16)
    assert (made.is_cuda, made.stride(), made.dtype) == (True, (1, 2), torch.float16)


def test_streams_and_events():
    stream, start, end = torch.cuda.Stream(), *(torch.cuda.Event(enable_timing=True) for _ in range(2))
    with torch.cuda.device(CUDA), torch.cuda.stream(stream):
        assert torch.cuda.current_stream() is stream
        start.record()
        stream.record_event(end)
    assert torch.cuda.current_stream() is torch.cuda.default_stream()
    assert start.elapsed_time(end) >= 0
    with pytest.raises(tilework.NotSupported, match="memory_snapshot"):
        torch.cuda.memory_snapshot()


def test_the_gpu_is_the_same_to_pytorch_and_to_nvml():
    assert (torch.cuda.device_count(), torch.cuda.get_device_capability()) == (1, (8, 6))
    nvml, device, name = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_void_p(), ctypes.create_string_buffer(64)
    assert (nvml.nvmlInit_v2(), nvml.nvmlDeviceGetHandleByIndex_v2(0, ctypes.byref(device))) == (0, 0)
    nvml.nvmlDeviceGetName(device, name, 64)
    assert name.value.decode() == torch.cuda.get_device_name() == "NVIDIA GeForce RTX 3090"


def test_a_saved_tensor_keeps_its_device():
    file = io.BytesIO()
    torch.save([torch.ones(1).cuda(), torch.ones(1)], file)
    for location, expected in ((None, [True, False]), ("cpu", [False, False]), ("cuda", [True, True])):
        loaded = torch.load(io.BytesIO(file.getvalue()), map_location=location)
        assert [x.is_cuda for x in loaded] == expected


def test_a_custom_op_runs_the_kernel_of_its_tensors_device():
    @torch.library.custom_op("under_gpu::number", mutates_args=(), device_types="cuda")
    def number(x: torch.Tensor) -> torch.Tensor:
        return torch.ones(1, device="cuda") * x.is_cuda

    assert number(torch.zeros(1).cuda()).item() == 1
    with pytest.raises(NotImplementedError, match="CPU"):
        number(torch.zeros(1))
    number.register_fake(lambda x: x[..., :1].clone())
    torch.library.opcheck(number, (torch.zeros(1).cuda(),))
    number.register_kernel("cpu")(lambda x: x + 2)
    assert [number(torch.zeros(1, device=name)).item() for name in ("cuda", "cpu")] == [1, 2]


def test_dynamo_loads_and_a_compiled_function_runs():
    from torch._dynamo import trace_rules

    assert trace_rules.get_torch_obj_rule_map()
    assert torch.compile(lambda x: x + torch.ones(1, device="cuda"))(torch.ones(1).cuda()).is_cuda


def test_a_group_that_asks_for_nccl_works(tmp_path):
    torch.distributed.init_process_group("nccl", f"file://{tmp_path}/store", world_size=1, rank=0, device_id=CUDA)
    try:
        x = torch.ones(1, device="cuda")
        torch.distributed.all_reduce(x)
        assert x.item() == 1
    finally:
        torch.distributed.destroy_process_group()
