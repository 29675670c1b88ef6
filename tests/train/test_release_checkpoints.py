"""Checkpoints that release 0.1 wrote, each of a `Run` after five steps on a 1x2 mesh."""

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file
from support import ROOT
from support.fitting import FULL, joined, on_mesh, parameter_of, training_on

import ttml
import ttnn
from ttml import checkpoints, optimizers, schedulers
from ttml.modules import AbstractModuleBase, Buffer

CONTEXT = ttml.autograd.AutoContext.get_instance()
FOLDER = ROOT / "tests/data/release_0.1"
FIRST = torch.arange(12.0).reshape(1, 1, 3, 4) / 4 - 1
TRAINED = {"half": (ttnn.bfloat16, None), "full": (ttnn.float32, None), "cut": (ttnn.bfloat16, 3)}
SETTINGS = {
    "AdamW": {"beta1": 0.8, "beta2": 0.9, "epsilon": 1e-3, "weight_decay": 0.2, "amsgrad": True},
    "SGD": {"momentum": 0.7, "dampening": 0.1, "weight_decay": 0.2},
}
# What release 0.1 served and set: five steps before the file, and the four that it would have taken next.
BATCHES = [[3, 1, 2, 5], [9, 7, 6, 8], [0, 4], [0, 3, 5, 1], [7, 8, 4, 2], [6, 9], [8, 1, 7, 6], [5, 9, 2, 4], [3, 0]]
RATES = [0.1, 0.075, 0.1, 0.1, 0.05, 0.05, 0.025, 0.025, 0.0125]


class Net(AbstractModuleBase):
    def __init__(self, scale):
        super().__init__()
        for name, (dtype, dim) in TRAINED.items():
            setattr(self, name, parameter_of(scale * FIRST, dtype, dim))
        self.frozen = parameter_of(-scale * FIRST, ttnn.bfloat16)
        self.blocks = parameter_of(scale * FIRST, ttnn.bfloat8_b)
        self.ids = parameter_of((scale * 4 * FIRST).int(), ttnn.int32)
        self.per_chip = ttml.autograd.create_tensor(ttnn.neg(on_mesh(scale * FIRST, dim=3)))
        for tensor in (self.frozen, self.blocks, self.ids, self.per_chip):
            tensor.set_requires_grad(False)
        self.unsaved = Buffer(parameter_of(FIRST))


class Run:
    def __init__(self, kind, seed, scale):
        CONTEXT.set_seed(seed)
        self.net = Net(scale)
        self.optimizer = optimizers.create_optimizer({"type": kind, "lr": 0.1} | SETTINGS[kind], self.net.parameters())
        stages = schedulers.LinearScheduler(self.optimizer, 0.5, 1, 2), schedulers.StepScheduler(self.optimizer, 2, 0.5)
        self.scheduler = schedulers.SequentialScheduler(self.optimizer, stages, [2, 100])
        self.loader = ttml.datasets.DataLoader(range(10), 4, shuffle=True)
        self.batches = (batch for _ in range(99) for batch in self.loader)

    def parts(self):
        return self.net.parameters(), self.optimizer, self.scheduler, self.loader

    def step(self):
        batch, rate = next(self.batches), self.optimizer.get_lr()
        for name, (_, dim) in TRAINED.items():
            getattr(self.net, name).set_grad(on_mesh(FIRST - batch[0], dim=dim))
        self.optimizer.step()
        self.scheduler.step()
        return batch, pytest.approx(rate)


def pytorch_after(kind, steps):
    weight = FIRST.double()
    if kind == "AdamW":
        optimizer = torch.optim.AdamW([weight], 0.1, (0.8, 0.9), 1e-3, 0.2, amsgrad=True)
    else:
        optimizer = torch.optim.SGD([weight], 0.1, **SETTINGS[kind])
    for batch, rate in zip(BATCHES[:steps], RATES, strict=False):
        weight.grad, optimizer.param_groups[0]["lr"] = FIRST.double() - batch[0], rate
        optimizer.step()
    moments = {key.removesuffix("_buffer"): value for key, value in optimizer.state[weight].items() if key != "step"}
    return weight, moments


def assert_follows_pytorch(run, kind, steps):
    weight, moments = pytorch_after(kind, steps)
    state = run.optimizer.get_state_dict()
    for name, (dtype, dim) in TRAINED.items():
        tensor = getattr(run.net, name)
        assert tensor.dtype() == dtype
        assert torch.equal(joined(tensor.get_value()), joined(tensor.get_value(FULL)).bfloat16().float())
        for ours, theirs in [(tensor, weight), *((state[key][f"Net/{name}"], moments[key]) for key in moments)]:
            expected = theirs.float() if dim else theirs.float().repeat(1, 1, 1, 2)
            torch.testing.assert_close(joined(ours.get_value(FULL), 3), expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("kind", SETTINGS)
def test_it_is_read_whole_and_the_run_goes_on(kind, tmp_path):
    file = FOLDER / f"checkpoint_{kind.lower()}.safetensors"
    with training_on(1, 2):
        run = Run(kind, seed=99, scale=0)
        assert checkpoints.load(file, *run.parts()) == {"text": "a bøok", "empty": ""}
        assert (run.optimizer.get_steps(), CONTEXT.get_seed()) == (5, 11)
        assert_follows_pytorch(run, kind, 5)
        for tensor, expected in [(run.net.frozen, -FIRST), (run.net.blocks, FIRST), (run.net.ids, 4 * FIRST)]:
            assert torch.equal(joined(tensor.get_value()), expected.repeat(2, 1, 1, 1))
        assert torch.equal(joined(run.net.per_chip.get_value(), 3), -FIRST)
        assert torch.equal(joined(run.net.unsaved.tensor.get_value())[:1], FIRST)

        checkpoints.save(tmp_path / "again", *run.parts(), notes=checkpoints.read_notes(file))
        again = load_file(tmp_path / "again")
        # Release 0.1 did not know how an op's result was cut, and stored each chip's part.
        again["model/Net/per_chip"] = torch.stack(again["model/Net/per_chip"].chunk(2, 3))
        for name, array in load_file(file).items():
            assert (again[name].dtype, again[name].tolist()) == (array.dtype, array.tolist()), name
        with safe_open(file, "pt") as old, safe_open(tmp_path / "again", "pt") as new:
            assert old.metadata() | {"ttml.checksum": ""} == new.metadata() | {"ttml.checksum": ""}

        assert [run.step() for _ in range(4)] == list(zip(BATCHES[5:], RATES[5:], strict=True))
        assert_follows_pytorch(run, kind, 9)
