"""Random numbers. A `cuda` generator is one of the CPU's, so a seed gives other values than on a GPU."""

import struct
from typing import Any

import torch

from tilework._gpu.places import is_cuda_device
from tilework._gpu.replacing import replace

_Native = torch.Generator


class _CudaGenerator(_Native):  # type: ignore[misc, valid-type]
    """Its state is a GPU's, a seed and an offset, which libraries pass to their kernels and advance themselves."""

    device = torch.device("cuda", 0)
    _offset = 0
    _state_at_offset = None

    def _stream(self) -> Any:
        return super()

    def manual_seed(self, seed: int) -> Any:
        self._stream().manual_seed(seed)
        self._offset, self._state_at_offset = 0, self._stream().get_state()
        return self

    def initial_seed(self) -> int:
        return int(self._stream().initial_seed())

    def get_offset(self) -> int:
        if self._state_at_offset is None or not torch.equal(self._state_at_offset, self._stream().get_state()):
            # The CPU's state does not fit in an offset, so the stream starts afresh from the next one.
            self.set_offset(self._offset + 4)
        return self._offset

    def set_offset(self, offset: int) -> Any:
        seed = self.initial_seed()
        state = _Native().manual_seed((seed + offset // 4 * 0x9E3779B9) % 2**64).get_state()
        state[:8] = _bytes_of("=Q", seed)
        self._stream().set_state(state)
        self._offset, self._state_at_offset = offset, state
        return self

    def get_state(self) -> Any:
        return _bytes_of("=QQ", self.initial_seed(), self.get_offset())

    def set_state(self, new_state: Any) -> Any:
        seed, offset = struct.unpack("=QQ", bytes(new_state.tolist()))
        return self.manual_seed(seed).set_offset(offset)


class _DefaultCudaGenerator(_CudaGenerator):
    def _stream(self) -> Any:
        return torch.default_generator


def _bytes_of(layout: str, *values: int) -> Any:
    return torch.frombuffer(bytearray(struct.pack(layout, *values)), dtype=torch.uint8)


class _AnyGenerator(type(_Native)):  # type: ignore[misc]
    def __call__(cls, device: Any = "cpu") -> Any:
        return _CudaGenerator() if is_cuda_device(device) else _Native(device)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _Native)


class Generator(_Native, metaclass=_AnyGenerator):  # type: ignore[misc, valid-type]
    __module__ = "torch"


def install() -> None:
    default, on_cuda = torch.default_generator, _DefaultCudaGenerator()

    def manual_seed(seed: int) -> None:
        on_cuda.manual_seed(int(seed))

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
    torch.cuda.default_generators = (on_cuda,)
    torch.Generator = Generator
