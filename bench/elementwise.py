"""Every element-wise op and its gradient, on a million values, beside the PyTorch reference that ttnn gives for it."""

import statistics
from collections.abc import Iterator
from functools import partial
from typing import Any

import torch

import ttnn
from bench.timing import Work, race, report
from ttnn.golden import backward, elementwise

SHAPE = (1, 1, 1024, 1024)

# They are in the same table of references, but reduce, move values, take complex tensors or need another board.
LEFT_OUT = """add_ angle bcast conj imag is_imag is_real l1_loss mse_loss multiply_ normalize_global normalize_hw outer
    polar real situ_glu softcap subtract_ concat_bw prod_bw angle_bw conj_bw imag_bw polar_bw real_bw"""
OF_INTEGERS = """bitwise_and bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor gcd lcm
    logical_left_shift logical_right_shift"""
OF_TWO = """add addalpha assign atan2 bias_gelu bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift
    bitwise_xor div div_no_nan divide eq floor_div fmod gcd ge gt hypot isclose lcm ldexp le logaddexp logaddexp2
    logical_and logical_left_shift logical_or logical_right_shift logical_xor lt max maximum min minimum mul multiply ne
    nextafter remainder rsub squared_difference sub subalpha subtract xlogy"""
OF_THREE = "addcdiv addcmul lerp mac snake_beta where"
# A card gives a new tensor where PyTorch hands the gradient itself on.
COPY_THEIR_GRADIENT = "add addalpha assign rsub sub subalpha"
DOMAINS = {
    (0.05, 0.95): "acos asin atanh erfinv logit logiteps",
    (0.1, 8.0): "digamma lgamma log log10 log1p log2 polygamma pow rsqrt sqrt xlogy",
    (2.0, 9.0): "acosh multigammaln",
}
NUMBERS: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(["addalpha", "subalpha", "fill", "heaviside", "leaky_relu", "prelu", "rdiv"], (0.5,)),
    **dict.fromkeys(["relu_max", "relu_min", "rpow", "pow"], (1.5,)),
    **dict.fromkeys(["clamp", "clip", "threshold"], (0.5, 2.0)),
    **dict.fromkeys(["addcdiv_bw", "addcmul_bw", "div_no_nan_bw"], (0.5,)),
    **dict.fromkeys(["fill_bw", "leaky_relu_bw"], ()),
    "polygamma": (1,),
    "polyval": ([0.5, -1.0, 2.0, 1.0],),
}


def names() -> list[str]:
    forward = elementwise.REFERENCES.keys()
    gradients = {f"{name}_bw" for name in forward | backward.FORWARD.keys()}
    return sorted((forward | gradients.intersection(dir(ttnn))) - set(LEFT_OUT.split()))


def operands_of(name: str) -> list[Any]:
    forward = name.removesuffix("_bw")
    count = 3 if forward in OF_THREE.split() else 2 if forward in OF_TWO.split() and name != "div_no_nan_bw" else 1
    if forward in OF_INTEGERS.split():
        return [torch.randint(1, 31, SHAPE, dtype=torch.int32) for _ in range(count)]
    low, high = next((span for span, users in DOMAINS.items() if forward in users.split()), (-4, 4))
    return [torch.empty(SHAPE).uniform_(low, high).bfloat16() for _ in range(count)]


def keeps_results(node: Any) -> bool:
    if any(hasattr(node, saved) for saved in ("_saved_result", "_saved_buffer")):
        return True
    return node is not None and any(keeps_results(earlier) for earlier, _ in node.next_functions)


def their_gradients(name: str, grad: Any, operands: list[Any], numbers: tuple[Any, ...]) -> Work:
    """Both sides start from the operands, so the forward op is timed only if PyTorch keeps its results."""
    leaves = [operand.clone().requires_grad_() for operand in operands]
    forward = partial(backward.FORWARD.get(name) or elementwise.REFERENCES[name], *leaves, *numbers)
    result = forward()
    needs_result = keeps_results(result.grad_fn)

    def gradients() -> Any:
        found = torch.autograd.grad(forward() if needs_result else result, leaves[name == "where" :], grad, True)
        return [one.clone() if one is grad and name in COPY_THEIR_GRADIENT.split() else one for one in found]

    return gradients


def contenders(name: str, device: ttnn.MeshDevice) -> Iterator[Work]:
    forward = name.removesuffix("_bw")
    operands, numbers = operands_of(name), NUMBERS.get(name, NUMBERS.get(forward, ()))
    grads = [torch.randn(SHAPE).bfloat16()] if name != forward else []
    ours = [ttnn.from_torch(x, layout=ttnn.TILE_LAYOUT, device=device) for x in grads + operands]
    yield partial(getattr(ttnn, name), *ours, *numbers)
    for dtype in (torch.float32, torch.bfloat16) if operands[0].is_floating_point() else (torch.int32,):
        theirs = [operand.to(dtype) for operand in operands]
        if grads:
            yield their_gradients(forward, grads[0].to(dtype), theirs, numbers)
        else:
            yield partial(elementwise.REFERENCES[name], *theirs, *numbers)


def run(device: ttnn.MeshDevice) -> None:
    ratios = {}
    for name in names():
        ours, *theirs = race(list(contenders(name, device)), rounds=3, seconds_a_sample=0.005)
        ratios[name] = ours / min(theirs)
        print(f"{name:32} {ours * 1e3:9.3f} {min(theirs) * 1e3:9.3f} {ratios[name]:6.2f}")
    worst = max(ratios, key=ratios.__getitem__)
    report(f"{len(ratios)} element-wise ops: geometric mean", statistics.geometric_mean(ratios.values()), "x", 1)
    report(f"{len(ratios)} element-wise ops: the worst, {worst}", ratios[worst], "x", 2)
