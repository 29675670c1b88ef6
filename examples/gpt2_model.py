"""GPT-2 in TT-NN, with a key-value cache. Every layer runs on the device."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import ttnn

# Gives a checkpoint's array, by the name that Hugging Face's GPT2Model has for it.
Weights = Callable[[str], Any]

GELU_TANH = ttnn.UnaryWithParam(ttnn.UnaryOpType.GELU_TANH)


@dataclass(frozen=True)
class Config:
    layers: int
    heads: int
    width: int
    positions: int
    epsilon: float = 1e-5


class Layer:
    """A weight and a bias, for a linear layer or a norm."""

    def __init__(self, weights: Weights, name: str, device: ttnn.MeshDevice, dtype: ttnn.DataType) -> None:
        self.weight = ttnn.from_torch(weights(f"{name}.weight"), dtype, layout=ttnn.TILE_LAYOUT, device=device)
        self.bias = ttnn.from_torch(weights(f"{name}.bias"), ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)

    def project(self, x: ttnn.Tensor, activation: ttnn.UnaryWithParam | None = None) -> ttnn.Tensor:
        return ttnn.linear(x, self.weight, bias=self.bias, activation=activation)

    def normalize(self, x: ttnn.Tensor, config: Config) -> ttnn.Tensor:
        return ttnn.layer_norm(x, epsilon=config.epsilon, weight=self.weight, bias=self.bias)


class Block:
    """Attention and a two-layer perceptron, each added to its input."""

    def __init__(self, config: Config, weights: Weights, index: int, device: ttnn.MeshDevice, dtype: ttnn.DataType):
        self.config = config
        self.attention_norm = Layer(weights, f"h.{index}.ln_1", device, ttnn.bfloat16)
        self.to_heads = Layer(weights, f"h.{index}.attn.c_attn", device, dtype)
        self.from_heads = Layer(weights, f"h.{index}.attn.c_proj", device, dtype)
        self.mlp_norm = Layer(weights, f"h.{index}.ln_2", device, ttnn.bfloat16)
        self.widen = Layer(weights, f"h.{index}.mlp.c_fc", device, dtype)
        self.narrow = Layer(weights, f"h.{index}.mlp.c_proj", device, dtype)
        cache_shape = (1, config.heads, config.positions, config.width // config.heads)
        self.keys = ttnn.zeros(cache_shape, ttnn.bfloat16, ttnn.TILE_LAYOUT, device)
        self.values = ttnn.zeros(cache_shape, ttnn.bfloat16, ttnn.TILE_LAYOUT, device)

    def __call__(self, x: ttnn.Tensor, start: int, mask: ttnn.Tensor | None) -> ttnn.Tensor:
        x = x + self.attend(self.attention_norm.normalize(x, self.config), start, mask)
        return x + self.narrow.project(self.widen.project(self.mlp_norm.normalize(x, self.config), GELU_TANH))

    def attend(self, x: ttnn.Tensor, start: int, mask: ttnn.Tensor | None) -> ttnn.Tensor:
        query, key, value = ttnn.transformer.split_query_key_value_and_split_heads(
            self.to_heads.project(x), num_heads=self.config.heads, transpose_key=False
        )
        if start == 0:
            ttnn.fill_cache(self.keys, key, 0)
            ttnn.fill_cache(self.values, value, 0)
        else:
            key = ttnn.update_cache(self.keys, key, start)[:, :, : start + 1]
            value = ttnn.update_cache(self.values, value, start)[:, :, : start + 1]
        scores = ttnn.matmul(query * query.shape[-1] ** -0.5, key, transpose_b=True)
        shares = ttnn.softmax(scores if mask is None else scores + mask)
        return self.from_heads.project(ttnn.transformer.concatenate_heads(shares @ value))


class GPT2:
    """One sequence at a time: `prefill` starts it, and `decode` adds a token."""

    def __init__(self, config: Config, weights: Weights, device: ttnn.MeshDevice, dtype: ttnn.DataType = ttnn.bfloat16):
        self.config = config
        self.device = device
        self.length = 0
        vocabulary = weights("wte.weight")
        self.token_table = ttnn.from_torch(vocabulary, ttnn.bfloat16, device=device)
        self.head = ttnn.from_torch(vocabulary.T, dtype, layout=ttnn.TILE_LAYOUT, device=device)
        self.position_table = ttnn.from_torch(weights("wpe.weight"), ttnn.bfloat16, device=device)
        self.blocks = [Block(config, weights, index, device, dtype) for index in range(config.layers)]
        self.final_norm = Layer(weights, "ln_f", device, ttnn.bfloat16)

    def prefill(self, tokens: Sequence[int], *, last_only: bool = False) -> ttnn.Tensor:
        """The logits [1, tokens, vocabulary] for what follows each token."""
        blocked = ttnn.full((len(tokens), len(tokens)), -1e30, ttnn.bfloat16, ttnn.TILE_LAYOUT, self.device)
        x = self._hidden(tokens, 0, ttnn.triu(blocked, diagonal=1))
        return self._logits(x[:, -1:] if last_only else x)

    def decode(self, token: int) -> ttnn.Tensor:
        """The logits [1, 1, vocabulary] for what follows the sequence so far and `token`."""
        return self._logits(self._hidden([token], self.length, None))

    def generate(self, prompt: Sequence[int], choose: Callable[[ttnn.Tensor], int]) -> Iterator[int]:
        """Yields tokens until the model's positions run out."""
        token = choose(self.prefill(prompt, last_only=True))
        while self.length < self.config.positions:
            yield token
            token = choose(self.decode(token))
        yield token

    def _hidden(self, tokens: Sequence[int], start: int, mask: ttnn.Tensor | None) -> ttnn.Tensor:
        end = start + len(tokens)
        if not start < end <= self.config.positions:
            raise ValueError(f"the model takes from 1 to {self.config.positions} tokens, but got {end}")
        x = self._embed(tokens, self.token_table) + self._embed(range(start, end), self.position_table)
        for block in self.blocks:
            x = block(x, start, mask)
        self.length = end
        return x

    def _embed(self, rows: Sequence[int], table: ttnn.Tensor) -> ttnn.Tensor:
        indices = ttnn.from_torch(np.array([rows]), ttnn.uint32, device=self.device)
        return ttnn.embedding(indices, table, layout=ttnn.TILE_LAYOUT)

    def _logits(self, x: ttnn.Tensor) -> ttnn.Tensor:
        # GPT-2's logits lie near -100, where bfloat16's steps are 0.5.
        return ttnn.matmul(self.final_norm.normalize(x, self.config), self.head, dtype=ttnn.float32)


def on_first_chip(tensor: ttnn.Tensor) -> ttnn.Tensor:
    return ttnn.get_device_tensors(tensor)[0]


def most_likely(logits: ttnn.Tensor) -> int:
    return int(on_first_chip(ttnn.argmax(logits, dim=-1)).item())


def sampler(temperature: float, seed: int) -> Callable[[ttnn.Tensor], int]:
    """Draws from softmax(logits / temperature), as the largest of the logits plus Gumbel noise."""
    draws = 0

    def sample(logits: ttnn.Tensor) -> int:
        nonlocal draws
        draws += 1
        stream = (seed * 1_000_003 + draws) % 0xFFFFFFFF + 1
        uniform = ttnn.rand(logits.shape, logits.device(), dtype=ttnn.float32, seed=stream)
        return most_likely(logits / temperature - ttnn.log(ttnn.neg(ttnn.log(uniform))))

    return sample
