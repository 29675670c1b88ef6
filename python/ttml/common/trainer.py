"""A training loop for a language model."""

from typing import Any

import ttnn
from ttml._native import AutoContext, ModuleBase, OptimizerBase, Tensor, cross_entropy_loss, synchronize_gradients
from ttml.common.data import Tokens, build_causal_mask, get_batch
from ttml.common.utils import get_loss_over_devices


def get_batch_ttml(ids: Tokens, seq_len: int, batch_size: int, use_ddp: bool = False) -> tuple[Tensor, Tensor]:
    """`get_batch` on the mesh. With `use_ddp` each chip has its share of the batch."""
    mapper = ttnn.shard_tensor_to_mesh_mapper(AutoContext.get_instance().get_device(), 0) if use_ddp else None
    tokens, targets = get_batch(ids, seq_len, batch_size)
    return (
        Tensor.from_numpy(tokens[:, None, None], ttnn.ROW_MAJOR_LAYOUT, ttnn.uint32, mapper),
        Tensor.from_numpy(targets, ttnn.ROW_MAJOR_LAYOUT, ttnn.uint32, mapper),
    )


def train(
    cfg: Any,
    model: ModuleBase,
    optim: OptimizerBase,
    train_ids: Tokens,
    use_ddp: bool = False,
    use_tp: bool = False,
) -> tuple[list[float], list[float]]:
    """Each step's loss and, as upstream's, in place of validation that of the first step and of every `eval_every`."""
    mask = Tensor.from_numpy(build_causal_mask(cfg.seq_len), ttnn.TILE_LAYOUT, ttnn.bfloat16)
    losses, reported = [], []
    model.train()
    for step in range(1, cfg.steps + 1):
        optim.zero_grad()
        losses.append(0.0)
        for _ in range(cfg.gradient_accumulation_steps):
            tokens, targets = get_batch_ttml(train_ids, cfg.seq_len, cfg.batch_size, use_ddp)
            loss = cross_entropy_loss(model(tokens, mask), targets) * (1 / cfg.gradient_accumulation_steps)
            loss.backward()
            AutoContext.get_instance().reset_graph()
            losses[-1] += get_loss_over_devices(loss)
        if use_ddp:
            synchronize_gradients(model.parameters())
        optim.step()
        if step == 1 or step % cfg.eval_every == 0:
            reported.append(losses[-1])
            print(f"step {step} of {cfg.steps}: loss {losses[-1]:.4f}")
    return losses, reported
