"""Modules and models against the same networks written in PyTorch."""

import math

import pytest
import torch
import torch.nn.functional as F
from support.gradients import (
    assert_near,
    attend,
    grad_of,
    join_heads,
    leaf,
    normal,
    on_device,
    rotate,
    split_heads,
    value_of,
)

import ttml
import ttnn
from ttml import models, modules, ops
from ttml.models import RunnerType, WeightTyingType

pytestmark = pytest.mark.usefixtures("context")
WIDTH, HEADS, GROUPS, VOCABULARY, LENGTH = 40, 4, 2, 27, 37


class Weights:
    """A module's parameters in float64, by their names within it."""

    def __init__(self, values):
        self.values = values

    def __truediv__(self, child):
        return Weights({n.removeprefix(f"{child}/"): v for n, v in self.values.items() if n.startswith(f"{child}/")})

    def __getitem__(self, name):
        return self.values.get(name, 0)


def linear(w, x):
    return x @ w["weight"].mT + w["bias"]


def layer_norm(w, x):
    return F.layer_norm(x, x.shape[-1:], eps=1e-6) * w["gamma"] + w["beta"]


def rms_norm(w, x):
    return F.rms_norm(x, x.shape[-1:], eps=1e-5) * w["gamma"]


def embed(w, tokens):
    return w["weight"][0, 0][tokens[:, 0]]


def learnt_positions(w, x):
    return x + w["weight"][:, :, : x.shape[2]]


def fixed_positions(_, x):
    angles = torch.outer(torch.arange(x.shape[2]), 1e4 ** -(torch.arange(0, WIDTH, 2).double() / WIDTH))
    return x + torch.stack([angles.sin(), angles.cos()], -1).flatten(1)


def attention(w, x):
    q, k, v = split_heads(linear(w / "qkv_linear", x), 3 * HEADS).chunk(3, 1)
    return linear(w / "out_linear", join_heads(attend(q, k, v, causal=True)))


def grouped_attention(w, x):
    q = split_heads(linear(w / "q_linear", x), HEADS)
    k, v = split_heads(linear(w / "kv_linear", x), 2 * GROUPS).chunk(2, 1)
    return linear(w / "out_linear", join_heads(attend(rotate(q), rotate(k), v, causal=True)))


def gpt_mlp(w, x):
    return linear(w / "fc2", F.gelu(linear(w / "fc1", x)))


def llama_mlp(w, x):
    return linear(w / "w2", F.silu(linear(w / "w1", x)) * linear(w / "w3", x))


def gpt_block(w, x):
    x = x + attention(w / "attention", layer_norm(w / "ln1", x))
    return x + gpt_mlp(w / "mlp", layer_norm(w / "ln2", x))


def llama_block(w, x):
    x = x + grouped_attention(w / "attention", rms_norm(w / "attention_norm", x))
    return x + llama_mlp(w / "mlp", rms_norm(w / "mlp_norm", x))


def gpt(w, tokens, blocks="gpt_block_"):
    x = embed(w / ("tok_emb" if (w / "tok_emb").values else "fc"), tokens)
    x = (learnt_positions if (w / "pos_emb").values else fixed_positions)(w / "pos_emb", x)
    for i in range(2):
        x = gpt_block(w / f"{blocks}{i}", x)
    last = (w / "ln_fc").values or {"gamma": w["ln_f_gamma"], "beta": w["ln_f_beta"]}
    return linear(w / "fc", layer_norm(last, x))


def llama(w, tokens, blocks="llama_block_"):
    x = embed(w / ("tok_emb" if (w / "tok_emb").values else "fc"), tokens)
    for i in range(2):
        x = llama_block(w / f"{blocks}{i}", x)
    return linear(w / "fc", rms_norm(w / "ln_fc", x))


def perceptron(w, x):
    # Rounded as ours is, since ReLU's slope jumps.
    hidden = linear(w / "layer_0", x)
    return linear(w / "layer_1", F.relu(hidden + (hidden.bfloat16() - hidden).detach()))


def rope():
    return ops.rope.build_rope_params(50, WIDTH // HEADS)


def configured(config, **more):
    sizes = {
        "num_heads": HEADS,
        "embedding_dim": WIDTH,
        "num_blocks": 2,
        "vocab_size": VOCABULARY,
        "max_sequence_length": 50,
        "dropout_prob": 0,
    }
    for name, value in (sizes | more).items():
        setattr(config, name, value)
    return config


def cpp_gpt(**more):
    return models.gpt2.create_gpt2_model(configured(models.gpt2.GPT2TransformerConfig(), **more))


def cpp_llama(**more):
    return models.llama.create_cpp_llama_model(
        configured(models.llama.CppLlamaConfig(), num_groups=GROUPS, intermediate_dim=50, **more)
    )


def nano_gpt(**more):
    return models.NanoGPT(models.NanoGPTConfig(VOCABULARY, 50, WIDTH, 2, HEADS, **{"dropout": 0} | more))


def some_tokens():
    return torch.randint(VOCABULARY, (2, 1, 1, LENGTH))


# What is called with what: x, x and a mask, or tokens.
CASES = {
    "LinearLayer": (lambda: modules.LinearLayer(WIDTH, 7), linear, "x", 1),
    "Embedding": (lambda: modules.Embedding(VOCABULARY, WIDTH), embed, "tokens", 1),
    "LayerNormLayer": (lambda: modules.LayerNormLayer(WIDTH), layer_norm, "x", 1),
    "RMSNormLayer": (lambda: modules.RMSNormLayer(WIDTH), rms_norm, "x", 1),
    "DropoutLayer": (lambda: modules.DropoutLayer(0.5), lambda _, x: x, "x", 0),
    "PositionalEmbedding": (lambda: modules.PositionalEmbedding(50, WIDTH), fixed_positions, "x", 2),
    "TrainablePositionalEmbedding": (lambda: modules.TrainablePositionalEmbedding(50, WIDTH), learnt_positions, "x", 1),
    "RotaryEmbedding": (
        lambda: modules.RotaryEmbedding(ops.rope.build_rope_params(50, WIDTH)),
        lambda _, x: rotate(x),
        "x",
        3,
    ),
    "MultiHeadAttention": (lambda: modules.MultiHeadAttention(WIDTH, HEADS), attention, "masked", 8),
    "GroupedQueryAttention": (
        lambda: modules.GroupedQueryAttention(WIDTH, HEADS, GROUPS, rope(), 0, True),
        grouped_attention,
        "masked",
        8,
    ),
    "GPTMLP": (lambda: modules.GPTMLP(WIDTH), gpt_mlp, "x", 6),
    "LlamaMLP": (lambda: modules.LlamaMLP(WIDTH), llama_mlp, "x", 6),
    "GPTBlock": (lambda: modules.GPTBlock(WIDTH, HEADS), gpt_block, "masked", 12),
    "LlamaBlock": (lambda: modules.LlamaBlock(WIDTH, HEADS, GROUPS, rope()), llama_block, "masked", 12),
    "perceptron": (
        lambda: models.mlp.create_mlp_model(models.mlp.MultiLayerPerceptronParameters.create(WIDTH, [9], 3)),
        perceptron,
        "x",
        4,
    ),
    "regression": (lambda: models.create_linear_regression_model(WIDTH), linear, "x", 1),
    "gpt2": (cpp_gpt, gpt, "tokens", 20),
    "tied gpt2": (
        lambda: cpp_gpt(
            weight_tying=WeightTyingType.Enabled, positional_embedding_type=models.gpt2.PositionalEmbeddingType.Fixed
        ),
        gpt,
        "tokens",
        20,
    ),
    "llama": (cpp_llama, llama, "tokens", 20),
    "NanoGPT": (lambda: nano_gpt(bias=False), lambda w, x: gpt(w, x, "blocks/"), "tokens", 20),
    "Llama": (
        lambda: models.Llama(models.LlamaConfig(WIDTH, 50, 2, HEADS, GROUPS, VOCABULARY, 50)),
        lambda w, x: llama(w, x, "blocks/"),
        "tokens",
        25,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_module_and_its_gradients_match_pytorch(name):
    make, reference, takes, roundings = CASES[name]
    module = make()
    module.eval()
    parameters = {path.partition("/")[2]: tensor for path, tensor in module.parameters().items()}
    weights = {}
    for path, tensor in parameters.items():
        values = normal(*tensor.shape()) / math.sqrt(tensor.shape()[-1]) + path.endswith("gamma")
        weights[path] = values.bfloat16().double().requires_grad_()
        tensor.set_value(on_device(weights[path]))
    x = some_tokens() if takes == "tokens" else normal(2, 1, LENGTH, WIDTH).requires_grad_()
    given = leaf(x)
    result = module(given, leaf(torch.ones(1, 1, LENGTH, LENGTH).tril())) if takes == "masked" else module(given)
    exact = reference(Weights(weights), x)
    assert_near(value_of(result), exact, roundings, "the value")

    grad = normal(*exact.shape)
    ops.unary.sum(result * leaf(grad)).backward()
    exact.backward(grad)
    for path, tensor in parameters.items():
        assert_near(grad_of(tensor), weights[path].grad, roundings, path)
    if takes != "tokens":
        assert_near(grad_of(given), x.grad, roundings, "the input")


def test_every_built_in_module_has_a_case():
    built_in = {n for n, c in vars(modules).items() if isinstance(c, type) and modules.ModuleBase in c.__bases__}
    tested_on_meshes = {"ColumnParallelLinear", "RowParallelLinear"}
    assert built_in - tested_on_meshes - {"AbstractModuleBase"} <= set(CASES)


def gradients(model, tokens):
    tensor = leaf(tokens)
    ops.loss.cross_entropy_loss(model(tensor), tensor).backward()
    return {name: p.get_grad() for name, p in model.parameters().items() if p.is_grad_initialized()}


@pytest.mark.parametrize(
    "make", [lambda **more: cpp_gpt(dropout_prob=0.3, **more), lambda **more: nano_gpt(dropout=0.3, **more)]
)
def test_running_blocks_again_changes_no_gradient_or_random_number(context, make):
    tokens, runs = some_tokens(), []
    for runner in ("default", "memory_efficient"):
        context.set_seed(5)
        grads = gradients(make(runner_type=RunnerType.from_string(runner)), tokens)
        runs.append([ttnn.to_torch(g) for g in grads.values()] + [value_of(modules.LinearLayer(2, 2).weight.tensor)])
    torch.testing.assert_close(*runs, rtol=0, atol=0)


@pytest.mark.parametrize("make", [cpp_gpt, cpp_llama])
def test_each_chip_of_a_mesh_gets_the_gradients_of_one_chip(context, make):
    tokens, runs = some_tokens(), []
    for shape in ([1, 1], [1, 2]):
        context.close_device()
        context.open_device(shape)
        context.set_seed(5)
        runs.append([ttnn.to_torch(ttnn.get_device_tensors(g)[-1]) for g in gradients(make(), tokens).values()])
    torch.testing.assert_close(*runs, rtol=0, atol=0)


@pytest.mark.parametrize("make", [nano_gpt, cpp_gpt])
def test_lora_starts_as_the_model_and_trains_only_its_update(make):
    model, tokens = make(), some_tokens()
    before = value_of(model(leaf(tokens)))
    adapted = modules.LoraModel(model, modules.LoraConfig(rank=3, target_modules=["qkv", "^fc$"]))
    assert torch.equal(value_of(adapted(leaf(tokens))), before)
    assert sorted(name.rpartition("/")[2] for name in gradients(adapted, tokens)) == ["lora_A"] * 3 + ["lora_B"] * 3


def test_lora_adds_its_scaled_update():
    layer, x, up = (
        modules.LoraLinear(modules.LinearLayer(9, 5), modules.LoraConfig(rank=2, alpha=6)),
        normal(1, 1, 4, 9),
        normal(1, 1, 5, 2),
    )
    layer.lora_B.tensor.set_value(on_device(up))
    w = {name: value_of(tensor) for name, tensor in layer.named_parameters()}
    assert_near(value_of(layer(leaf(x))), linear(w, x) + 3 * x @ w["lora_A"].mT @ up.mT, 4)


def test_a_python_module_registers_what_it_is_given():
    class Net(modules.AbstractModuleBase):
        def __init__(self):
            super().__init__()
            self.scale = modules.Parameter(leaf(normal(1)))
            self.table = modules.Buffer(leaf(normal(1)))
            self.layers = modules.ModuleList([modules.LinearLayer(2, 3, False), modules.RMSNormLayer(3)])
            self.heads = modules.ModuleDict({"keys": modules.LinearLayer(3, 1, False)})
            self.again = self.layers[0]

    net = Net()
    assert list(net.parameters()) == ["Net/again/weight", "Net/heads/keys/weight", "Net/layers/1/gamma", "Net/scale"]
    assert [name for name, _ in net.named_children()] == ["layers", "heads", "again"]
    net.eval()
    assert {module.get_run_mode() for module in net.modules()} == {modules.RunMode.EVAL}
    del net.again, net.layers[0], net.heads["keys"]
    net.scale = None
    assert list(net.state_dict()) == ["layers.0.gamma", "table"]
    with pytest.raises(RuntimeError, match="would contain itself"):
        net.layers[0] = net
    with pytest.raises(NotImplementedError, match="Net does not define forward"):
        net()


@pytest.mark.parametrize(
    ("fill", "arguments", "mean", "variance", "bounded"),
    [
        (ttml.init.uniform_init, (1, 4), 2.5, 0.75, True),
        (ttml.init.normal_init, (1, 3), 1, 9, False),
        (ttml.init.constant_init, (2,), 2, 0, True),
        (ttml.init.xavier_uniform_init, (3, 5), 0, 0.25, True),
        (ttml.init.xavier_normal_init, (3, 5), 0, 0.25, False),
        (ttml.init.kaiming_uniform_init, (4,), 0, 0.25, True),
        (ttml.init.kaiming_normal_init, (4,), 0, 0.5, False),
    ],
)
def test_initial_values_have_their_distribution(fill, arguments, mean, variance, bounded):
    tensor = ttml.autograd.Tensor()
    fill(tensor, [1, 1, 200, 200], *arguments)
    values = value_of(tensor)
    assert values.mean() == pytest.approx(mean, abs=0.02 * math.sqrt(variance))
    assert values.var() == pytest.approx(variance, rel=0.03)
    assert ((values - mean).abs().max() <= 1.01 * math.sqrt(3 * variance)) == bounded


@pytest.mark.usefixtures("context")
def test_overriding_changes_what_a_python_module_computes():
    layers = modules.ModuleList([modules.LinearLayer(1, 1, False)])
    layers.override_module(modules.LinearLayer(1, 2, False), "0")
    layers[0].override_tensor(leaf(torch.tensor([[5.0], [7.0]])), "weight")
    assert value_of(layers[0](leaf(torch.ones(1, 1)))).tolist() == [[5, 7]]
