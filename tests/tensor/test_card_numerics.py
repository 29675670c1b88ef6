import io
import sys

import pytest
import torch
import torch.nn.functional as F
from support.kernels import CONFIGS, program_of

import tilework
import ttnn

LOFI, HIFI2, HIFI4 = ttnn.MathFidelity.LoFi, ttnn.MathFidelity.HiFi2, ttnn.MathFidelity.HiFi4

# The input holds the left operand's tiles, and then the right one's.
READER = """
for (uint32_t i = 0; i < M * N; ++i) for (uint32_t k = 0; k < K; ++k) for (uint32_t cb = 0; cb < 2; ++cb) {
    cb_reserve_back(cb, 1);
    noc_async_read_page(cb == 0 ? i / N * K + k : M * K + k * N + i % N, in, get_write_ptr(cb));
    noc_async_read_barrier();
    cb_push_back(cb, 1);
}"""
COMPUTE = """
mm_init(0, 1, 16);
for (uint32_t i = 0; i < M * N; ++i) {
    acquire_dst();
    for (uint32_t k = 0; k < K; ++k) {
        cb_wait_front(0, 1); cb_wait_front(1, 1);
        matmul_tiles(0, 1, 0, 0, 0);
        cb_pop_front(0, 1); cb_pop_front(1, 1);
    }
    cb_reserve_back(16, 1); pack_tile(0, 16); cb_push_back(16, 1);
    release_dst();
}"""
WRITER = """
for (uint32_t i = 0; i < M * N; ++i) {
    cb_wait_front(16, 1);
    noc_async_write_page(i, out, get_read_ptr(16));
    noc_async_write_barrier();
    cb_pop_front(16, 1);
}"""


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def put(device, values, dtype=ttnn.bfloat16):
    return ttnn.from_torch(values, dtype, layout=ttnn.TILE_LAYOUT, device=device)


def config(fidelity=HIFI4, wide=False, **more):
    return ttnn.WormholeComputeKernelConfig(math_fidelity=fidelity, fp32_dest_acc_en=wide, **more)


def normal(*shape):
    return torch.randn(shape).bfloat16().double()


def error_of(result, expected):
    result = ttnn.to_torch(result) if isinstance(result, ttnn.Tensor) else result
    return ((result.double().reshape(expected.shape) - expected).norm() / expected.norm()).item()


def kernel_product(device, folder, a, b, fidelity=HIFI4, wide=False):
    """On one core, a tile at a time."""
    column = torch.cat(
        [x.unflatten(0, (-1, 32)).unflatten(2, (-1, 32)).transpose(1, 2).reshape(-1, 32) for x in (a, b)]
    )
    tensors = [put(device, column), put(device, torch.zeros(len(a), b.shape[1]))]
    sizes = "const uint32_t M = get_common_arg_val<uint32_t>(2), K = get_common_arg_val<uint32_t>(3), "
    sizes += "N = get_common_arg_val<uint32_t>(4);"
    program = program_of(
        folder,
        [*tensors, len(a) // 32, len(b) // 32, b.shape[1] // 32],
        configs=CONFIGS | {"compute": ttnn.ComputeConfigDescriptor(math_fidelity=fidelity, fp32_dest_acc_en=wide)},
        reader=sizes + READER,
        compute=sizes + COMPUTE,
        writer=sizes + WRITER,
    )
    return ttnn.to_torch(ttnn.generic_op(tensors, program)).double()


def test_a_long_product_in_a_narrow_dst_loses_accuracy_as_upstreams_example_does(device, tmp_path):
    a, b = torch.rand(2, 640, 640).bfloat16().double()

    def correlation(**settings):
        result = kernel_product(device, tmp_path, a, b, **settings)
        return torch.corrcoef(torch.stack([result.flatten(), (a @ b).flatten()]))[0, 1]

    assert correlation() > 0.998
    with tilework.numerics("card"):
        assert 0.97 < correlation() < 0.99
        assert correlation(wide=True) > 0.998


@pytest.mark.parametrize(("fidelity", "wide"), [(HIFI4, False), (LOFI, False), (HIFI2, True)])
def test_built_in_products_err_as_much_as_the_exact_path(device, tmp_path, fidelity, wide):
    a, b = normal(64, 4096), normal(4096, 64)
    with tilework.numerics("card"):
        exact = error_of(kernel_product(device, tmp_path, a, b, fidelity, wide), a @ b)
        built_in = ttnn.matmul(put(device, a), put(device, b), compute_kernel_config=config(fidelity, wide))
    assert error_of(built_in, a @ b) == pytest.approx(exact, rel=0.1)
    if fidelity == HIFI4:
        assert 0.06 < exact < 0.08


def test_a_core_grid_drops_a_product_to_lofi(device):
    a, b = put(device, normal(64, 64)), put(device, normal(64, 64))

    def product(**settings):
        return ttnn.to_torch(ttnn.matmul(a, b, **settings))

    with tilework.numerics("card"):
        assert torch.equal(product(), product(compute_kernel_config=config(HIFI2, packer_l1_acc=True)))
        grid = ttnn.CoreGrid(x=2, y=2)
        on_grid = product(core_grid=grid)
        assert torch.equal(on_grid, product(core_grid=grid, compute_kernel_config=config(LOFI, packer_l1_acc=True)))
        assert not torch.equal(on_grid, product())


def test_adding_in_l1_keeps_a_long_product_accurate(device):
    a, b = normal(32, 4096), normal(4096, 32)
    with tilework.numerics("card"):
        in_dst, in_l1 = (
            error_of(ttnn.matmul(put(device, a), put(device, b), compute_kernel_config=config(packer_l1_acc=on)), a @ b)
            for on in (False, True)
        )
    assert in_l1 < in_dst / 3


def convolved(device, x, weight, **settings):
    return ttnn.conv2d(
        input_tensor=ttnn.from_torch(x.permute(0, 2, 3, 1), ttnn.bfloat16, device=device),
        weight_tensor=ttnn.from_torch(weight, ttnn.bfloat16),
        device=device,
        in_channels=x.shape[1],
        out_channels=len(weight),
        batch_size=1,
        input_height=x.shape[2],
        input_width=x.shape[3],
        kernel_size=(3, 3),
        compute_config=settings["compute_kernel_config"],
    )


def on_tiles(op, **fixed):
    return lambda device, *inputs, **settings: op(*(put(device, x) for x in inputs), **fixed, **settings)


PRECISE_ATTENTION = ttnn.SDPAProgramConfig(
    compute_with_storage_grid_size=(8, 8), q_chunk_size=32, k_chunk_size=32, exp_approx_mode=False
)
OPS = {
    "linear": (
        [(37, 70), (70, 45), (1, 45)],
        on_tiles(lambda x, w, bias, **settings: ttnn.linear(x, w, bias=bias, **settings)),
        lambda x, w, bias: x @ w + bias,
    ),
    "one row": ([(1, 300), (300, 70)], on_tiles(ttnn.matmul), torch.matmul),
    "conv2d": ([(1, 40, 9, 9), (20, 40, 3, 3)], convolved, lambda x, w: F.conv2d(x, w).permute(0, 2, 3, 1)),
    "attention": (
        [(1, 2, 96, 64)] * 3,
        on_tiles(ttnn.transformer.scaled_dot_product_attention, program_config=PRECISE_ATTENTION),
        lambda *qkv: F.scaled_dot_product_attention(*qkv, is_causal=True),
    ),
    "sum of rows": ([(2, 40, 300)], on_tiles(ttnn.sum, dim=-1), lambda x: x.sum(-1)),
    "mean of columns": ([(2, 300, 40)], on_tiles(ttnn.mean, dim=-2), lambda x: x.mean(-2)),
    "softmax": ([(40, 300)], on_tiles(ttnn.softmax, dim=-1), lambda x: x.softmax(-1)),
    "layer_norm": ([(40, 300)], on_tiles(ttnn.layer_norm), lambda x: F.layer_norm(x, [300])),
    "rms_norm": ([(40, 300)], on_tiles(ttnn.rms_norm), lambda x: F.rms_norm(x, [300])),
}


@pytest.mark.parametrize("l1_small_size", [16384])
@pytest.mark.parametrize("name", OPS)
def test_ops_follow_their_config_only_under_card_numerics(device, name):
    shapes, ours, theirs = OPS[name]
    inputs = [normal(*shape) for shape in shapes]

    def error(*settings):
        return error_of(
            ours(device, *inputs, compute_kernel_config=config(*settings, math_approx_mode=False)), theirs(*inputs)
        )

    assert error(LOFI) == error(HIFI4, True) < 0.003
    with tilework.numerics("card"):
        assert error(HIFI4, True) < 0.003
        assert 1.5 * error(HIFI4, True) < error(LOFI) < 0.08


def test_results_are_packed_as_a_card_packs_them(device):
    values = put(device, torch.tensor([[1 + 2**-8, 1e-39, torch.nan, -0.0]]), ttnn.float32)
    with tilework.numerics("card"):
        packed = ttnn.to_torch(ttnn.typecast(values, ttnn.bfloat16))
    assert packed.view(torch.int16).tolist() == [[0x3F81, 0, 0x7F80, 0]]


def test_the_variable_chooses_the_arithmetic_when_a_device_opens(monkeypatch):
    def product():
        with ttnn.manage_device(0) as device:
            x = put(device, torch.full((1, 1), 1 + 2**-5))
            return ttnn.to_torch(ttnn.matmul(x, x, compute_kernel_config=config(LOFI))).item()

    monkeypatch.setenv("TILEWORK_NUMERICS", "card")
    assert product() == 1 + 2**-5  # LoFi sees only four bits of the second operand's mantissa
    with tilework.numerics("fast"):
        assert product() == 1 + 2**-4
    monkeypatch.delenv("TILEWORK_NUMERICS")
    assert product() == 1 + 2**-4


def test_an_unknown_mode_is_refused():
    with pytest.raises(ValueError, match="'fast' or 'card', not 'exact'"), tilework.numerics("exact"):
        pass


def test_a_comparison_blames_the_op_that_adds_the_error_and_names_the_cure(device):
    x, long, short = (put(device, normal(*shape)) for shape in [(32, 4096), (4096, 32), (32, 32)])
    lines = {}

    def model():
        hidden = ttnn.matmul(x, long, compute_kernel_config=config())
        lines["long"] = sys._getframe().f_lineno - 1
        for _ in range(2):
            hidden = ttnn.matmul(hidden, short, compute_kernel_config=config(LOFI, True))
            lines["short"] = sys._getframe().f_lineno - 1
        return ttnn.transpose(hidden, 0, 1)

    printed = io.StringIO()
    report = tilework.compare_numerics(model, file=printed)
    assert [(op.op, op.file, op.line, op.count, op.fix) for op in report.ops] == [
        ("matmul", __file__, lines["long"], 1, "fp32_dest_acc_en=True"),
        ("matmul", __file__, lines["short"], 2, "math_fidelity=ttnn.MathFidelity.HiFi4"),
    ]
    assert report.ops[0].error == pytest.approx(0.07, abs=0.01)
    assert all(op.error_after_fix < 0.003 for op in report.ops)
    assert report.error == pytest.approx(error_of(report.card, ttnn.to_torch(report.fast).double()))
    assert f"test_card_numerics.py:{lines['long']}" in printed.getvalue().splitlines()[1]
    with tilework.numerics("card"):
        assert torch.equal(ttnn.to_torch(model()), ttnn.to_torch(report.card))


def test_a_comparison_applies_an_op_in_place_once_and_sees_users_kernels(device, tmp_path):
    a, b = normal(32, 1024), normal(1024, 32)

    def model():
        return ttnn.add_(put(device, kernel_product(device, tmp_path, a, b)), 100)

    report = tilework.compare_numerics(model, file=io.StringIO())
    assert report.ops[0].op == "generic_op"
    assert error_of(report.card, a @ b + 100) < 0.02


def test_a_comparison_that_fails_leaves_the_arithmetic_as_it_was(device):
    x = put(device, normal(32, 32))
    before = ttnn.to_torch(x @ x)
    calls = []

    def fails_the_second_time():
        calls.append(x @ x)
        return 1 / (2 - len(calls))

    with pytest.raises(ZeroDivisionError):
        tilework.compare_numerics(fails_the_second_time)
    assert torch.equal(ttnn.to_torch(x @ x), before)
    assert tilework.compare_numerics(lambda: None, file=io.StringIO()).ops == []
