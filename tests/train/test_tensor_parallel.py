"""Modules that are split over chips, against PyTorch and against their one-chip namesakes."""

import math

import pytest
import torch
from support.gradients import CONTEXT, assert_near, leaf, normal

import ttml
import ttnn
from ttml.autograd import DistributedConfig, PreferredPrecision, Tensor
from ttml.models import WeightTyingType, distributed, gpt2, llama

pytestmark = pytest.mark.usefixtures("context")


def reopen(*mesh, **parallelism):
    CONTEXT.close_device()
    CONTEXT.open_device(mesh)
    CONTEXT.set_seed(3)
    if parallelism:
        CONTEXT.initialize_parallelism_context(DistributedConfig(**parallelism))


def parts(tensor):
    return [ttnn.to_torch(part).double() for part in ttnn.get_device_tensors(tensor)]


def joined(tensor, like):
    """The whole of a tensor that is replicated, or split over all the chips, with the shape of `like`."""
    pieces = parts(tensor)
    if pieces[0].numel() == like.numel():
        assert all(torch.equal(piece, pieces[0]) for piece in pieces)
        return pieces[0]
    return torch.cat(pieces, 2 if pieces[0].shape[3] == like.shape[3] else 3).reshape(like.shape)


@pytest.mark.parametrize("shared_out", [False, True])
@pytest.mark.parametrize("kind", ["row", "column"])
def test_a_split_linear_layer_has_pytorchs_gradients(kind, shared_out):
    """`shared_out` is whether each chip has only its share of the row's input or the column's output."""
    reopen(1, 4)
    whole = [parts(tensor.get_value())[0] for tensor in ttml.modules.LinearLayer(40, 72).parameters().values()]
    bias, weight, x = (values.requires_grad_() for values in (*whole, normal(2, 1, 5, 40)))
    expected, seed = torch.nn.functional.linear(x, weight[0, 0], bias.flatten()), normal(2, 1, 5, 72)
    expected.backward(seed)

    CONTEXT.set_seed(3)
    across, given = ttml.ops.distributed, leaf(x)
    if kind == "row":
        layer = ttml.modules.RowParallelLinear(40, 72, input_is_parallel=shared_out)
        y = layer(across.scatter(given, 3) if shared_out else given)
    else:
        layer = ttml.modules.ColumnParallelLinear(40, 72, gather_output=not shared_out)
        y = layer(given)
        y = across.all_gather(y, 3, grad_output_type=across.GradOutputType.REPLICATED) if shared_out else y
    assert_near(joined(y.get_value(), expected), expected, 4)
    # As upstream's, a row layer with a whole input sums the chips' gradients, but not for its bias.
    share = 4 if kind == "row" and not shared_out else 1
    y.set_grad(leaf(seed / share).get_value())
    y.backward()
    gradients = [bias.grad / share, weight.grad, x.grad]
    for tensor, reference in zip([*layer.parameters().values(), given], gradients, strict=True):
        assert_near(joined(tensor.get_grad(), reference), reference, 4)


@pytest.mark.parametrize(("mesh", "axis"), [((1, 2), None), ((2, 2), 1)])
def test_the_parts_of_a_split_weight_are_not_averaged_with_each_other(mesh, axis):
    reopen(*mesh)
    layer = ttml.modules.RowParallelLinear(8, 4, has_bias=False, shard_dim=axis)
    ttml.ops.unary.sum(layer(leaf(normal(1, 1, 1, 8)))).backward()
    [weight] = layer.parameters().values()
    before = torch.stack(parts(weight.get_grad()))
    ttml.core.distributed.synchronize_gradients(layer.parameters())
    assert not torch.equal(before[0], before[1])
    assert torch.equal(torch.stack(parts(weight.get_grad())), before)


def config_for(family, **changes):
    config = gpt2.GPT2TransformerConfig() if family == "gpt2" else llama.CppLlamaConfig()
    sizes = {"num_blocks": 2, "num_heads": 8, "embedding_dim": 64, "vocab_size": 36, "max_sequence_length": 16}
    sizes |= {"num_groups": 4, "intermediate_dim": 96} if family == "llama" else {}
    for name, value in (sizes | {"dropout_prob": 0, "weight_tying": WeightTyingType.Disabled} | changes).items():
        setattr(config, name, value)
    return config


ONE_CHIP = {"gpt2": gpt2.create_gpt2_model, "llama": llama.create_cpp_llama_model}
SPLIT = {"gpt2": distributed.gpt2.create_gpt2_model, "llama": distributed.llama.create_llama_model}


def backward(model, step, batch_axis=None):
    """The loss of a batch in which each token is the last plus five."""
    first = torch.randint(36, (4, 1), generator=torch.Generator().manual_seed(step))
    rows = ((first + 5 * torch.arange(17)) % 36).numpy()
    mapper = None if batch_axis is None else ttnn.shard_tensor_to_mesh_mapper(CONTEXT.get_device(), 0, batch_axis)
    inputs, targets = (
        Tensor.from_numpy(ids, ttnn.ROW_MAJOR_LAYOUT, ttnn.uint32, mapper)
        for ids in (rows[:, None, None, :-1], rows[:, 1:])
    )
    loss = ttml.ops.loss.cross_entropy_loss(model(inputs), targets)
    loss.backward()
    CONTEXT.reset_graph()
    return torch.stack(parts(loss.get_value(PreferredPrecision.FULL))).mean().item()


def train(model, steps, batch_axis=None):
    """Each step's loss and gradient norm."""
    parameters, history = model.parameters(), []
    optimizer = ttml.optimizers.AdamW(parameters, ttml.optimizers.AdamWConfig.make(2e-3))
    for step in range(steps):
        optimizer.zero_grad()
        history.append(backward(model, step, batch_axis))
        if batch_axis is not None:
            ttml.core.distributed.synchronize_gradients(parameters)
        history.append(parts(ttml.core.clip_grad_norm(parameters, 0.5).get_value(PreferredPrecision.FULL))[-1].item())
        optimizer.step()
    return history


@pytest.mark.parametrize("changes", [{}, {"weight_tying": WeightTyingType.Enabled}, {"vocab_size": 37}])
@pytest.mark.parametrize("family", ONE_CHIP)
def test_a_split_model_has_the_gradients_of_one_chip(family, changes):
    reopen(1, 1)
    model = ONE_CHIP[family](config_for(family, **changes))
    loss = backward(model, 0)
    expected = {name: parts(tensor.get_grad())[0] for name, tensor in model.parameters().items()}
    reopen(1, 4)
    model = SPLIT[family](config_for(family, **changes))
    assert backward(model, 0) == pytest.approx(loss, rel=2e-3)
    assert model.parameters().keys() == expected.keys()
    for name, tensor in model.parameters().items():
        assert (joined(tensor.get_grad(), expected[name]) - expected[name]).norm() < 0.03 * expected[name].norm(), name
    held = sum(math.prod(tensor.shape()) for tensor in model.parameters().values())
    assert held < 0.4 * sum(grad.numel() for grad in expected.values())


@pytest.mark.parametrize("family", ONE_CHIP)
def test_training_with_tensor_and_data_parallelism_follows_one_chip(family):
    reopen(1, 1)
    expected = train(ONE_CHIP[family](config_for(family)), 20)
    assert expected[-2] < 0.7 * expected[0]
    for mesh, parallelism, batch_axis in [((1, 2), {}, None), ((2, 2), {"enable_ddp": True, "enable_tp": True}, 0)]:
        reopen(*mesh, **parallelism)
        history = train(SPLIT[family](config_for(family)), 20, batch_axis)
        assert history[::2] == pytest.approx(expected[::2], rel=0.01)
        # Later norms drift with the rounding of the weights.
        assert history[1:6:2] == pytest.approx(expected[1:6:2], rel=0.01)


def test_replicas_stay_alike_under_dropout_and_a_checkpoint_moves_to_more_chips(tmp_path):
    reopen(1, 2)
    model = SPLIT["gpt2"](config_for("gpt2", dropout_prob=0.3))
    train(model, 10)
    first, second = parts(model.parameters()["transformer/tok_emb/weight"].get_value(PreferredPrecision.FULL))
    assert torch.equal(first, second)
    model.eval()
    loss = backward(model, 0)
    ttml.checkpoints.save(tmp_path / "run", model.parameters())
    reopen(1, 4)
    model = SPLIT["gpt2"](config_for("gpt2"))
    ttml.checkpoints.load(tmp_path / "run", model.parameters())
    assert backward(model, 0) == pytest.approx(loss, rel=2e-3)


def test_what_does_not_divide_is_named():
    reopen(1, 3)
    for make, message in [
        (lambda: ttml.modules.RowParallelLinear(8, 9), "8 input features do not divide among 3 chips"),
        (lambda: ttml.modules.ColumnParallelLinear(9, 8), "8 output features do not divide among 3 chips"),
        (lambda: ttml.modules.ColumnParallelLinear(9, 9, shard_dim=2), "has no axis 2"),
        (lambda: SPLIT["llama"](config_for("llama")), "4 heads of keys and values do not divide among 3 chips"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            make()
    reopen(1, 2, enable_ddp=True)
    with pytest.raises(RuntimeError, match="needs enable_tp"):
        SPLIT["gpt2"](config_for("gpt2"))
