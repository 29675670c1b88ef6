"""The SFPU under card numerics. Its errors were measured with TT-NN 0.81.1 on ttsim's Wormhole, on these inputs."""

import pytest
import torch
import torch.nn.functional as F
from support.sfpu import run_snippets

import tilework
import ttnn

FAST = {"fast_and_approximate_mode": True}


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(1)


def put(device, values):
    return ttnn.from_torch(values, ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)


def error_of(result, exact):
    return float((ttnn.to_torch(result).double() - exact).norm() / exact.norm())


def assert_errs_as_a_card(op, exact, on_ttsim, within):
    assert error_of(op(), exact) < 0.002
    with tilework.numerics("card"):
        assert error_of(op(), exact) == pytest.approx(on_ttsim, rel=within)


@pytest.mark.parametrize(
    ("name", "settings", "exact", "lowest", "highest", "on_ttsim"),
    [
        ("exp", {}, torch.exp, -5, 5, 1.743e-3),
        ("exp", FAST, torch.exp, -5, 5, 1.869e-2),
        ("log", {}, torch.log, 0.01, 20, 1.698e-3),
        ("reciprocal", {}, torch.reciprocal, 0.1, 20, 1.599e-3),
        ("tanh", {}, torch.tanh, -4, 4, 1.462e-3),
        ("sigmoid", {}, torch.sigmoid, -6, 6, 1.265e-3),
        ("sigmoid", {"mode": ttnn.SigmoidMode.FastApproximate}, torch.sigmoid, -6, 6, 6.417e-2),
        ("sigmoid", {"mode": ttnn.SigmoidMode.AccurateWithFastExp}, torch.sigmoid, -6, 6, 5.223e-3),
        ("sigmoid_accurate", FAST, torch.sigmoid, -6, 6, 5.223e-3),
        ("silu", {}, F.silu, -6, 6, 1.775e-3),
        ("gelu", {}, F.gelu, -5, 5, 8.842e-4),
        ("gelu", FAST, F.gelu, -5, 5, 3.360e-3),
        ("erf", {}, torch.erf, -3, 3, 1.567e-3),
        ("erfc", {}, torch.erfc, -2, 2, 2.536e-3),
        ("softplus", {}, F.softplus, -6, 6, 1.763e-3),
    ],
)
def test_unary_ops_err_as_on_a_card(device, name, settings, exact, lowest, highest, on_ttsim):
    x = (torch.rand(64, 64) * (highest - lowest) + lowest).bfloat16()
    assert_errs_as_a_card(lambda: getattr(ttnn, name)(put(device, x), **settings), exact(x.double()), on_ttsim, 0.03)


def config(approx, wide):
    return {
        "compute_kernel_config": ttnn.WormholeComputeKernelConfig(
            math_fidelity=ttnn.MathFidelity.HiFi4, math_approx_mode=approx, fp32_dest_acc_en=wide
        )
    }


def chunks(approx):
    return {
        "program_config": ttnn.SDPAProgramConfig(
            compute_with_storage_grid_size=(2, 2), q_chunk_size=128, k_chunk_size=128, exp_approx_mode=approx
        )
    }


@pytest.mark.parametrize(
    ("settings", "on_ttsim"),
    [({}, 1.991e-2), (config(False, False), 4.257e-3), (config(False, True), 1.901e-3), (config(True, True), 2.027e-2)],
)
def test_softmax_errs_as_on_a_card(device, settings, on_ttsim):
    x = (torch.randn(1, 1, 128, 128) * 2).bfloat16()
    softmax = lambda: ttnn.softmax(put(device, x), -1, numeric_stable=True, **settings)  # noqa: E731
    assert_errs_as_a_card(softmax, x.double().softmax(-1), on_ttsim, 0.1)


@pytest.mark.parametrize(
    ("settings", "on_ttsim"),
    [
        (chunks(True), 2.136e-2),
        (chunks(False) | config(False, False), 2.003e-2),
        (chunks(False) | config(False, True), 2.557e-3),
    ],
)
def test_prefill_errs_as_on_a_card(device, settings, on_ttsim):
    qkv = [torch.randn(1, 2, 256, 64).bfloat16() for _ in range(3)]
    assert_errs_as_a_card(
        lambda: ttnn.transformer.scaled_dot_product_attention(*(put(device, x) for x in qkv), **settings),
        F.scaled_dot_product_attention(*(x.double() for x in qkv), is_causal=True),
        on_ttsim,
        0.1,
    )


def test_decode_errs_as_on_a_card(device):
    q, k, v = (torch.randn(shape).bfloat16() for shape in [(1, 4, 8, 64), (4, 1, 512, 64), (4, 1, 512, 64)])
    assert_errs_as_a_card(
        lambda: ttnn.transformer.scaled_dot_product_attention_decode(
            *(put(device, x) for x in (q, k, v)), cur_pos=[511] * 4, **chunks(True)
        ),
        F.scaled_dot_product_attention(q.double().transpose(0, 1), k.double(), v.double()).transpose(0, 1),
        2.582e-2,
        0.1,
    )


def test_attention_on_a_card_keeps_the_meaning_of_masks_sinks_and_windows(device):
    q, k, v = (torch.randn(1, 2, 96, 64).bfloat16() for _ in range(3))
    mask = torch.randn(1, 1, 96, 96).masked_fill(torch.arange(96) < 40, -torch.inf)
    for settings in [
        {"is_causal": False, "attn_mask": put(device, mask)},
        {"attention_sink": put(device, torch.tensor([20.0, -5.0]).reshape(1, 2, 1, 1))},
        {"sliding_window_size": 20},
    ]:
        attend = lambda given=settings: ttnn.transformer.scaled_dot_product_attention(  # noqa: E731
            *(put(device, x) for x in (q, k, v)), **given
        )
        accurate = ttnn.to_torch(attend()).double()
        with tilework.numerics("card"):
            assert 0.01 < error_of(attend(), accurate) < 0.04


def test_each_function_stores_to_a_narrow_dst_in_its_own_way(device, tmp_path):
    def bits(x):
        return x.float().view(torch.int32)

    def cut(x):
        return (bits(x) & -0x10000).view(torch.float32)

    def away(x):
        return ((bits(x) + 0x8000) & -0x10000).view(torch.float32)

    def even(x):
        return x.bfloat16().float()

    a, b, c = (torch.rand(3, 32, 32) * 4 + 0.02).bfloat16().float()
    expected = {
        "add_binary_tile(0, 1, 0)": cut(a + b),
        "sub_binary_tile(0, 1, 0)": cut(a - b),
        "rsub_binary_tile(0, 1, 0)": cut(b - a),
        "add_binary_tile<DstRoundingMode::NearestEven>(0, 1, 0)": even(a + b),
        "mul_binary_tile(0, 1, 0)": even(a * b),
        "div_binary_tile(0, 1, 0)": even(a / b),
        "square_tile(0)": even(a * a),
        "add_unary_tile(0, 0x3EBD70A4)": cut(a + 0.37),
        "mul_unary_tile(0, 0x3EBD70A4)": cut(a * 0.37),
        "rsub_unary_tile(0, 0x3EBD70A4)": even(0.37 - a),
        "fill_tile(0, 0.371F)": cut(torch.full_like(a, 0.371)),
        "lerp_tile(0, 1, 2, 0)": even(a + c * (b - a)),
        "mac_tile(0, 1, 2, 0)": away(a * b + c),
        "cumsum_tile_init(); cumsum_tile(0)": cut(a.cumsum(0)),
    }
    with tilework.numerics("card"):
        results = run_snippets(device, tmp_path, expected, (a, b, c))
    assert [call for call in expected if not torch.equal(results[call].float(), expected[call])] == []


def test_kernels_share_the_ops_methods_and_follow_their_flags(device, tmp_path):
    x = (torch.rand(32, 32) * 4 + 0.1).bfloat16()
    ops = {
        "exp_tile(0)": ttnn.exp,
        "exp_tile<1u>(0)": lambda t: ttnn.exp(t, **FAST),
        "gelu_tile(0)": lambda t: ttnn.gelu(t, **FAST),
        "gelu_tile<0u>(0)": ttnn.gelu,
        "tanh_tile<true>(0)": lambda t: ttnn.tanh(t, **FAST),
        "sigmoid_tile<VectorMode::RC, true>(0)": lambda t: ttnn.sigmoid(t, mode=ttnn.SigmoidMode.FastApproximate),
        "recip_tile<ReciprocalDestAcc::BF16, ReciprocalApproxMode::Precise>(0)": ttnn.reciprocal,
        "recip_tile(0)": ttnn.reciprocal,
        "rsqrt_tile(0)": ttnn.rsqrt,
    }
    with tilework.numerics("card"):
        results = run_snippets(device, tmp_path, ops, [x] * 3, approx=True)
        differing = [
            call for call, op in ops.items() if not torch.equal(results[call], ttnn.to_torch(op(put(device, x))))
        ]
    assert differing == ["recip_tile(0)", "rsqrt_tile(0)"]  # only these follow math_approx_mode


def test_the_approximate_exponential_has_the_scale_of_its_init_and_runs_on_over_faces(device, tmp_path):
    x = -(torch.rand(32, 32) * 20).bfloat16()
    x[0, 0] = -400
    call = """exp_tile_init<true, 0x3E800000, InputClamping::None>();
              exp_tile<true, false, InputClamping::None, 32>(0, VectorMode::None)"""
    for mode, tolerance in [("fast", 0.004), ("card", 0.04)]:
        with tilework.numerics(mode):
            result = run_snippets(device, tmp_path, [call], [x] * 3)[call]
        torch.testing.assert_close(result.double(), (x.double() / 4).exp(), rtol=tolerance, atol=1e-30)
    assert result[0, 0] < 0  # unclamped, a card's goes negative
