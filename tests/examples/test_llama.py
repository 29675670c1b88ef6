import io
import itertools
import json
import sys

import llama
import pytest
import torch
from gpt2_model import most_likely, sampler
from support.language_models import TEXT, assert_as_accurate_as_bfloat16
from support.meshes import mesh_of
from transformers import LlamaConfig, LlamaForCausalLM

import ttnn


@pytest.fixture(scope="module")
def checkpoint():
    try:
        return llama.find_model(llama.DEFAULT_MODEL, llama.FILES)
    except FileNotFoundError as error:
        pytest.skip(str(error))


def test_logits_of_the_real_model_on_one_chip_and_on_two(checkpoint):
    tokens = llama.load_tokenizer(checkpoint).encode(TEXT)
    runs = []
    for chips in (1, 2):
        with mesh_of(1, chips) as mesh:
            runs.append(
                assert_as_accurate_as_bfloat16(LlamaForCausalLM, checkpoint, llama.load_model(checkpoint, mesh), tokens)
            )
    (*alone, error), (*shared, _) = runs
    ratio = max((a - b).norm() for a, b in zip(alone, shared, strict=True)) / error
    print(f"the mesh's difference from one chip, over that error: {ratio:.2f}")
    assert ratio <= 1.5


@pytest.fixture(params=[(1, 1), (1, 2), (2, 4)], ids=str)
def mesh(request):
    ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D)
    with ttnn.create_mesh_device(ttnn.MeshShape(*request.param)) as opened:
        yield opened


def test_logits_of_a_saved_random_model_with_stretched_positions(tmp_path, mesh):
    torch.manual_seed(0)
    stretch = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 32}
    config = LlamaConfig(
        vocab_size=333,
        hidden_size=72,
        intermediate_size=100,
        num_hidden_layers=2,
        num_attention_heads=6,
        num_key_value_heads=2,
        head_dim=32,
        max_position_embeddings=150,
        initializer_range=0.1,
        rope_parameters={"rope_type": "llama3", "rope_theta": 500.0, **stretch},
    )
    LlamaForCausalLM(config).save_pretrained(tmp_path)
    model = llama.load_model(tmp_path, mesh)
    assert_as_accurate_as_bfloat16(LlamaForCausalLM, tmp_path, model, torch.randint(333, (150,)).tolist())
    with pytest.raises(ValueError, match="from 1 to 150 tokens, but got 151"):
        model.decode(0)
    greedy, cold, hot = (
        list(itertools.islice(model.generate([1, 2, 3], choose), 6))
        for choose in (most_likely, sampler(1e-6, seed=0), sampler(100, seed=0))
    )
    assert greedy == cold != hot


def test_a_chat_remembers_earlier_turns(checkpoint, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["llama.py", "--max-tokens", "16", "--weights", "bfloat8_b"])
    monkeypatch.setattr(sys, "stdin", io.StringIO("What is the capital of France?\nWhich river flows through it?\n"))
    llama.main()
    printed = capsys.readouterr()
    first, second = printed.out.splitlines()
    assert first.startswith("The capital of France is Paris.")
    assert "Seine" in second
    assert "Converting weights" in printed.err


def test_a_bad_folder_is_explained(tmp_path, device):
    settings = {"num_hidden_layers": 1, "num_attention_heads": 1, "hidden_size": 32, "max_position_embeddings": 8}
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    for change, message in (
        ({}, "is not a whole Llama checkpoint"),
        ({"attention_bias": True}, "attention_bias is True"),
        ({"rope_scaling": {"type": "yarn"}}, "rope_type is .*yarn"),
    ):
        (tmp_path / "config.json").write_text(json.dumps(settings | change))
        with pytest.raises(ValueError, match=message):
            llama.load_model(tmp_path, device)
