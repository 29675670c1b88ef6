"""Llama in TT-NN, with a key-value cache. Every layer runs on the device, and decoding replays one trace.

On a mesh it is tensor-parallel: each chip has some of the heads, of the perceptron's width and of the vocabulary.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from gpt2_model import Weights, on_first_chip
from tqdm import tqdm

import ttnn

TILE = ttnn.TILE_LAYOUT


@dataclass(frozen=True)
class Config:
    layers: int
    heads: int
    kv_heads: int
    head_size: int
    positions: int
    epsilon: float
    rope: Mapping[str, Any]  # Hugging Face's rope_parameters
    head_name: str


def frequencies(config: Config) -> list[float]:
    """The angle by which each pair of a head's values turns from one position to the next."""
    rope = config.rope
    plain = [rope["rope_theta"] ** (-pair / config.head_size) for pair in range(0, config.head_size, 2)]
    if rope["rope_type"] == "default":
        return plain

    def stretched(frequency: float) -> float:
        turns = frequency * rope["original_max_position_embeddings"] / (2 * math.pi)
        kept = min(max((turns - rope["low_freq_factor"]) / (rope["high_freq_factor"] - rope["low_freq_factor"]), 0), 1)
        return float(frequency * (kept + (1 - kept) / rope["factor"]))

    return [stretched(frequency) for frequency in plain]


def on_one_core(tensor: ttnn.Tensor) -> ttnn.Tensor:
    """Decoding ops want each user's tile row on a core of its own."""
    core = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(0, 0))])
    shard = ttnn.ShardSpec(core, [ttnn.TILE_SIZE, tensor.shape[-1]], ttnn.ShardOrientation.ROW_MAJOR)
    memory = ttnn.MemoryConfig(ttnn.TensorMemoryLayout.HEIGHT_SHARDED, ttnn.BufferType.L1, shard)
    return ttnn.to_memory_config(tensor, memory)


def share_out(rows: Any, unit: int, dim: int, device: ttnn.MeshDevice, dtype: ttnn.DataType) -> ttnn.Tensor:
    """Cuts `rows` among the chips in whole units, with zeros to fill the last ones. For `dim` 1 it is transposed."""
    if missing := -len(rows) % (unit * device.get_num_devices()):
        given, rows = rows, rows.new_zeros(len(rows) + missing, rows.shape[1])
        rows[: len(given)] = given
    mapper = ttnn.ShardTensorToMesh(device, dim)
    return ttnn.from_torch(rows.T if dim else rows, dtype, layout=TILE, device=device, mesh_mapper=mapper)


def axes_of(device: ttnn.MeshDevice) -> list[int]:
    """A 1D fabric joins the chips of a row or of a column, so a collective takes those in turn."""
    return [axis for axis in (1, 0) if device.shape[axis] > 1]


def summed_product(x: ttnn.Tensor, matrix: ttnn.Tensor) -> ttnn.Tensor:
    """Each chip has a part of the inner dimension. The parts' sums stay in float32 until they are added."""
    if x.device().get_num_devices() == 1:
        return x @ matrix
    sums = ttnn.matmul(x, matrix, dtype=ttnn.float32)
    for axis in axes_of(x.device()):
        sums = ttnn.all_reduce(sums, cluster_axis=axis)
    return ttnn.typecast(sums, x.dtype)


Rotate = Callable[[ttnn.Tensor], ttnn.Tensor]


class Rotary:
    """Turns neighbouring pairs of values by their position's angles."""

    def __init__(self, config: Config, device: ttnn.MeshDevice) -> None:
        positions = ttnn.arange(0, config.positions, dtype=ttnn.float32, device=device, layout=TILE)
        rates = ttnn.from_torch(np.repeat([frequencies(config)], 2, axis=1), ttnn.float32, layout=TILE, device=device)
        angles = ttnn.reshape(positions, [-1, 1]) * rates
        self.tables = [
            ttnn.to_layout(ttnn.typecast(wave(angles), ttnn.bfloat16), ttnn.ROW_MAJOR_LAYOUT)
            for wave in (ttnn.cos, ttnn.sin)
        ]
        quarter_turn = np.kron(np.eye(ttnn.TILE_SIZE // 2), [[0, 1], [-1, 0]])[None, None]
        self.quarter_turn = ttnn.from_torch(quarter_turn, ttnn.bfloat16, layout=TILE, device=device)

    def at(self, positions: ttnn.Tensor, *, decoding: bool) -> Rotate:
        cos, sin = (ttnn.unsqueeze_to_4D(ttnn.embedding(positions, table, layout=TILE)) for table in self.tables)
        turn = self.quarter_turn
        if decoding:
            cos, sin, turn = on_one_core(cos), on_one_core(sin), on_one_core(turn)
        return lambda x: ttnn.experimental.rotary_embedding_llama(x, cos, sin, turn, is_decode_mode=decoding)


class Block:
    """Attention and a gated perceptron, each added to its input."""

    def __init__(self, config: Config, weights: Weights, index: int, device: ttnn.MeshDevice, dtype: ttnn.DataType):
        def stored(name: str) -> Any:
            return weights(f"model.layers.{index}.{name}.weight")

        def widening(values: Any, unit: int = 1) -> ttnn.Tensor:
            return share_out(values, unit, 1, device, dtype)

        def narrowing(values: Any, unit: int = 1) -> ttnn.Tensor:
            return share_out(values.T, unit, 0, device, dtype)

        def in_pairs(values: Any) -> Any:
            """Hugging Face pairs each value of a head's first half with one of its second; the op pairs neighbours."""
            return values.unflatten(0, (-1, 2, config.head_size // 2)).transpose(1, 2).flatten(0, 2)

        # A key head stays on one chip with the query heads that use it.
        size, group = config.head_size, config.heads // config.kv_heads
        kv_heads = math.ceil(config.kv_heads / device.get_num_devices())
        self.config = replace(config, heads=kv_heads * group, kv_heads=kv_heads)
        self.attention_norm, self.mlp_norm = (
            ttnn.from_torch(stored(name), ttnn.bfloat16, layout=TILE, device=device)
            for name in ("input_layernorm", "post_attention_layernorm")
        )
        query, key, value = (stored(f"self_attn.{letter}_proj") for letter in "qkv")
        self.to_heads = ttnn.concat(
            [widening(in_pairs(query), size * group), widening(in_pairs(key), size), widening(value, size)], dim=-1
        )
        self.from_heads = narrowing(stored("self_attn.o_proj"), size * group)
        self.gate, self.widen = widening(stored("mlp.gate_proj")), widening(stored("mlp.up_proj"))
        self.narrow = narrowing(stored("mlp.down_proj"))
        # Decoding wants whole tiles of positions.
        length = math.ceil(config.positions / ttnn.TILE_SIZE) * ttnn.TILE_SIZE
        cache_shape = (1, kv_heads, length, size)
        self.keys, self.values = (ttnn.zeros(cache_shape, ttnn.bfloat16, TILE, device) for _ in range(2))

    def __call__(self, x: ttnn.Tensor, rotate: Rotate, position: ttnn.Tensor | None) -> ttnn.Tensor:
        fused = ttnn.rms_norm(x, epsilon=self.config.epsilon, weight=self.attention_norm) @ self.to_heads
        heads = (
            self.attend_to_prompt(fused, rotate) if position is None else self.attend_to_cache(fused, rotate, position)
        )
        x = x + summed_product(ttnn.experimental.nlp_concat_heads(heads), self.from_heads)
        normal = ttnn.rms_norm(x, epsilon=self.config.epsilon, weight=self.mlp_norm)
        return x + summed_product(
            ttnn.linear(normal, self.gate, activation="silu") * (normal @ self.widen), self.narrow
        )

    def attend_to_prompt(self, fused: ttnn.Tensor, rotate: Rotate) -> ttnn.Tensor:
        query, key, value = ttnn.experimental.nlp_create_qkv_heads(
            fused, num_heads=self.config.heads, num_kv_heads=self.config.kv_heads, transpose_k_heads=False
        )
        key = rotate(key)
        ttnn.fill_cache(self.keys, key, 0)
        ttnn.fill_cache(self.values, value, 0)
        return ttnn.transformer.scaled_dot_product_attention(rotate(query), key, value)

    def attend_to_cache(self, fused: ttnn.Tensor, rotate: Rotate, position: ttnn.Tensor) -> ttnn.Tensor:
        query, key, value = ttnn.experimental.nlp_create_qkv_heads_decode(
            fused, num_heads=self.config.heads, num_kv_heads=self.config.kv_heads
        )
        ttnn.experimental.paged_update_cache(self.keys, rotate(key), update_idxs_tensor=position)
        ttnn.experimental.paged_update_cache(self.values, value, update_idxs_tensor=position)
        heads = ttnn.transformer.scaled_dot_product_attention_decode(
            rotate(query), self.keys, self.values, cur_pos_tensor=position
        )
        return ttnn.transpose(heads, 1, 2)


class Llama:
    """One sequence at a time: `prefill` starts it, and `decode` adds a token."""

    def __init__(self, config: Config, weights: Weights, device: ttnn.MeshDevice, dtype: ttnn.DataType = ttnn.bfloat16):
        self.config = config
        self.device = device
        self.length = 0
        self.blocks = [
            Block(config, weights, index, device, dtype)
            for index in tqdm(range(config.layers), "Converting weights", unit="layer", leave=False)
        ]
        self.token_table = ttnn.from_torch(weights("model.embed_tokens.weight"), ttnn.bfloat16, device=device)
        self.head = share_out(weights(config.head_name), 1, 1, device, dtype)
        self.final_norm = ttnn.from_torch(weights("model.norm.weight"), ttnn.bfloat16, layout=TILE, device=device)
        self.rotary = Rotary(config, device)

        # A trace reads and writes fixed addresses, and can hold only ops that have run before.
        self.token, self.position = (ttnn.zeros([1], ttnn.uint32, device=device) for _ in range(2))
        self._step()
        self.trace = ttnn.begin_trace_capture(device)
        self.next_logits = self._step()
        ttnn.end_trace_capture(device, self.trace)

    def prefill(self, tokens: Sequence[int], *, last_only: bool = False) -> ttnn.Tensor:
        """The logits [1, 1, tokens, vocabulary] for what follows each token."""
        return on_first_chip(self._start(tokens, last_only=last_only))

    def decode(self, token: int) -> ttnn.Tensor:
        """The logits for what follows the sequence so far and `token`. The next call overwrites them."""
        return on_first_chip(self._add(token))

    def generate(self, prompt: Sequence[int], choose: Callable[[ttnn.Tensor], int]) -> Iterator[int]:
        """Yields tokens until the model's positions run out. `choose` gets the logits that every chip has."""
        token = choose(self._start(prompt, last_only=True))
        while self.length < self.config.positions:
            yield token
            token = choose(self._add(token))
        yield token

    def _start(self, tokens: Sequence[int], *, last_only: bool) -> ttnn.Tensor:
        self._grow_to(len(tokens))
        indices, positions = (
            ttnn.from_torch(np.array(numbers), ttnn.uint32, device=self.device)
            for numbers in (tokens, range(len(tokens)))
        )
        x = self._hidden(indices, self.rotary.at(positions, decoding=False), None)
        return self._logits(x[:, :, -1:] if last_only else x)

    def _add(self, token: int) -> ttnn.Tensor:
        self._grow_to(self.length + 1)
        for number, tensor in ((token, self.token), (self.length - 1, self.position)):
            ttnn.copy_host_to_device_tensor(ttnn.from_torch(np.array([number]), ttnn.uint32), tensor)
        ttnn.execute_trace(self.device, self.trace)
        return self.next_logits

    def _grow_to(self, length: int) -> None:
        if not 0 < length <= self.config.positions:
            raise ValueError(f"the model takes from 1 to {self.config.positions} tokens, but got {length}")
        self.length = length

    def _step(self) -> ttnn.Tensor:
        rotate = self.rotary.at(self.position, decoding=True)
        return self._logits(self._hidden(self.token, rotate, ttnn.typecast(self.position, ttnn.int32)))

    def _hidden(self, tokens: ttnn.Tensor, rotate: Rotate, position: ttnn.Tensor | None) -> ttnn.Tensor:
        x = ttnn.unsqueeze_to_4D(ttnn.embedding(tokens, self.token_table, layout=TILE))
        for block in self.blocks:
            x = block(x, rotate, position)
        return x

    def _logits(self, x: ttnn.Tensor) -> ttnn.Tensor:
        normal = ttnn.rms_norm(x, epsilon=self.config.epsilon, weight=self.final_norm)
        logits = ttnn.matmul(normal, self.head, dtype=ttnn.float32)
        if self.device.get_num_devices() == 1:
            return logits
        for axis in axes_of(self.device):
            logits = ttnn.all_gather(logits, -1, cluster_axis=axis)
        return logits[..., : self.token_table.shape[0]]
