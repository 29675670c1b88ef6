"""Hugging Face's weights give Hugging Face's logits, at once and through a cache."""

import numpy as np
import pytest
import torch
import transformers

import ttml
import ttnn
from ttml.models import llama

SIZES = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4}
SIZES |= {"num_key_value_heads": 2, "vocab_size": 50, "max_position_embeddings": 32}
TOKENS = torch.arange(12)[None] * 7 % 50


def saved(model, folder):
    """Its logits, with no weight left at a value that would hide a mistake."""
    for parameter in model.eval().parameters():
        parameter.data = (parameter.data + torch.randn_like(parameter) * 0.1).bfloat16().float()
    model.save_pretrained(folder, max_shard_size="100KB")
    return model(TOKENS).logits.detach().numpy()[0]


def ids(tokens):
    return ttml.autograd.Tensor.from_numpy(tokens.numpy()[None, None], ttnn.ROW_MAJOR_LAYOUT, ttnn.uint32)


def assert_logits(found, exact):
    np.testing.assert_allclose(found.to_numpy()[0, 0], exact, atol=0.04 * np.abs(exact).max())


@pytest.mark.parametrize(("is_tied", "has_bias"), [(True, False), (False, True)])
def test_llama(context, tmp_path, is_tied, has_bias):
    theirs = transformers.LlamaConfig(**SIZES, tie_word_embeddings=is_tied, attention_bias=has_bias, rms_norm_eps=1e-5)
    exact = saved(transformers.LlamaForCausalLM(theirs), tmp_path)
    tying = ttml.models.WeightTyingType.from_string("enabled" if is_tied else "disabled")
    model = llama.Llama(config := llama.LlamaConfig(**SIZES, weight_tying=tying, attention_bias=has_bias))
    llama.load_from_safetensors(model, tmp_path, config)
    assert_logits(model(ids(TOKENS)), exact)

    cache = ttml.models.KvCache(2, 1, 2, 32, 16)
    for start, end in [(0, 9), (9, 10), (10, 12)]:
        mask = ttml.autograd.Tensor.from_numpy(np.tri(end, dtype=np.float32)[None, None, start:])
        assert_logits(model(ids(TOKENS[:, start:end]), mask, cache, end - start), exact[start:end])
    assert cache.get_cache_position() == 12


def test_gpt2(context, tmp_path):
    theirs = transformers.GPT2Config(
        vocab_size=50, n_positions=32, n_embd=64, n_layer=2, n_head=2, activation_function="gelu"
    )
    exact = saved(transformers.GPT2LMHeadModel(theirs), tmp_path)
    config = ttml.models.gpt2.GPT2TransformerConfig()
    config.num_blocks, config.num_heads, config.embedding_dim = 2, 2, 64
    config.vocab_size, config.max_sequence_length, config.dropout_prob = 50, 32, 0
    model = ttml.models.gpt2.create_gpt2_model(config)
    model.load_from_safetensors(tmp_path)
    assert_logits(model(ids(TOKENS)), exact)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"num_hidden_layers": 3}, "there is no 'layers.2"),
        ({"intermediate_size": 128}, "not fit"),
        ({"attention_bias": False}, "has a bias"),
    ],
)
def test_another_models_weights_change_nothing(context, tmp_path, change, cause):
    saved(transformers.LlamaForCausalLM(transformers.LlamaConfig(**SIZES, attention_bias=True)), tmp_path)
    model = llama.Llama(config := llama.LlamaConfig(**SIZES | {"attention_bias": True} | change))
    before = model.fc.weight.tensor.to_numpy()
    with pytest.raises(RuntimeError, match=cause):
        llama.load_from_safetensors(model, tmp_path, config)
    np.testing.assert_array_equal(model.fc.weight.tensor.to_numpy(), before)
