"""Raw SFPU instructions, today's SFPI, and the statistics built on DST, each against PyTorch."""

import pytest
import torch
from support.sfpu import run_snippets

import ttnn

# Vector 32 of DST is row 64, and begins the second tile.
LOAD = "TTI_SFPLOAD(0, 4, ADDR_MOD_7, 0); TTI_SFPLOAD(1, 4, ADDR_MOD_7, 64); TTI_SFPLOAD(2, 4, ADDR_MOD_7, 128)"
STORE = "TTI_SFPSTORE(0, InstrModLoadStore::INT32, ADDR_MOD_7, 0)"


def raw(code):
    """With the three tiles' vectors in registers 0 to 2, and the result in 0."""
    return f"VECTORS({LOAD}; {code}; {STORE})"


def floats(code):
    return f"VECTORS(vFloat a = dst_reg[0], b = dst_reg[32], c = dst_reg[64]; {code}; dst_reg[0] = a)"


def integers(code):
    place = "dst_reg[{}].mode<DataLayout::I32>()".format
    return f"VECTORS(vInt a = {place(0)}, b = {place(32)}; {code}; {place(0)} = a)"


def assert_all_give(device, folder, expected, tiles, dtype, **tolerance):
    results = run_snippets(device, folder, expected, tiles, dtype)
    for snippet, wanted in expected.items():
        result = results[snippet].double()
        torch.testing.assert_close(result, wanted.double(), **tolerance, msg=lambda text, at=snippet: f"{at}\n{text}")


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def test_raw_instructions_on_floats(device, tmp_path):
    a, b, c = tiles = (torch.randn(3, 32, 32) * 3).double()
    rotated = a.reshape(32, 2, 8, 2).roll(1, 2).reshape(32, 32)
    six_pieces = (
        "l_reg[LRegs::LReg0] = vLut16ss(1.0f, 2.0f); l_reg[LRegs::LReg4] = vLut16ii(0.0f, -0.5f);"
        "l_reg[LRegs::LReg1] = l_reg[LRegs::LReg2] = vLut16ss(0.0f, 0.0f);"
        "l_reg[LRegs::LReg5] = vLut16ii(3.0f, 4.0f); l_reg[LRegs::LReg6] = vLut16ii(5.0f, 6.0f);"
    )
    size = a.abs()
    steps = 3.0 + (size >= 1.5) + (size >= 2) + (size >= 3)
    pieces = torch.where(size < 0.5, size, torch.where(size < 1, 2 * size - 0.5, steps))
    expected = {
        raw("TTI_SFPMAD(0, 1, 2, 0, 0)"): a * b + c,
        raw("TTI_SFPMULI(0x4040, 0, 0); TTI_SFPADDI(0xBF80, 0, 0); TTI_SFPABS(0, 0, 0, 1)"): (3 * a - 1).abs(),
        raw("TTI_SFPSWAP(0, 1, 0, SFPSWAP_MOD1_VEC_MIN_MAX)"): torch.minimum(a, b),
        raw("TTI_SFPSETSGN(0, 0, 1, 0); TTI_SFPDIVP2(3, 1, 0, 1)"): 8 * a.copysign(b),
        raw("TTI_SFP_STOCH_RND(0, 0, 0, 0, 0, SFPSTOCHRND_MOD1_FP32_TO_INT16); TTI_SFPCAST(0, 0, 0)"): a.round(),
        raw("TTI_SFPSHFT2(0, 0, 0, SFPSHFT2_MOD1_SUBVEC_SHFLROR1)"): rotated,
        # if (a < 0) { if (b >= 0) a = b; else a = c; }
        raw(
            "TTI_SFPSETCC(0, 0, 0, SFPSETCC_MOD1_LREG_LT0); TTI_SFPPUSHC(0, 0, 0, 0);"
            "TTI_SFPSETCC(0, 1, 0, SFPSETCC_MOD1_LREG_GTE0); TTI_SFPMOV(0, 1, 0, 0);"
            "TTI_SFPCOMPC(0, 0, 0, 0); TTI_SFPMOV(0, 2, 0, 0); TTI_SFPPOPC(0, 0, 0, 0); TTI_SFPENCC(0, 0, 0, 0)"
        ): torch.where(a < 0, torch.where(b >= 0, b, c), a),
        # Conditions, registers and constants are those of SFPI.
        "vConstFloatPrgm1 = 7.0f;"
        + raw("vFloat x = l_reg[LRegs::LReg1]; v_if (x > 0) { TTI_SFPMOV(0, p_sfpu::LREG13, 0, 0); } v_endif"): (
            torch.where(b > 0, 7, a)
        ),
        "sfpu::_sfpu_load_config32_(14, 0x4020, 0);" + floats("a *= vConstFloatPrgm2"): 2.5 * a,
        six_pieces
        + "VECTORS(TTI_SFPLOAD(3, 0, 7, 0); TTI_SFPLUTFP32(3, 6); TTI_SFPSTORE(3, 0, 7, 0))": pieces.copysign(a),
        # A recording runs only when it is replayed, and an address mode steps after the store.
        "addr_mod_t{.dest = {.incr = 2}}.set(ADDR_MOD_6); lltt::record(30, 4);"
        "TTI_SFPLOAD(0, 0, ADDR_MOD_3, 0); TTI_SFPMUL(0, 0, p_sfpu::LCONST_0, 0, 0); TTI_SFPNOP;"
        "TTI_SFPSTORE(0, 0, ADDR_MOD_2, 0); FACES(for (int i = 0; i < 8; ++i) lltt::replay(30, 4))": a * a,
        f"FACES(lltt::record<lltt::Exec>(0, 6); {LOAD}; TTI_SFPADD(10, 0, 1, 0, 0); {STORE}; dst_reg++;"
        "for (int i = 1; i < 8; ++i) lltt::replay(0, 6))": a + b,
    }
    assert_all_give(device, tmp_path, expected, tiles, ttnn.float32, rtol=1e-6, atol=0)


@pytest.mark.board("p150")
def test_raw_instructions_on_integers_and_blackholes_own(device, tmp_path):
    a, b, c = tiles = torch.randint(-(2**20), 2**20, (3, 32, 32))
    expected = {
        raw("TTI_SFPIADD(0, 1, 0, SFPIADD_MOD1_ARG_2SCOMP_LREG_DST | SFPIADD_MOD1_CC_NONE)"): b - a,
        raw("TTI_SFPIADD(-5 & 0xFFF, 1, 1, 1); TTI_SFPXOR(0, 2, 0, 0); TTI_SFPENCC(0, 0, 0, 0)"): (
            torch.where(b < 5, a ^ c, a)
        ),
        raw("TTI_SFPSHFT(-3 & 0xFFF, 1, 0, 7); TTI_SFPOR(0, 2, 0, 0)"): b >> 3 | c,
        raw("TTI_SFPABS(0, 0, 0, 0); TTI_SFPLZ(0, 0, 0, 0)"): 31 - a.abs().double().log2().floor(),
        raw("TTI_SFPMUL24(0, 1, p_sfpu::LCONST_0, 0, SFPMUL24_MOD1_LOWER)"): a * b % 2**23,
        integers("a = fractional_mul(abs(a), abs(b), FractionalHalf::High)"): (a * b).abs() >> 23,
        integers("a = convert<vInt>(setsgn2(convert<vSMag>(a), b))"): a.abs() * (1 - 2 * (b & 1)),
        "VECTORS(vInt a = dst_reg[0]; dst_reg[0] = a + 1)": a + 1,
    }
    assert_all_give(device, tmp_path, expected, tiles.int(), ttnn.int32, rtol=0, atol=0)


def test_wormhole_takes_a_vint_in_dst_for_a_sign_and_a_magnitude(device, tmp_path):
    a, _, _ = tiles = torch.randint(-(2**20), 2**20, (3, 32, 32))
    expected = {
        "VECTORS(vInt a = dst_reg[0]; dst_reg[0] = a + 1)": torch.where(a < 0, a - 1, a + 1),
        integers("a += 1"): a + 1,
    }
    assert_all_give(device, tmp_path, expected, tiles.int(), ttnn.int32, rtol=0, atol=0)


def test_todays_sfpi_and_two_pass_statistics(device, tmp_path):
    a, b, c = tiles = (torch.randn(3, 32, 32) * 3).double()
    first_row = (torch.arange(32) == 0)[:, None]
    both = torch.cat([a, b[:8]])

    def passes(dst, rows, reciprocal):
        return (
            "two_pass_stats_update_shifted_rows<TwoPassAccumulation::ShiftedSum, TwoPassAnchor::Initialise>"
            f"({dst}, 0, {rows}); two_pass_stats_finish_shifted_mean({reciprocal});"
            f"two_pass_stats_update_rows({dst}, 0, {rows});"
        )

    merged = (
        f"{passes(0, 32, '0x3D000000')} two_pass_stats_save_state(2); {passes(1, 8, '0x3E000000')}"
        "two_pass_stats_combine_block(2, 0x3CCCCCCD, 0x41000000); fill_tile(0, 0); fill_tile(1, 0);"
        "two_pass_stats_finalize_to_row(0, 0x3CCCCCCD);"
    )
    expected = {
        floats("auto [low, high] = min_max(a, b); a = high - symmetric_clamp(low, 1.0f)"): (
            torch.maximum(a, b) - torch.minimum(a, b).clamp(-1, 1)
        ),
        floats("a = polynomial(a, 1.0f, b, 0.5f)"): 1 + a * b + a * a / 2,
        floats("a = ldexp(a, exexp(b))"): a * b.abs().log2().floor().exp2(),
        floats("v_if (is_neg(b) && nearby(is_finite(c))) { swap(a, c); } v_endif"): torch.where(b < 0, c, a),
        floats("a = lut(a, vLut8si(0.5f, 0.0f), vLut8si(0.25f, 0.25f), vLut8si(0.0f, 0.75f))"): (
            torch.minimum(a.abs() / 2, a.abs() / 4 + 0.25).clamp(max=0.75).copysign(a)
        ),
        # Only an unrounded product leaves its rounding error.
        floats("b = __builtin_rvtt_sfpmad(a.get(), a.get(), vFloat(0.0f).get(), 0); a = (a * a - b) * 0x1p24f"): (
            (a * a - (a * a).float()) * 2**24
        ),
        # Wormhole's first guess at a reciprocal, from what the library's init loads.
        "sigmoid_tile_init();" + floats("a = vConstFloatPrgm2 - vConstFloatPrgm1 + vConstFloatPrgm0"): (
            torch.full_like(a, 98 / 99)
        ),
        merged: both.mean(0) * first_row,
        merged + "copy_dest_values(1, 0)": both.var(0, correction=0) * first_row,
        passes(0, 32, "0x3D000000")
        + "fill_tile(2, 0); two_pass_stats_finalize_and_combine_to_face(1, 1, 0x3D000000); copy_dest_values(2, 0)": (
            torch.nn.functional.pad(a.var(correction=0).expand(4, 16), (0, 16, 4, 24))
        ),
        "FACES(sfpu::calculate_binop_with_scalar<false, RSUB_UNARY, 8, true>(0x40000000))": 2 - a,
        "sfpu_normalize_bcast_col(0, 1, 2)": (a - b[:, :1]) * c[:, :1],
        "sfpu_normalize_bcast_scalar(0, 1, 2)": (a - b[0, 0]) * c[0, 0],
    }
    assert_all_give(device, tmp_path, expected, tiles, ttnn.float32, rtol=1e-5, atol=1e-5)


def test_what_is_not_emulated_fails_by_name(device, tmp_path):
    for snippet, says in {
        "TTI_SFPLOADMACRO(0, 0, 3, 0)": "SFPLOADMACRO is not emulated",
        "TTI_SFPARECIP(0, 0, 0, 0)": "only Blackhole has SFPARECIP",
        "lltt::replay(4, 2)": "entry 4 of the replay buffer, which this kernel has not recorded",
        "lltt::record(0, 3); dst_reg[0] = 1.0f": "recording SFPI code",
    }.items():
        folder = tmp_path / says[:4]
        folder.mkdir()
        with pytest.raises(RuntimeError, match=says):
            run_snippets(device, folder, [snippet], torch.zeros(3, 32, 32))
