import llama
import lora
import numpy as np
import pytest
import torch
from transformers import LlamaForCausalLM

import ttml
from ttml.common.data import get_batch
from ttml.common.utils import set_seed


def adapt(layer, first):
    """Adds the product of two thin matrices to the layer's result, and gives those."""
    a = torch.tensor(first.to_numpy()[0, 0], requires_grad=True)
    b = torch.zeros(layer.out_features, lora.ADAPTER.rank, requires_grad=True)
    layer.register_forward_hook(lambda _, x, y: y + x[0] @ a.T @ b.T * lora.ADAPTER.alpha / lora.ADAPTER.rank)
    return [a, b]


def test_the_loss_follows_pytorchs(request):
    try:
        folder = llama.find_model(llama.DEFAULT_MODEL, llama.FILES)
    except FileNotFoundError as error:
        pytest.skip(str(error))
    request.addfinalizer(ttml.autograd.AutoContext.get_instance().close_device)
    set_seed(0)
    tokens = np.array(llama.load_tokenizer(folder).encode(lora.TEXT), np.uint32)
    batches = [get_batch(tokens, lora.LENGTH, lora.BATCH) for _ in range(12)]
    model, _ = lora.load_model(folder)

    reference, trained, expected = (
        LlamaForCausalLM.from_pretrained(folder, dtype=torch.float32).requires_grad_(False),
        [],
        [],
    )
    for theirs, ours in zip(reference.model.layers, model.model.blocks, strict=True):
        trained += adapt(theirs.self_attn.q_proj, ours.attention.q_linear.lora_A.tensor)
        trained += adapt(theirs.self_attn.o_proj, ours.attention.out_linear.lora_A.tensor)
    optimizer = torch.optim.AdamW(trained, lora.RATE)
    for inputs, targets in torch.tensor(np.array(batches, np.int64)):
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(reference(inputs).logits.flatten(0, 1), targets.flatten())
        loss.backward()
        optimizer.step()
        expected.append(loss.item())

    found = list(lora.losses(model, batches))
    print(f"from {found[0]:.3f} to {found[-1]:.3f}, at most {np.abs(np.divide(found, expected) - 1).max():.2%} apart")
    assert found == pytest.approx(expected, rel=0.02)
    assert found[-1] < 0.95 * found[0]
