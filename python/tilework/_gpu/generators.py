"""Random numbers. A `cuda` generator is one of the CPU's, so a seed gives other values than on a GPU."""

from typing import Any

import torch

from tilework._gpu.places import is_cuda_device
from tilework._gpu.replacing import replace

_Native = torch.Generator


class _CudaGenerator(_Native):  # type: ignore[misc, valid-type]
    device = torch.device("cuda", 0)


class _AnyGenerator(type(_Native)):  # type: ignore[misc]
    def __call__(cls, device: Any = "cpu") -> Any:
        return _CudaGenerator() if is_cuda_device(device) else _Native(device)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _Native)


class Generator(_Native, metaclass=_AnyGenerator):  # type: ignore[misc, valid-type]
    __module__ = "torch"


def install() -> None:
    default = torch.default_generator

    def manual_seed(seed: int) -> None:
        default.manual_seed(int(seed))

    def seed() -> None:
        default.seed()

    replacements = {
        "manual_seed": manual_seed,
        "manual_seed_all": manual_seed,
        "seed": seed,
        "seed_all": seed,
        "initial_seed": default.initial_seed,
        "get_rng_state": lambda device="cuda": default.get_state(),
        "get_rng_state_all": lambda: [default.get_state()],
        "set_rng_state": lambda new_state, device="cuda": default.set_state(new_state),
        "set_rng_state_all": lambda new_states: [default.set_state(state) for state in new_states],
    }
    for module in (torch.cuda, torch.cuda.random):
        replace(module, replacements)
    torch.cuda.default_generators = (default,)
    torch.Generator = Generator
