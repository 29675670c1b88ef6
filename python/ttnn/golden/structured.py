"""References for products, reductions, norms and the ops that move values."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from ttnn.golden.elementwise import activated

Reference = Callable[..., Any]


def _reduction(function: Reference) -> Reference:
    def reference(input_tensor: Any, dim: Any = None, keepdim: bool = False, scalar: float = 1.0) -> Any:
        dims = tuple(range(input_tensor.dim())) if dim is None else dim
        return function(input_tensor * scalar if scalar != 1 else input_tensor, dim=dims, keepdim=keepdim)

    return reference


def _spread(function: Reference) -> Reference:
    def reference(
        input_tensor: Any, dim: Any = None, keepdim: bool = False, scalar: float = 1.0, correction: bool = True
    ) -> Any:
        return function(input_tensor * scalar, dim=dim, keepdim=keepdim, correction=int(correction))

    return reference


def _scan(function: Reference) -> Reference:
    return lambda x, dim, reverse_order=False: (
        function(x.flip(dim), dim).flip(dim) if reverse_order else function(x, dim)
    )


def _linear(
    input_tensor_a: Any,
    input_tensor_b: Any,
    bias: Any = None,
    transpose_a: bool = False,
    transpose_b: bool = False,
    activation: Any = None,
) -> Any:
    a = input_tensor_a.mT if transpose_a else input_tensor_a
    product = a @ (input_tensor_b.mT if transpose_b else input_tensor_b).to(a.dtype)
    return activated(product if bias is None else product + bias, [activation])


def _norm(centres: bool) -> Reference:
    def reference(
        input_tensor: Any,
        weight: Any = None,
        bias: Any = None,
        epsilon: float = 1e-12,
        residual_input_tensor: Any = None,
    ) -> Any:
        x = input_tensor.float() + (0 if residual_input_tensor is None else residual_input_tensor)
        x = x - x.mean(-1, keepdim=True) if centres else x
        x = x * (x.square().mean(-1, keepdim=True) + epsilon).rsqrt()
        x = x if weight is None else x * weight.flatten()
        return (x if bias is None else x + bias.flatten()).to(input_tensor.dtype)

    return reference


def _split_heads(
    input_tensor: Any,
    kv_input_tensor: Any = None,
    *,
    num_heads: int,
    num_kv_heads: int | None = None,
    transpose_key: bool = True,
) -> tuple[Any, Any, Any]:
    joined = input_tensor if kv_input_tensor is None else torch.cat([input_tensor, kv_input_tensor], -1)
    shared = num_kv_heads or num_heads
    heads = joined.unflatten(-1, (num_heads + 2 * shared, -1)).transpose(1, 2)
    query, key, value = heads.split([num_heads, shared, shared], 1)
    return query, key.mT if transpose_key else key, value


def _attention_softmax(input_tensor: Any, head_size: int | None = None, attention_mask: Any = None) -> Any:
    scores = input_tensor * (head_size or 1) ** -0.5
    return (scores if attention_mask is None else scores + attention_mask).softmax(-1)


def _concat(tensors: Any, dim: int = 0, groups: int = 1) -> Any:
    parts = [tensor.tensor_split(groups, dim) for tensor in tensors]
    return torch.cat([part for group in zip(*parts, strict=True) for part in group], dim)


def _pad(input_tensor: Any, padding: Any, value: float = 0) -> Any:
    return functional.pad(input_tensor, [side for pair in reversed(padding) for side in pair], value=value)


def _slice(input_tensor: Any, slice_start: Any, slice_end: Any, slice_step: Any = None) -> Any:
    return input_tensor[tuple(map(slice, slice_start, slice_end, slice_step or [1] * len(slice_end)))]


_UNCHANGED = "clone from_device reallocate to_device to_layout to_memory_config tilize untilize from_torch to_torch"

REFERENCES: dict[str, Reference] = {
    **{name: lambda input_tensor, *_: input_tensor for name in _UNCHANGED.split()},
    "matmul": _linear,
    "linear": _linear,
    "addmm": lambda input_tensor, a, b, alpha=1.0, beta=1.0: torch.addmm(input_tensor, a, b, alpha=alpha, beta=beta),
    "sum": _reduction(torch.sum),
    "mean": _reduction(torch.mean),
    "max": _reduction(torch.amax),
    "min": _reduction(torch.amin),
    "std": _spread(torch.std),
    "var": _spread(torch.var),
    "std_hw": lambda x: x.std((-2, -1), keepdim=True, correction=0),
    "var_hw": lambda x: x.var((-2, -1), keepdim=True, correction=0),
    "prod": lambda x, dim=None, keepdim=False: x.prod() if dim is None else x.prod(dim, keepdim),
    "argmax": lambda x, dim=None, keepdim=False: x.argmax(dim, keepdim),
    "cumsum": _scan(torch.cumsum),
    "cumprod": _scan(torch.cumprod),
    "topk": lambda x, k=32, dim=-1, largest=True, sorted=True: x.topk(k, dim, largest, sorted),
    "sort": lambda x, dim=-1, descending=False: x.sort(dim=dim, descending=descending, stable=True),
    "softmax": lambda x, dim=-1: x.softmax(dim),
    "layer_norm": _norm(centres=True),
    "rms_norm": _norm(centres=False),
    "embedding": lambda x, weight: functional.embedding(x.long(), weight.flatten(0, -2)),
    "reshape": lambda x, shape: x.reshape(tuple(shape)),
    "permute": lambda x, dims: x.permute(tuple(dims)),
    "transpose": lambda x, dim1, dim2: x.transpose(dim1, dim2),
    "squeeze": lambda x, dim=None: x.squeeze() if dim is None else x.squeeze(dim),
    "unsqueeze": lambda x, dim: x.unsqueeze(dim),
    "concat": _concat,
    "stack": lambda tensors, dim=0: torch.stack(list(tensors), dim),
    "split": lambda x, split_size, dim=0: x.split(split_size, dim),
    "repeat": lambda x, repeat_dims: x.repeat(*repeat_dims),
    "repeat_interleave": lambda x, repeats, dim: x.repeat_interleave(repeats, dim),
    "gather": lambda x, dim, index: x.gather(dim, index.long()),
    "scatter_add": lambda x, dim, index, src: x.scatter_add(dim, index.long(), src),
    "index_fill": lambda x, dim, index, value: x.index_fill(dim, index.long(), value),
    "chunk": lambda x, chunks, dim: x.chunk(chunks, dim),
    "narrow": lambda x, dim, start, length: x.narrow(dim, start, length),
    "expand": lambda x, output_shape: x.expand(tuple(output_shape)),
    "roll": lambda x, shifts, dim=(): x.roll(shifts, dim),
    "pad": _pad,
    "slice": _slice,
    "transformer.split_query_key_value_and_split_heads": _split_heads,
    "transformer.concatenate_heads": lambda x: x.transpose(1, 2).flatten(2),
    "transformer.attention_softmax": _attention_softmax,
    "transformer.attention_softmax_": _attention_softmax,  # Upstream's leaves its input alone.
}
