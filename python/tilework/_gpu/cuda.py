"""`torch.cuda` and `torch.accelerator`, for one GPU."""

import uuid
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch

from tilework import NotSupported
from tilework._gpu import graphs, model, streams
from tilework._gpu.places import is_cuda_device
from tilework._gpu.replacing import replace

Function = Callable[..., Any]

# With one device and no work in flight, these have nothing to do.
_DONE_ALREADY = (
    *("init", "_lazy_init", "synchronize", "empty_cache", "empty_host_cache", "ipc_collect", "_sleep"),
    *("reset_peak_memory_stats", "reset_max_memory_allocated", "reset_accumulated_memory_stats"),
)
# The host's allocator is not watched.
_UNMEASURED = ("memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved")
_NOT_IMPLEMENTED = (
    *("cudart", "current_blas_handle", "make_graphed_callables", "memory_snapshot", "memory_summary", "use_mem_pool"),
    *("get_stream_from_external", "caching_allocator_alloc", "set_per_process_memory_fraction"),
    *("utilization", "temperature", "power_draw", "set_sync_debug_mode"),
)


def _require_ours(device: Any) -> None:
    is_default = device is None or isinstance(device, Device) or (isinstance(device, int) and device < 0)
    if not is_default and not is_cuda_device(device):
        raise ValueError(f"Expected a cuda device, but got: {device}")


class Device:
    """Makes the one GPU current, which it is."""

    def __init__(self, device: Any) -> None:
        _require_ours(device)
        self.idx = 0

    def __enter__(self) -> None: ...

    def __exit__(self, *_: object) -> None: ...


def _properties(device: Any = None) -> SimpleNamespace:
    _require_ours(device)
    gpu = model()
    return SimpleNamespace(
        name=gpu.name,
        major=gpu.capability // 10,
        minor=gpu.capability % 10,
        total_memory=gpu.memory_bytes,
        multi_processor_count=gpu.multiprocessors,
        max_threads_per_multi_processor=gpu.threads_per_multiprocessor,
        max_threads_per_block=1024,
        regs_per_multiprocessor=1 << 16,
        warp_size=32,
        shared_memory_per_block=48 << 10,
        shared_memory_per_block_optin=gpu.shared_bytes,
        shared_memory_per_multiprocessor=gpu.shared_bytes + (1024 if gpu.capability >= 80 else 0),
        L2_cache_size=gpu.l2_bytes,
        is_integrated=0,
        is_multi_gpu_board=0,
        gcnArchName=gpu.name,
        uuid=uuid.UUID(int=0),
    )


def _refusing(name: str) -> Function:
    def refuse(*_arguments: object, **_keywords: object) -> None:
        raise NotSupported(f"torch.cuda.{name} is not implemented under --gpu")

    return refuse


def _giving(value: object) -> Function:
    return lambda *_arguments, **_keywords: value


def _typed_constructor(host_type: Any) -> Any:
    """Such as `torch.cuda.FloatTensor`."""

    class Constructor(type):
        def __call__(cls, *arguments: Any) -> Any:
            return host_type(*arguments).cuda()

        def __instancecheck__(cls, tensor: Any) -> bool:
            return isinstance(tensor, host_type) and bool(tensor.is_cuda)

    return Constructor(host_type.__name__, (), {"__module__": "torch.cuda", "dtype": host_type.dtype})


def _empty_strided(size: Any, stride: Any, dtype: Any) -> Any:
    return torch.empty_strided(size, stride, dtype=dtype, device="cuda")


def _shared_functions() -> dict[str, Any]:
    def memory(device: object = None) -> tuple[int, int]:
        return model().memory_bytes, model().memory_bytes

    return {
        **{name: _giving(None) for name in _DONE_ALREADY},
        **{name: _giving(0) for name in (*_UNMEASURED, "current_device", "current_device_index", "current_device_idx")},
        **{name: _giving(0) for name in ("_exchange_device", "_maybe_exchange_device")},
        **{name: _giving(True) for name in ("is_available", "is_initialized")},
        **dict.fromkeys(("set_device", "set_device_index", "set_device_idx"), _require_ours),
        **dict.fromkeys(("device", "device_index", "_DeviceGuard"), Device),
        **dict.fromkeys(("mem_get_info", "get_memory_info"), memory),
        "device_count": _giving(1),
        "memory_stats": lambda device=None: {},
        "current_stream": streams.current_stream,
        "set_stream": streams.set_stream,
    }


def _cudas_own() -> dict[str, Any]:
    kinds = ("Float", "Double", "Half", "BFloat16", "Byte", "Char", "Short", "Int", "Long", "Bool")
    return {
        **{name: _refusing(name) for name in _NOT_IMPLEMENTED},
        **{f"{kind}Tensor": _typed_constructor(getattr(torch, f"{kind}Tensor")) for kind in kinds},
        "get_device_properties": _properties,
        "get_device_name": lambda device=None: _properties(device).name,
        "get_device_capability": lambda device=None: (_properties(device).major, _properties(device).minor),
        "get_arch_list": lambda: [f"sm_{model().capability}"],
        "is_bf16_supported": lambda including_emulation=True: including_emulation or model().capability >= 80,
        "is_tf32_supported": lambda: model().capability >= 80,
        "is_current_stream_capturing": lambda: graphs.capture is not None,
        "_is_compiled": _giving(True),
        "device_of": lambda _tensor: Device(None),
        "default_stream": streams.default_stream,
        "stream": streams.stream,
        "Stream": streams.Stream,
        "Event": streams.Event,
        "StreamContext": streams.stream,
        "CUDAGraph": graphs.CUDAGraph,
        "graph": graphs.graph,
        "graph_pool_handle": graphs.graph_pool_handle,
    }


def install() -> None:
    shared = _shared_functions()
    for module in (torch.cuda, torch.cuda.memory, torch.accelerator):
        replace(module, {name: value for name, value in shared.items() if hasattr(module, name)})
    replace(torch.accelerator, {"current_accelerator": _giving(torch.device("cuda"))})
    replace(torch.cuda, _cudas_own())
    for module in (torch, torch.cuda.streams):
        replace(module, {"Stream": streams.Stream, "Event": streams.Event})
    replace(
        torch._C,
        {
            "_cuda_getCurrentRawStream": lambda _device: streams.current_stream().cuda_stream,
            "_cuda_getDeviceCount": _giving(1),
        },
    )
    # Inductor's kernels are often kept with the code that it generated to call them.
    replace(torch._C._dynamo.guards, {"_empty_strided_cuda": _empty_strided})
    if not torch.backends.cuda.is_built():
        torch.version.cuda = "12.8"
        replace(torch.cuda.nvtx, {"range_push": _giving(0), "range_pop": _giving(0), "mark": _giving(None)})
