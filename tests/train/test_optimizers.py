"""Optimizers, schedulers and clipping, against PyTorch's."""

import io
import math

import pytest
import torch
from support.fitting import FULL, joined, on_mesh, parameter_of, training_on
from torch.optim import lr_scheduler

import tilework
import ttml
import ttnn
from ttml import optimizers, schedulers

SHAPES = {"matrix": (1, 1, 70, 100), "bias": (1, 1, 1, 34), "stack": (2, 3, 5, 8)}


@pytest.fixture(autouse=True)
def one_chip():
    torch.manual_seed(0)
    with training_on(1, 1):
        yield


def twins(dtype=ttnn.bfloat16, dim=None):
    theirs = {name: torch.randn(shape).bfloat16().double().requires_grad_() for name, shape in SHAPES.items()}
    return {name: parameter_of(value.detach(), dtype, dim) for name, value in theirs.items()}, theirs


def give_gradients(ours, theirs, dim=None):
    for name, value in theirs.items():
        value.grad = torch.randn(value.shape).bfloat16().double()
        ours[name].set_grad(on_mesh(value.grad, ttnn.bfloat16, dim))


def follow(ours, optimizer, theirs, reference, dim=None):
    for _ in range(12):
        optimizer.zero_grad()
        give_gradients(ours, theirs, dim)
        optimizer.step()
        reference.step()
    for name, value in theirs.items():
        torch.testing.assert_close(joined(ours[name].get_value(FULL), -1), value.float(), rtol=0, atol=1e-5)
        assert torch.equal(
            joined(ours[name].get_value(), -1), joined(ours[name].get_value(FULL), -1).bfloat16().float()
        )


@pytest.mark.parametrize(
    "settings",
    [{}, {"momentum": 0.9, "dampening": 0.3}, {"momentum": 0.8, "nesterov": True, "weight_decay": 0.1}],
)
def test_sgd(settings):
    ours, theirs = twins()
    optimizer = optimizers.SGD(ours, optimizers.SGDConfig.make(0.05, **settings))
    follow(ours, optimizer, theirs, torch.optim.SGD(theirs.values(), 0.05, **settings))


@pytest.mark.parametrize(("amsgrad", "dtype"), [(False, ttnn.bfloat16), (True, ttnn.float32)])
def test_adamw(amsgrad, dtype):
    ours, theirs = twins(dtype)
    optimizer = optimizers.AdamW(ours, optimizers.AdamWConfig.make(0.02, 0.8, 0.9, 1e-3, 0.2, amsgrad))
    follow(ours, optimizer, theirs, torch.optim.AdamW(theirs.values(), 0.02, (0.8, 0.9), 1e-3, 0.2, amsgrad))


def test_each_chip_of_a_mesh_updates_its_own_part():
    with training_on(1, 2):
        ours, theirs = twins(dim=3)
        optimizer = optimizers.create_optimizer({"type": "MorehAdamW", "lr": "2e-2"}, ours)
        follow(ours, optimizer, theirs, torch.optim.AdamW(theirs.values(), 0.02), dim=3)


def test_updates_too_small_for_bfloat16_add_up():
    weight = parameter_of(torch.ones(1, 1), ttnn.bfloat16)
    optimizer = optimizers.SGD({"weight": weight}, optimizers.SGDConfig.make(2**-12))
    weight.set_grad(on_mesh(torch.ones(1, 1)))
    for _ in range(64):
        optimizer.step()
    assert joined(weight.get_value()).item() == 1 - 2**-6


def test_a_tied_weight_is_updated_once_and_frozen_or_unused_ones_not_at_all():
    value = on_mesh(torch.ones(1, 1))
    tied, frozen, unused = (ttml.autograd.create_tensor(value, wanted) for wanted in (True, False, True))
    config = optimizers.SGDConfig.make(0.25, weight_decay=1)
    optimizer = optimizers.SGD({"a": tied, "b": tied, "frozen": frozen, "unused": unused}, config)
    tied.set_grad(value)
    frozen.set_grad(value)
    optimizer.step()
    assert [joined(p.get_value()).item() for p in (tied, frozen, unused)] == [0.5, 1, 1]
    optimizer.zero_grad()
    assert not tied.is_grad_initialized()


def test_a_state_is_copied_and_a_wrong_one_changes_nothing():
    ours, theirs = twins()
    first, second = (optimizers.AdamW(ours, optimizers.AdamWConfig.make(lr)) for lr in (0.5, 0.25))
    give_gradients(ours, theirs)
    first.step()
    state = first.get_state_dict()
    wrong = {**state["exp_avg_sq"], "bias": parameter_of(torch.ones(2, 2))}
    for change, message in [({"exp_avg_sq": wrong}, r"'bias' is .*2, 2"), ({"steps": -1}, "'steps' must be a whole")]:
        with pytest.raises(RuntimeError, match=message):
            second.set_state_dict(state | change)
    assert not joined(second.get_state_dict()["exp_avg"]["bias"].get_value(FULL)).any()

    second.set_state_dict(state)
    first.step()
    assert (second.get_steps(), second.get_lr()) == (1, 0.5)
    mean = joined(second.get_state_dict()["exp_avg"]["bias"].get_value(FULL))
    torch.testing.assert_close(mean, 0.1 * theirs["bias"].grad.float())


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"lr": -1}, "lr must be at least 0"),
        ({"beta2": 1}, "beta2 must be at least 0 and below 1"),
        ({"epsilon": math.nan}, "epsilon"),
        ({"type": "SGD", "nesterov": True}, "nesterov needs a momentum"),
        ({"type": "SGD", "beta1": 0.5}, "SGD has no setting 'beta1'"),
        ({"type": "Lion"}, "no optimizer 'Lion'"),
    ],
)
def test_bad_settings_are_refused(config, message):
    with pytest.raises((RuntimeError, ValueError), match=message):
        optimizers.create_optimizer(config, {})


@pytest.mark.parametrize("p", [2, 1, 3.5, math.inf])
@pytest.mark.parametrize("max_norm", [0.5, 1e6])
def test_clipping(p, max_norm):
    ours, theirs = twins()
    give_gradients(ours, theirs)
    norm = ttml.core.clip_grad_norm(ours | {"tied": ours["matrix"]}, max_norm, p)
    assert norm.to_numpy().item() == pytest.approx(
        torch.nn.utils.clip_grad_norm_(theirs.values(), max_norm, p).item(), 1e-5
    )
    for name, value in theirs.items():
        torch.testing.assert_close(joined(ours[name].get_grad()), value.grad.float(), rtol=2**-8, atol=0)


@pytest.mark.parametrize("p", [2, math.inf])
def test_clipping_can_refuse_a_nan(p):
    weight = parameter_of(torch.ones(1, 3))
    weight.set_grad(on_mesh(torch.tensor([[1, math.nan, 2]])))
    with pytest.raises(RuntimeError, match=r"norm is -?nan"):
        ttml.core.clip_grad_norm({"weight": weight}, 1, p, error_if_nonfinite=True)


def warm_then_drop(optimizer):
    stages = [schedulers.LinearScheduler(optimizer, 0.1, 1, 4), schedulers.StepScheduler(optimizer, 3, 0.5)]
    return schedulers.SequentialScheduler(optimizer, stages, [4, 100])


def their_warm_then_drop(optimizer):
    stages = [lr_scheduler.LinearLR(optimizer, 0.1, 1, 4), lr_scheduler.StepLR(optimizer, 3, 0.5)]
    return lr_scheduler.SequentialLR(optimizer, stages, [4])


@pytest.mark.parametrize(
    ("make", "make_reference"),
    [
        (lambda o: schedulers.StepScheduler(o, 3, 0.5), lambda o: lr_scheduler.StepLR(o, 3, 0.5)),
        (lambda o: schedulers.LinearScheduler(o, 0.2, 0.9, 7), lambda o: lr_scheduler.LinearLR(o, 0.2, 0.9, 7)),
        (lambda o: schedulers.LambdaScheduler(o, math.sqrt), lambda o: lr_scheduler.LambdaLR(o, math.sqrt)),
        (warm_then_drop, their_warm_then_drop),
    ],
)
def test_schedulers_also_when_restored(make, make_reference):
    optimizer, theirs = optimizers.SGD({}, optimizers.SGDConfig.make(0.3)), torch.optim.SGD([torch.ones(1)], 0.3)
    scheduler, reference = make(optimizer), make_reference(theirs)
    for _ in range(12):
        theirs.step()
        reference.step()
        scheduler.step()
        assert optimizer.get_lr() == scheduler.get_last_lr() == pytest.approx(reference.get_last_lr()[0], 1e-6)
        state, scheduler = scheduler.get_state_dict(), make(optimizer)
        scheduler.set_state_dict(state)


def test_bad_schedules_are_refused():
    optimizer, other = (optimizers.SGD({}, optimizers.SGDConfig()) for _ in range(2))
    step = schedulers.StepScheduler(optimizer, 1)
    for refused, message in [
        (lambda: schedulers.StepScheduler(optimizer, 0), "must be positive"),
        (lambda: schedulers.LinearScheduler(optimizer, 0, 1, 0), "total_steps"),
        (lambda: schedulers.SequentialScheduler(optimizer, [step], []), "1 and 0 milestones"),
        (lambda: schedulers.SequentialScheduler(other, [step], [1]), "another optimizer"),
        (lambda: schedulers.LambdaScheduler(optimizer, lambda _: math.nan).step(), "lr must be"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            refused()


def test_comparing_numerics_takes_a_step_once():
    def step():
        weight = parameter_of(torch.ones(1, 1), ttnn.float32, None)
        weight.set_grad(on_mesh(torch.ones(1, 1), ttnn.bfloat16, None))
        optimizers.SGD({"weight": weight}, optimizers.SGDConfig.make(0.25, momentum=0.9)).step()
        return weight.to_numpy().item()

    report = tilework.compare_numerics(step, file=io.StringIO())
    assert (report.fast, report.card) == (0.75, 0.75)


def test_a_new_rate_and_a_new_seed_load_no_program():
    ours, theirs = twins()
    optimizer = optimizers.AdamW(ours, optimizers.AdamWConfig())
    device = ours["bias"].get_value().device()
    entries, masks = [], set()
    # More steps than the cache keeps plans for.
    for step in range(40):
        give_gradients(ours, theirs)
        optimizer.set_lr(1e-3 / (step + 1))
        optimizer.step()
        masks.add(str((ttnn.to_torch(ttml.ops.dropout.dropout(ours["bias"], 0.5).get_value()) == 0).tolist()))
        entries.append(device.num_program_cache_entries())
    assert len(set(entries[1:])) == 1
    assert len(masks) == 40
