"""What tt-train's example programs use around a model."""

import pickle

import numpy as np
import pytest
from support.ranks import run_python_ranks

import tilework
import ttml
import ttnn
from ttml.common import config, data, schedulers, trainer, utils
from ttml.common.model_factory import TransformerModelFactory

YAML = """
training_config: {batch_size: 4, max_steps: 30, optimizer: {type: AdamW, lr: 3e-3}}  # café
scheduler_config: {max_lr: 4e-3, warmup_steps: 2, hold_steps: 498}
transformer_config: {model_type: llama, num_blocks: 1, num_heads: 2, num_groups: 1, embedding_dim: 64, vocab_size: 20}
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_configuration_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "run.yaml").write_text(YAML, encoding, newline="\r\n")
    rates = schedulers.SpeedrunScheduler(config.SchedulerConfig(config.load_config("run.yaml", tmp_path)))
    assert [rates.lr_at(step) for step in (1, 300, 750, 2000)] == pytest.approx([2e-3, 4e-3, 2e-3, 0])


def test_a_mistyped_setting_is_named():
    with pytest.raises(ValueError, match="batch_size must be a number"):
        config.TrainingConfig({"training_config": {"batch_size": "four"}})


def test_a_configured_model_learns(context, tmp_path):
    (tmp_path / "run.yaml").write_text(YAML)
    settings = config.load_config(tmp_path / "run.yaml")
    utils.set_seed(0)
    model, run = TransformerModelFactory(settings).create_model(), config.TrainingConfig(settings)
    run.seq_len, text = 32, "the tiles go round. " * 20
    tokens = np.array(data.CharTokenizer(text).encode(text), np.uint32)
    losses, _ = trainer.train(run, model, utils.create_optimizer(model, settings), tokens)
    assert losses[0] == pytest.approx(np.log(32), abs=0.2)
    assert losses[-1] < 1


def test_the_memory_tracker_counts_each_segment(context):
    tracker = ttml.core.utils.MemoryUsageTracker
    with tracker.begin_capture():
        held = ttnn.zeros([64, 64], ttnn.bfloat16, ttnn.TILE_LAYOUT, context.get_device())
        tracker.snapshot("made")
        ttnn.add(held, held, memory_config=ttnn.L1_MEMORY_CONFIG)
        ttnn.deallocate(held)
    made, rest, l1 = tracker.get_dram_usage("made"), tracker.get_dram_usage(), tracker.get_l1_usage()
    assert (made.peak, rest.peak, rest.total_deallocations) == (8192, 0, 8192)
    assert (l1.peak_l1, l1.peak_cb, l1.peak_total) == (8192, 12288, 20480)
    tracker.clear()


@pytest.mark.parametrize(
    ("settings", "moves"),
    [
        ({}, False),
        ({"stochastic_rounding": True}, True),
        ({"type": "AdamWFullPrecision"}, True),
        ({"type": "SGD"}, False),
    ],
)
def test_small_steps_are_lost_where_a_card_loses_them(context, settings, moves):
    gain = ttml.autograd.create_tensor(ttnn.ones([32, 32], ttnn.bfloat16, ttnn.TILE_LAYOUT, context.get_device()))
    with tilework.numerics("card"):
        optimizer = ttml.optimizers.create_optimizer({"lr": 3e-4, "weight_decay": 0} | settings, {"gain": gain})
        for _ in range(100):
            gain.set_grad(ttnn.ones_like(gain.get_value()))
            optimizer.step()
    assert gain.to_numpy().mean() == pytest.approx(0.97 if moves else 1, abs=0.004 * moves)


def test_upstreams_state_and_vocabulary_load(context):
    layer = pickle.loads(pickle.dumps(original := ttml.modules.LinearLayer(4, 2)))
    np.testing.assert_array_equal(layer.weight.tensor.to_numpy(), original.weight.tensor.to_numpy())
    optimizer = ttml.optimizers.AdamW(layer.parameters(), ttml.optimizers.AdamWConfig.make(0.25))
    optimizer.set_state_dict({key: optimizer.get_state_dict()[key] for key in ("exp_avg", "exp_avg_sq")} | {"steps": 3})
    assert (optimizer.get_lr(), optimizer.get_steps()) == (0.25, 3)
    assert ttml.tokenizers.CharTokenizer({"a": 1, "b": 2}).encode("ba") == [2, 1]


def llama_config():
    sizes = ttml.models.llama.CppLlamaConfig()
    sizes.num_blocks, sizes.num_heads, sizes.num_groups, sizes.embedding_dim = 2, 2, 1, 64
    sizes.max_sequence_length = 64
    return sizes


def test_a_sequence_cut_over_two_chips_gives_one_chips_logits(context):
    def logits(chips):
        context.close_device()
        ttml.core.distributed.enable_fabric(chips)
        context.open_device([1, chips])
        context.initialize_parallelism_context(ttml.autograd.DistributedConfig(enable_cp=True))
        context.set_seed(0)
        mesh, model = (
            context.get_device(),
            ttml.models.distributed.llama.create_llama_model(llama_config())
            if chips > 1
            else ttml.models.llama.CppLlama(llama_config()),
        )
        for name, tensor in model.parameters().items():
            if "linear" in name:
                tensor.set_value(tensor.get_value() * 8)
        tokens = np.arange(64, dtype=np.uint32).reshape(1, 1, 1, 64)
        cut = ttml.autograd.Tensor.from_numpy(
            tokens, ttnn.ROW_MAJOR_LAYOUT, None, ttnn.shard_tensor_to_mesh_mapper(mesh, 3)
        )
        return model(cut).to_numpy(composer=ttnn.concat_mesh_to_tensor_composer(mesh, 2))

    np.testing.assert_allclose(logits(2), logits(1), atol=0.02)


PIPELINE = """
import numpy as np, ttml, ttnn
context = ttml.autograd.AutoContext.get_instance()
context.initialize_distributed_context()
context.initialize_socket_manager(ttml.core.distributed.SocketType.MPI)
is_last = context.get_distributed_context().rank() == 1
sizes = ttml.models.llama.CppLlamaConfig()
sizes.num_blocks, sizes.num_heads, sizes.num_groups, sizes.embedding_dim = 2, 2, 1, 64
sizes.weight_tying = ttml.models.WeightTyingType.Disabled
stages = ttml.models.distributed.pipeline_parallel.llama.PipelineParallelConfig()
stages.num_blocks, stages.blocks_per_rank = 2, {0: 1, 1: 1}
whole = ttml.models.llama.CppLlama(sizes)
stage = ttml.models.distributed.pipeline_parallel.llama.create_llama_model(sizes, stages)
for name, tensor in stage.parameters().items():
    tensor.assign(whole.parameters()[name])
tokens = ttml.autograd.Tensor.from_numpy(np.arange(32, dtype=np.uint32).reshape(1, 1, 1, 32), ttnn.ROW_MAJOR_LAYOUT)
ttml.ops.loss.cross_entropy_loss(whole(tokens), tokens).backward()
(ttml.ops.loss.cross_entropy_loss(stage(tokens), tokens) if is_last else stage(tokens)).backward()
assert len(stage.parameters()) == (10 if is_last else 9)
for name, tensor in stage.parameters().items():
    np.testing.assert_array_equal(*(t.get_grad_tensor().to_numpy() for t in (tensor, whole.parameters()[name])))
"""


def test_a_pipelines_stages_get_the_whole_models_gradients():
    assert run_python_ranks(2, PIPELINE).returncode == 0
