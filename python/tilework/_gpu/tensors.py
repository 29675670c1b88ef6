"""The function mode by which tensors go to `cuda`, say that they are there, and pass that on to results."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.utils import _device

from tilework import NotSupported, _torch_modes
from tilework._gpu import graphs, places
from tilework._gpu.places import Place, is_cuda_device, mark_of, place_of, put, storage_of

Tensor = torch.Tensor
Function = Callable[..., Any]

CUDA = torch.device("cuda", 0)
_handlers: dict[Any, Function] = {}


def _handles(*functions: Any) -> Callable[[Function], Function]:
    def register(handler: Function) -> Function:
        _handlers.update(dict.fromkeys(functions, handler))
        return handler

    return register


def tensors_in(values: Any) -> Iterator[Any]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, (tuple, list)) and value and not isinstance(value[-1], float):
            yield from tensors_in(value)


def _is_on_cuda(tensor: Any) -> bool:
    return bool(place_of(tensor) is Place.CUDA and tensor.is_cpu)


def _answer_on_cuda(function: Any, answer: object) -> None:
    _handlers[function] = lambda func, tensor: answer if _is_on_cuda(tensor) else func(tensor)


_answer_on_cuda(Tensor.device.__get__, CUDA)
_answer_on_cuda(Tensor.is_cuda.__get__, True)
_answer_on_cuda(Tensor.is_cpu.__get__, False)
_answer_on_cuda(Tensor.get_device, 0)


@_handles(torch.device, torch._C._nn._parse_to)
def _as_it_is(func: Function, *args: Any, **kwargs: Any) -> Any:
    return func(*args, **kwargs)


@_handles(Tensor.to)
def _to(_func: object, tensor: Any, *args: Any, **kwargs: Any) -> Any:
    target = kwargs.pop("device", None)
    if args and not isinstance(args[0], torch.dtype):
        target, args = args[0], args[1:]
    if isinstance(target, Tensor):
        target, args = CUDA if _is_on_cuda(target) else target.device, (target.dtype, *args)
    kwargs.update(zip(("dtype", "non_blocking", "copy"), args, strict=False))
    was_on_cuda = _is_on_cuda(tensor)
    goes_to_cuda = was_on_cuda if target is None else is_cuda_device(target)
    if goes_to_cuda != was_on_cuda:
        kwargs["copy"] = True
    result = Tensor.to(tensor, device="cpu" if goes_to_cuda else target, **kwargs)
    if goes_to_cuda != was_on_cuda and result.grad_fn is not None:
        _send_gradient_back(result.grad_fn, Place.CUDA if was_on_cuda else Place.HOST)
    return result if result is tensor else put(result, Place.CUDA if goes_to_cuda else Place.HOST)


def _send_gradient_back(node: Any, place: Place) -> None:
    def moved(gradients: Any, _given: object) -> Any:
        with torch._C.DisableTorchFunction():
            return tuple(None if gradient is None else put(gradient.clone(), place) for gradient in gradients)

    node.metadata[CUDA] = True
    node.register_hook(moved)


@_handles(Tensor.cuda)
def _cuda(func: Function, tensor: Any, device: Any = None, non_blocking: bool = False, **kwargs: Any) -> Any:
    if device is not None and not is_cuda_device(device):
        raise RuntimeError("Invalid device, must be cuda device")
    return _to(func, tensor, CUDA, non_blocking=non_blocking, **kwargs)


@_handles(Tensor.cpu)
def _cpu(func: Function, tensor: Any, **kwargs: Any) -> Any:
    return _to(func, tensor, "cpu", **kwargs)


@_handles(Tensor.type_as)
def _type_as(func: Function, tensor: Any, other: Any) -> Any:
    return _to(func, tensor, other)


@_handles(Tensor.type)
def _type(func: Function, tensor: Any, dtype: Any = None, non_blocking: bool = False) -> Any:
    if dtype is None:
        return func(tensor).replace("torch.", "torch.cuda.") if _is_on_cuda(tensor) else func(tensor)
    if isinstance(dtype, torch.dtype):
        return _to(func, tensor, dtype)
    name = dtype if isinstance(dtype, str) else f"{dtype.__module__}.{dtype.__name__}"
    element = func(torch.zeros(0, device="cpu"), name.replace(".cuda", "")).dtype
    return _to(func, tensor, CUDA if ".cuda" in name else "cpu", element, non_blocking)


@_handles(Tensor.pin_memory)
def _pin_memory(_func: object, tensor: Any) -> Any:
    if _is_on_cuda(tensor):
        raise RuntimeError("cannot pin a CUDA tensor: only dense CPU tensors can be pinned")
    return tensor if place_of(tensor) is Place.PINNED else put(tensor.clone(), Place.PINNED)


@_handles(Tensor.is_pinned)
def _is_pinned(_func: object, tensor: Any) -> bool:
    return place_of(tensor) is Place.PINNED


@_handles(Tensor.record_stream)
def _record_stream(_func: object, _tensor: object, _stream: object) -> None:
    """Work has ended when its call returns, so no stream can still be using the memory."""


@_handles(Tensor.numpy, Tensor.__array__)
def _numpy(func: Function, tensor: Any, *args: Any, **kwargs: Any) -> Any:
    if mark_of(storage_of(tensor)) is not Place.CUDA:
        return func(tensor, *args, **kwargs)
    if not kwargs.get("force"):
        raise TypeError("can't convert cuda:0 device type tensor to numpy. Use Tensor.cpu() to copy it first.")
    return func(tensor.detach().clone(), *args, **kwargs)


@_handles(Tensor.__repr__)
def _repr(func: Function, tensor: Any, **kwargs: Any) -> str:
    text: str = func(tensor, **kwargs)
    return f"{text[:-1]}, device='{CUDA}')" if _is_on_cuda(tensor) and text.endswith(")") else text


@_handles(Tensor.grad.__get__)
def _grad(func: Function, tensor: Any) -> Any:
    gradient = func(tensor)
    return gradient if gradient is None else put(gradient, Place.CUDA if _is_on_cuda(tensor) else Place.HOST)


@_handles(Tensor.backward, torch.autograd.backward, torch.autograd.grad)
def _backward(func: Function, *args: Any, **kwargs: Any) -> Any:
    graphs.refuse_in_capture("a backward pass")
    with places.unmarked_on_cuda(_passes_through_cuda(list(tensors_in(args)))):
        gradients = func(*args, **kwargs)
    if func is not torch.autograd.grad:
        return gradients
    for gradient, source in zip(gradients, args[1], strict=False):
        if gradient is not None and isinstance(source, Tensor):
            put(gradient, Place.CUDA if _is_on_cuda(source) else Place.HOST)
    return gradients


def _passes_through_cuda(roots: list[Any]) -> bool:
    """A loss may have been brought to the host, and its graph then has a move in it."""
    pending, seen = [root.grad_fn for root in roots], {None}
    if any(map(_is_on_cuda, roots)):
        return True
    while pending:
        if (node := pending.pop()) not in seen:
            if CUDA in node.metadata:
                return True
            seen.add(node)
            pending.extend(earlier for earlier, _ in node.next_functions)
    return False


@_handles(torch.as_tensor, torch.asarray)
def _as_tensor(func: Function, data: Any, dtype: Any = None, device: Any = None, **kwargs: Any) -> Any:
    """These share their argument's memory where they can, which across devices they cannot."""
    device = _device.CURRENT_DEVICE if device is None else device
    is_cuda = device is not None and is_cuda_device(device)
    result = _call(func, (data,), {"dtype": dtype, "device": "cpu" if is_cuda else device, **kwargs}, None)
    return result if device is None else _to(func, result, device)


def _asked_place(func: Function, kwargs: dict[str, Any]) -> Place | None:
    """Takes it out of the keywords, which then name the CPU."""
    device = kwargs.get("device")
    if device is None and _device.CURRENT_DEVICE is not None and func in _device._device_constructors():
        device = _device.CURRENT_DEVICE
    is_cuda = isinstance(device, (str, int, torch.device)) and is_cuda_device(device)
    if is_cuda:
        kwargs["device"] = "cpu"
    if kwargs.get("pin_memory"):
        if is_cuda:
            raise RuntimeError("Only dense CPU tensors can be pinned")
        kwargs["pin_memory"] = False
        return Place.PINNED
    return None if device is None else Place.CUDA if is_cuda else Place.HOST


def _call(func: Function, args: Any, kwargs: dict[str, Any], place: Place | None) -> Any:
    """New tensors are in `place`, or else on `cuda` if any argument is."""
    result = func(*args, **kwargs)
    if not isinstance(result, (Tensor, tuple, list)):
        return result
    fresh = [tensor for tensor in tensors_in([result]) if mark_of(storage_of(tensor)) is None]
    if fresh:
        given = list(tensors_in([*args, *kwargs.values()]))
        place = place or (Place.CUDA if any(place_of(tensor) is Place.CUDA for tensor in given) else Place.HOST)
        shared = [storage for storage in map(storage_of, given) if storage is not None]
        for tensor in fresh:
            if storage_of(tensor) not in shared:
                put(tensor, place)
    return result


def _dispatch(func: Function, args: Any, kwargs: dict[str, Any]) -> Any:
    if handler := _handlers.get(func):
        return handler(func, *args, **kwargs)
    try:
        return _call(func, args, kwargs, _asked_place(func, kwargs))
    except NotImplementedError as error:
        if "from the 'CPU' backend" not in str(error) or not any(map(_is_on_cuda, tensors_in(args))):
            raise
        raise NotSupported(
            f"{func} has no kernel for the CPU: under --gpu, Triton kernels run, and CUDA's do not"
        ) from None


class _CudaOnHost(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(self, func: Function, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if graphs.capture is None:
            return _dispatch(func, args, dict(kwargs))
        given = tensors_in([*args, *kwargs.values()])
        return graphs.capture.record(lambda: _dispatch(func, args, dict(kwargs)), lambda: func(*args, **kwargs), given)


def _tag_of(storage: Any) -> str | None:
    return str(CUDA) if mark_of(storage) is Place.CUDA else None


def _restored(storage: Any, location: str) -> Any:
    if not location.startswith("cuda"):
        return None
    places.mark(storage, Place.CUDA)
    return storage


def install() -> None:
    _torch_modes.install(_CudaOnHost())
    torch.serialization.register_package(0, _tag_of, _restored)
