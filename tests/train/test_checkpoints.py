import json
import pickle
import signal
import subprocess
import sys

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from support import ROOT
from support.fitting import FULL, joined, on_mesh, parameter_of, training_on

import ttml
import ttnn
from ttml import checkpoints, optimizers, schedulers

CONTEXT = ttml.autograd.AutoContext.get_instance()
WEIGHT = torch.arange(8.0).reshape(1, 1, 2, 4)
V1_BATCHES = [[9, 0, 4, 1], [2, 3, 8, 6], [7, 5], [8, 5, 0, 6]]


@pytest.fixture(autouse=True)
def one_chip():
    with training_on(1, 1):
        yield


@pytest.fixture
def file(tmp_path):
    return tmp_path / "run's état.safetensors"


class Run:
    """Its gradients depend on the order of the data, and so on the random state."""

    def __init__(self, seed=7, steps=0, dim=None, weight=WEIGHT, kind="AdamW", samples=10):
        CONTEXT.set_seed(seed)
        self.dim = dim
        self.parameters = {"net/weight": parameter_of(weight, ttnn.bfloat16, dim), "net/frozen": parameter_of(-WEIGHT)}
        self.parameters["net/frozen"].set_requires_grad(False)
        self.optimizer = optimizers.create_optimizer({"type": kind, "lr": 0.5}, self.parameters)
        self.scheduler = schedulers.StepScheduler(self.optimizer, 2, 0.5)
        self.loader = ttml.datasets.DataLoader(range(samples), 4, shuffle=True)
        self.batches = (batch for _ in range(99) for batch in self.loader)
        self.train(steps)

    def parts(self):
        return self.parameters, self.optimizer, self.scheduler, self.loader

    def train(self, steps):
        seen = [next(self.batches) for _ in range(steps)]
        for batch in seen:
            self.parameters["net/weight"].set_grad(on_mesh(WEIGHT - batch[0], dim=self.dim))
            self.optimizer.step()
            self.scheduler.step()
        return seen

    def weight(self):
        return joined(self.parameters["net/weight"].get_value(FULL), 3)

    def snapshot(self, path):
        checkpoints.save(path, *self.parts())
        return path.read_bytes()


@pytest.mark.parametrize("before", [0, 2, 3, 4])
def test_a_resumed_run_is_the_same_run(file, before):
    expected = Run(steps=8).snapshot(file)
    checkpoints.save(file, *Run(steps=before).parts(), notes={"a note": '"ü"\n'})
    resumed = Run(seed=99)
    assert checkpoints.load(file, *resumed.parts()) == checkpoints.read_notes(file) == {"a note": '"ü"\n'}
    resumed.train(8 - before)
    assert resumed.snapshot(file) == expected


def test_the_safetensors_package_reads_and_rewrites_it(file):
    run = Run(steps=2)
    run.snapshot(file)
    arrays = load_file(file)
    assert torch.equal(arrays["model/net/weight"], run.weight())
    assert (arrays["optimizer/steps"].item(), arrays["optimizer/lr"].item()) == (2, 0.25)
    with safe_open(file, "pt") as opened:
        save_file(arrays, file.with_name("rewritten"), opened.metadata())
    other = Run()
    checkpoints.load(file.with_name("rewritten"), other.parameters, random_state=False)
    assert torch.equal(other.weight(), run.weight())


def test_version_1_stays_readable():
    """The file is of `Run(steps=2)`. Its loader has one batch left, and the next epoch draws from its generator."""
    run = Run(seed=99)
    assert checkpoints.load(ROOT / "tests/data/checkpoint_v1.safetensors", *run.parts()) == {"made by": "0.1.0"}
    assert (run.optimizer.get_steps(), run.scheduler.get_last_lr(), CONTEXT.get_seed()) == (2, 0.25, 7)
    assert run.train(2) == V1_BATCHES[2:]
    weight = WEIGHT.clone()
    reference = torch.optim.AdamW([weight])
    for batch, lr in zip(V1_BATCHES, [0.5, 0.5, 0.25, 0.25], strict=True):
        weight.grad, reference.param_groups[0]["lr"] = WEIGHT - batch[0], lr
        reference.step()
    torch.testing.assert_close(run.weight(), weight, rtol=0, atol=1e-4)


def test_a_sharded_run_is_kept_whole_and_moves_between_meshes(file):
    expected = Run(steps=5).snapshot(file)
    with training_on(1, 2):
        Run(steps=2, dim=3).snapshot(file)
    with training_on(2, 2):
        run = Run(dim=3)
        checkpoints.load(file, *run.parts())
        run.train(3)
        assert run.snapshot(file) == expected


def test_chips_that_differ_for_no_known_reason_are_each_kept(file):
    with training_on(1, 2):
        parameter = parameter_of(WEIGHT[..., :2])
        for values, part in zip((-WEIGHT).chunk(2, 3), ttnn.get_device_tensors(parameter.get_value(FULL)), strict=True):
            ttnn.copy_host_to_device_tensor(ttnn.from_torch(values, layout=ttnn.TILE_LAYOUT), part)
        checkpoints.save(file, {"p": parameter})
        assert load_file(file)["model/p"].shape == (2, 1, 1, 2, 2)
        parameter.set_value(ttnn.zeros_like(parameter.get_value()))
        checkpoints.load(file, {"p": parameter})
        assert torch.equal(joined(parameter.get_value(), 3), -WEIGHT)


def test_an_optimizer_written_in_python_is_saved_too(file):
    class Counter(optimizers.OptimizerBase):
        def __init__(self, **state):
            super().__init__({})
            self.state = state

        def get_state_dict(self):
            return self.state

        def set_state_dict(self, state):
            self.state = state

    state = {"large": 2**63, "negative": -3, "fraction": 0.1, "flag": True, "name": "x"}
    checkpoints.save(file, {}, Counter(**state))
    restored = Counter(**dict.fromkeys(state, 0))
    checkpoints.load(file, {}, restored)
    assert restored.state == state


def refusal(file, run):
    before = run.snapshot(file.with_name("before"))
    with pytest.raises(RuntimeError, match="cannot load the checkpoint") as refused:
        checkpoints.load(file, *run.parts())
    assert run.snapshot(file.with_name("after")) == before
    assert str(file) in str(refused.value)
    return str(refused.value)


def test_damage_anywhere_is_found(file):
    whole, run = Run(steps=2).snapshot(file), Run(seed=1, steps=1)
    for length in (0, 5, 100, len(whole) - 1):
        file.write_bytes(whole[:length])
        assert "cut short" in refusal(file, run)
    file.write_bytes(whole + b"\0")
    assert "damaged" in refusal(file, run)
    for place in range(0, len(whole), 7):
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :])
        with pytest.raises(RuntimeError, match="cannot load the checkpoint"):
            checkpoints.load(file, *run.parts())


def test_other_files_are_named_for_what_they_are(file):
    run = Run()
    assert "No such file" in refusal(file, run)
    file.write_text("Not a checkpoint at all.")
    assert "not a safetensors file" in refusal(file, run)
    save_file({"weight": WEIGHT}, file)
    assert "not a checkpoint" in refusal(file, run)
    save_file({"weight": WEIGHT}, file, {"ttml.version": "2"})
    assert "version 2, and this Tilework reads up to 1" in refusal(file, run)
    header = json.dumps({"x": {"dtype": "F32", "shape": [2**31, 2**31], "data_offsets": [0, 0]}}).encode()
    file.write_bytes(len(header).to_bytes(8, "little") + header)
    assert "cannot hold 'x'" in refusal(file, run)


def test_another_runs_checkpoint_changes_nothing(file):
    Run(steps=2).snapshot(file)
    assert "'model/net/weight' does not fit" in refusal(file, Run(weight=torch.ones(3, 3)))
    assert "optimizer is AdamW, not SGD" in refusal(file, Run(kind="SGD"))
    assert "'samples' is 10 in the state, but 11 here" in refusal(file, Run(samples=11, steps=1))
    run = Run()
    run.scheduler = schedulers.LinearScheduler(run.optimizer, 1, 0, 9)
    assert "StepScheduler, not of a LinearScheduler" in refusal(file, run)
    run.parameters["extra"] = run.parameters.pop("net/frozen")
    assert "has no 'model/extra'" in refusal(file, run)
    del run.parameters["extra"]
    assert "has 'model/net/frozen', which is not here" in refusal(file, run)


def test_a_kill_during_a_save_leaves_the_last_checkpoint(file):
    whole = Run(steps=2).snapshot(file)
    # The kernel ends the process when its draft reaches the limit, with nothing unwound.
    script = """import resource, signal, sys, ttml
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
ttml.checkpoints.save(sys.argv[1], {})"""
    assert subprocess.run([sys.executable, "-c", script, file]).returncode == -signal.SIGXFSZ
    assert [draft.stat().st_size for draft in file.parent.glob(".*.tmp")] == [1000]
    assert file.read_bytes() == whole
    with pytest.raises(RuntimeError, match=r"cannot write .* No such file"):
        checkpoints.save(file.with_name("missing") / "file", {})


class Counting(ttml.modules.AbstractModuleBase):
    def __init__(self, start):
        super().__init__()
        self.mean = ttml.modules.Buffer(parameter_of(start * WEIGHT))
        self.count = ttml.modules.Buffer(parameter_of(torch.tensor([[start]]), ttnn.int32))
        self.later = ttml.modules.Buffer(ttml.autograd.Tensor())


def in_python_module(part):
    return ttml.modules.ModuleDict({"layer": ttml.modules.LinearLayer(2, 2), "part": ttml.modules.ModuleList([part])})


def in_built_in_module(part):
    model = ttml.modules.GPTMLP(4, 0)
    model.override_module(part, "fc1")
    return model


@pytest.mark.parametrize(
    "parameters_around",
    [
        lambda part: part.parameters(),
        lambda part: in_python_module(part).parameters(),
        lambda part: in_built_in_module(part).parameters(),
        lambda part: {**in_python_module(part).parameters(), "extra": parameter_of(WEIGHT)},
    ],
)
def test_a_modules_buffers_go_with_its_parameters(file, parameters_around):
    saved, loaded = Counting(1), Counting(0)
    parameters = parameters_around(saved)
    ttnn.multiply_(saved.mean.tensor.get_value(), 2)
    saved.count = ttml.modules.Buffer(parameter_of(torch.tensor([[2**30 + 1]]), ttnn.int32))
    checkpoints.save(file, parameters)
    checkpoints.load(file, parameters_around(loaded))
    assert torch.equal(joined(loaded.mean.tensor.get_value()), 2 * WEIGHT)
    assert loaded.count.tensor.to_numpy().item() == 2**30 + 1
    assert pickle.loads(pickle.dumps(list(parameters))) == list(parameters)

    del loaded.count
    with pytest.raises(RuntimeError, match=r"has 'buffers/.*count', which is not here"):
        checkpoints.load(file, parameters_around(loaded))


@pytest.mark.parametrize(
    "settings",
    [
        {"type": "AdamW", "beta1": 0.5, "beta2": 0.75, "epsilon": 0.125, "weight_decay": 0.25, "amsgrad": True},
        {"type": "SGD", "momentum": 0.5, "dampening": 0.25, "weight_decay": 0.125},
        {"type": "SGD", "momentum": 0.5, "nesterov": True},
    ],
)
def test_an_optimizers_settings_are_restored(file, settings):
    kind = settings.pop("type")
    run, resumed = Run(kind=kind), Run(kind=kind)
    for name, value in settings.items():
        getattr(run.optimizer, f"set_{name}")(value)
    run.train(2)
    run.snapshot(file)
    assert "'samples' is 10" in refusal(file, Run(kind=kind, samples=11, steps=1))
    checkpoints.load(file, *resumed.parts())
    assert {name: getattr(resumed.optimizer, f"get_{name}")() for name in settings} == settings
    assert run.train(1) == resumed.train(1)
    assert torch.equal(run.weight(), resumed.weight())


@pytest.mark.parametrize("dim", [None, 0, 1, -2, -1])
@pytest.mark.parametrize(
    ("dtype", "layout"),
    [(ttnn.bfloat16, ttnn.TILE_LAYOUT), (ttnn.float32, ttnn.ROW_MAJOR_LAYOUT), (ttnn.uint16, ttnn.TILE_LAYOUT)],
)
def test_a_load_fills_the_tensors_that_are_there(file, dim, dtype, layout):
    values = torch.randint(256, (4, 6, 70, 300), generator=torch.Generator().manual_seed(0))
    with training_on(1, 2) as mesh:
        mapper = None if dim is None else ttnn.shard_tensor_to_mesh_mapper(mesh, dim)
        saved, held = (
            ttnn.from_torch(given, dtype, layout=layout, device=mesh, mesh_mapper=mapper)
            for given in (values, 0 * values)
        )
        checkpoints.save(file, {"p": ttml.autograd.Tensor(saved)})
        checkpoints.load(file, {"p": ttml.autograd.Tensor(held)})
        assert torch.equal(joined(held), joined(saved))


@pytest.mark.parametrize("shape", [(), (5,), (0, 3)])
def test_tensors_of_few_dimensions_or_no_values(file, shape):
    values = torch.randn(shape)
    saved, loaded = (ttml.autograd.Tensor(ttnn.from_torch(given)) for given in (values, 0 * values))
    checkpoints.save(file, {"p": saved})
    checkpoints.load(file, {"p": loaded})
    assert torch.equal(ttnn.to_torch(loaded.get_value(FULL)), values)


def test_parameters_made_of_one_tensor_each_get_their_own_values(file):
    checkpoints.save(file, {"a": parameter_of(WEIGHT), "b": parameter_of(-WEIGHT, ttnn.bfloat16)})
    zeros = on_mesh(0 * WEIGHT)
    parameters = {name: ttml.autograd.create_tensor(zeros) for name in "ab"}
    checkpoints.load(file, parameters)
    assert [joined(p.get_value()).tolist() for p in parameters.values()] == [WEIGHT.tolist(), (-WEIGHT).tolist()]
    assert parameters["b"].dtype() == ttnn.float32
