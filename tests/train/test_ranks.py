"""Processes that share each batch follow one that has it all."""

import json
import sys

import pytest
from support import run_python
from support.ranks import run_python_ranks, run_ranks

TRAINING = """
import hashlib, json, os
import numpy as np, ttml, ttnn

context = ttml.autograd.AutoContext.get_instance()
context.initialize_distributed_context()
ranks = context.get_distributed_context()
config = ttml.models.gpt2.GPT2TransformerConfig()
config.num_blocks, config.num_heads, config.embedding_dim = 2, 2, 64
config.vocab_size, config.max_sequence_length, config.dropout_prob = 36, 16, 0
model = ttml.models.gpt2.create_gpt2_model(config)
parameters = model.parameters()
optimizer = ttml.optimizers.AdamW(parameters, ttml.optimizers.AdamWConfig.make(1e-3))
choose, losses = np.random.default_rng(0), []

def on_device(ids):
    return ttml.autograd.Tensor.from_numpy(ids, ttnn.ROW_MAJOR_LAYOUT, ttnn.uint32)

for _ in range(40):
    batch = (choose.integers(36, size=(4, 1)) + 5 * np.arange(17)) % 36
    mine = batch[ranks.rank() :: ranks.size()]
    optimizer.zero_grad()
    loss = ttml.ops.loss.cross_entropy_loss(model(on_device(mine[:, None, None, :-1])), on_device(mine[:, 1:]))
    loss.backward()
    context.reset_graph()
    ttml.core.distributed.synchronize_gradients(parameters)
    optimizer.step()
    losses.append(loss.to_numpy().item())

weights = hashlib.sha256(b"".join(tensor.to_numpy().tobytes() for tensor in parameters.values())).hexdigest()
with open(f"{os.environ['RESULTS']}/{ranks.rank()} of {ranks.size()}", "w") as file:
    json.dump([losses, weights], file)
"""


def test_two_ranks_follow_one_chip_and_keep_the_same_weights(tmp_path):
    run_python(TRAINING, RESULTS=str(tmp_path))
    run_python_ranks(2, TRAINING, RESULTS=str(tmp_path))
    (expected, _), (first, first_weights), (second, second_weights) = (
        json.loads((tmp_path / name).read_text()) for name in ("0 of 1", "0 of 2", "1 of 2")
    )
    assert expected[-1] < 0.6 * expected[0]
    assert first != second
    assert [(a + b) / 2 for a, b in zip(first, second, strict=True)] == pytest.approx(expected, rel=0.005)
    assert first_weights == second_weights


DIFFERING = """
import os, numpy as np, ttml, ttnn

context = ttml.autograd.AutoContext.get_instance()
context.initialize_distributed_context()
me = context.get_distributed_context().rank()

def verdict(model):
    x = ttml.autograd.Tensor.from_numpy(np.full((1, 1, 1, 2), me, np.float32))
    ttml.ops.unary.mean(model(x)).backward()
    try:
        ttml.core.distributed.synchronize_gradients(model.parameters())
    except RuntimeError as error:
        return str(error)
    return "alike"

def seeded(seed):
    context.set_seed(seed)
    return ttml.modules.LinearLayer(2, 1)

apart = seeded(me)
for _ in range(2):
    assert "'LinearLayer/bias' has other values on rank 1 than on rank 0" in verdict(apart)

frozen = seeded(0)
frozen.weight.tensor.set_requires_grad(False)
ttnn.multiply_(frozen.weight.tensor.get_value(), 1 + me)
assert "'LinearLayer/weight' has other values" in verdict(frozen)

resumed = seeded(0)
assert verdict(resumed) == "alike"
if me == 1:
    ttml.checkpoints.save(os.environ["FILE"], apart.parameters())
    ttml.checkpoints.load(os.environ["FILE"], resumed.parameters())
assert "has other values" in verdict(resumed)
"""


def test_ranks_whose_weights_differ_are_told_so(tmp_path):
    run_python_ranks(2, DIFFERING, FILE=str(tmp_path / "run"))


PLACE = """
import ttml
context = ttml.autograd.AutoContext.get_instance()
context.initialize_distributed_context()
print(f"{context.get_distributed_context().rank()}/{context.get_distributed_context().size()}\\n", end="")
"""
ALLOCATION = {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "2", "SLURM_PROCID": "0"}


@pytest.mark.parametrize("variables", [{}, ALLOCATION | {"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "2"}])
def test_ranks_of_a_pmix_launcher_join(variables):
    hidden = [word for name in ("SIZE", "RANK", "LOCAL_SIZE") for word in ("-u", f"OMPI_COMM_WORLD_{name}")]
    given = [f"{name}={value}" for name, value in variables.items()]
    assert sorted(run_ranks(2, "env", *hidden, *given, sys.executable, "-c", PLACE).stdout.split()) == ["0/2", "1/2"]


@pytest.mark.parametrize(
    "variables",
    [
        ALLOCATION,
        ALLOCATION | {"SLURM_STEP_ID": "4294967290", "SLURM_STEP_NUM_TASKS": "2"},
        ALLOCATION | {"SLURM_STEP_ID": "3", "SLURM_STEP_NUM_TASKS": "1", "PMIX_RANK": "0"},
    ],
    ids=["sbatch", "salloc", "one task"],
)
def test_a_process_alone_in_an_allocation_is_one_rank(variables):
    assert run_python(PLACE + "assert 'libmpi' not in open('/proc/self/maps').read()", **variables).stdout == "0/1\n"


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        (ALLOCATION | {"SLURM_STEP_ID": "0"}, "use srun --mpi=pmix"),
        ({"PMI_SIZE": "2", "PMI_RANK": "0"}, "started 2 ranks, but MPI finds 1"),
        ({"PMI_RANK": "1"}, "as rank 1, but MPI finds no other"),
    ],
)
def test_a_rank_that_cannot_reach_the_others_fails(variables, cause):
    alone = {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self"}
    result = run_python(PLACE, check=False, **variables, **alone)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr
