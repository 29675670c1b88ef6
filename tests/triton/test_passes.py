"""What each pass does to small functions, and what it must leave alone."""

import re

import numpy as np
import pytest
from support.ttir import opt

from tilework.triton import Kernel

ROW, FLAGS, POINTERS, TILE = "tensor<16xf32>", "tensor<16xi1>", "tensor<16x!tt.ptr<f32>>", "tensor<16x16xf32>"
PARAMETERS = f"%i: i32, %j: i32, %c: i1, %x: f32, %p: !tt.ptr<f32>, %ps: {POINTERS}, %row: {ROW}, %tile: {TILE}"


def function(type, body):
    """It returns `%r`."""
    return f"tt.func @f({PARAMETERS}) -> {type} {{\n{body}\ntt.return %r : {type}\n}}"


def assert_becomes(flag, type, before, after):
    assert opt(function(type, before), flag) == opt(function(type, after))


def ops_in(text):
    return re.findall(r"\b(?:tt|arith|math|scf|cf)\.(?!ptr|func|tensordesc)(\w+)", text)


@pytest.mark.parametrize(
    ("type", "left", "name", "right", "result"),
    [
        ("i8", 100, "addi", 100, -56),
        ("i32", -7, "divsi", 2, -3),
        ("i32", -7, "remsi", 2, -1),
        ("i32", 7, "ceildivsi", 2, 4),
        ("i8", -8, "divui", 3, 82),
        ("i16", -8, "shrsi", 1, -4),
        ("i16", -8, "shrui", 1, 32764),
        ("i64", -1, "minui", 5, 5),
        ("bf16", 256.0, "addf", 3.0, 260.0),
        ("f16", 1.0, "divf", 3.0, 0.33325),
        ("f32", 0.0, "minimumf", -0.0, -0.0),
        ("i32", 1, "divsi", 0, None),
        ("i64", -(2**63), "divsi", -1, None),
        ("i32", 1, "shli", 32, None),
    ],
)
def test_constants_fold_unless_the_result_is_undefined(type, left, name, right, result):
    before = f"%a = arith.constant {left} : {type}\n%b = arith.constant {right} : {type}\n"
    before += f"%r = arith.{name} %a, %b : {type}"
    after = before if result is None else f"%r = arith.constant {result} : {type}"
    assert_becomes("-canonicalize", type, before, after)


def test_adding_zero_is_dropped_only_where_it_keeps_the_sign():
    kept = "%z = arith.constant 0.0 : f32\n%r = arith.addf %x, %z : f32"
    assert_becomes("-canonicalize", "f32", kept, kept)
    assert ops_in(opt(function("f32", kept.replace("0.0", "-0.0")), "-canonicalize")) == ["return"]


def test_views_merge():
    before = f"""
        %a = tt.trans %tile {{order = array<i32: 1, 0>}} : {TILE} -> {TILE}
        %b = tt.trans %a {{order = array<i32: 1, 0>}} : {TILE} -> {TILE}
        %s = tt.splat %x : f32 -> {ROW}
        %e = tt.expand_dims %s {{axis = 0 : i32}} : {ROW} -> tensor<1x16xf32>
        %w = tt.broadcast %e : tensor<1x16xf32> -> {TILE}
        %r = arith.subf %b, %w : {TILE}"""
    after = f"%w = tt.splat %x : f32 -> {TILE}\n%r = arith.subf %tile, %w : {TILE}"
    assert_becomes("-canonicalize", TILE, before, after)


def test_constant_masks_and_unused_loads_go():
    before = f"""
        %on = arith.constant dense<true> : {FLAGS}
        %off = arith.constant dense<false> : {FLAGS}
        %unused = tt.load %p : !tt.ptr<f32>
        %watched = tt.load %p {{isVolatile = true}} : !tt.ptr<f32>
        %a = tt.load %ps, %on, %row : {POINTERS}
        tt.store %ps, %row, %off : {POINTERS}
        %r = tt.load %ps, %off, %a : {POINTERS}"""
    after = f"%watched = tt.load %p {{isVolatile = true}} : !tt.ptr<f32>\n%r = tt.load %ps : {POINTERS}"
    assert_becomes("-canonicalize", ROW, before, after)


def test_control_flow_that_decides_nothing_goes():
    before = """
        %zero = arith.constant 0 : i32
        %one = arith.constant 1 : i32
        %once:2 = scf.for %k = %zero to %one step %one iter_args(%a = %i, %b = %j) -> (i32, i32) : i32 {
          %sum = arith.addi %a, %k : i32
          scf.yield %sum, %b : i32, i32
        }
        %steady = scf.for %k = %zero to %i step %one iter_args(%a = %once#1) -> (i32) : i32 {
          scf.yield %a : i32
        }
        %chosen = scf.if %c -> (i32) { scf.yield %once#0 : i32 } else { scf.yield %steady : i32 }
        %same = arith.cmpi sle, %i, %i : i32
        cf.cond_br %same, ^end(%chosen : i32), ^never
      ^never:
        tt.return %zero : i32
      ^end(%r: i32):"""
    assert_becomes("-canonicalize", "i32", before, "%r = arith.select %c, %i, %j : i32")


def test_a_sum_moves_into_a_dot_that_has_no_other_use():
    dot = f"tt.dot %tile, %tile, %z : {TILE} * {TILE} -> {TILE}"
    start = f"%z = arith.constant dense<0.0> : {TILE}\n%d = {dot}\n"
    after = f"%r = {dot.replace('%z', '%tile')}"
    assert_becomes("-triton-combine", TILE, start + f"%r = arith.addf %tile, %d : {TILE}", after)
    twice = start + f"%r = arith.addf %d, %d : {TILE}"
    assert_becomes("-triton-combine", TILE, twice, twice)


@pytest.mark.parametrize(("second", "count"), [(27, 1), (28, 2)])
def test_offsets_are_added_only_if_their_sum_fits(second, count):
    body = f"""
        %a = arith.constant 100 : i8
        %b = arith.constant {second} : i8
        %q = tt.addptr %p, %a : !tt.ptr<f32>, i8
        %r = tt.addptr %q, %b : !tt.ptr<f32>, i8"""
    assert ops_in(opt(function("!tt.ptr<f32>", body), "-triton-combine")).count("addptr") == count


def test_a_select_joins_its_load_unless_a_store_lies_between():
    mask, select = f"%m = tt.splat %c : i1 -> {FLAGS}\n", f"%r = arith.select %c, %a, %row : {ROW}"
    load = mask + f"%a = tt.load %ps, %m : {POINTERS}\n"
    assert_becomes("-triton-combine", ROW, load + select, mask + f"%r = tt.load %ps, %m, %row : {POINTERS}")
    overwritten = load + "tt.store %p, %x : !tt.ptr<f32>\n" + select
    assert_becomes("-triton-combine", ROW, overwritten, overwritten)


@pytest.mark.parametrize(("axis", "is_a_dot"), [(1, True), (0, False), (2, False)])
def test_only_a_sum_over_the_shared_axis_is_a_dot(axis, is_a_dot):
    cube = "tensor<16x16x16xf32>"
    body = f"""
        %a = tt.expand_dims %tile {{axis = 2 : i32}} : {TILE} -> tensor<16x16x1xf32>
        %b = tt.expand_dims %tile {{axis = 0 : i32}} : {TILE} -> tensor<1x16x16xf32>
        %left = tt.broadcast %a : tensor<16x16x1xf32> -> {cube}
        %right = tt.broadcast %b : tensor<1x16x16xf32> -> {cube}
        %products = arith.mulf %left, %right : {cube}
        %r = "tt.reduce"(%products) <{{axis = {axis} : i32}}> ({{
        ^bb0(%u: f32, %v: f32):
          %sum = arith.addf %u, %v : f32
          tt.reduce.return %sum : f32
        }}) : ({cube}) -> {TILE}"""
    assert (ops_in(opt(function(TILE, body), "-triton-combine")) == ["constant", "dot", "return"]) == is_a_dot


def test_work_is_done_before_a_splat_or_a_broadcast():
    line = "tensor<1x16xf32>"
    expand = f"%e = tt.expand_dims %row {{axis = 0 : i32}} : {ROW} -> {line}"
    before = f"""{expand}
        %s = tt.splat %x : f32 -> {TILE}
        %exp = math.exp %s : {TILE}
        %w = tt.broadcast %e : {line} -> {TILE}
        %r = arith.subf %w, %exp : {TILE}"""
    after = f"""{expand}
        %exp = math.exp %x : f32
        %s = tt.splat %exp : f32 -> {line}
        %d = arith.subf %e, %s : {line}
        %r = tt.broadcast %d : {line} -> {TILE}"""
    assert_becomes("-triton-reorder-broadcast", TILE, before, after)


def test_expressions_merge_within_their_scope_and_loads_until_a_store():
    body = """
        %a = tt.load %p : !tt.ptr<f32>
        {second_load}
        %sum = arith.addf %a, %x : f32
        scf.if %c {{
          {second_sum}
          %inner = arith.mulf {again}, %x : f32
          tt.store %p, %inner : !tt.ptr<f32>
        }}
        %fresh = tt.load %p : !tt.ptr<f32>
        %outer = arith.mulf %sum, %x : f32
        %r = arith.subf %fresh, %outer : f32"""
    before = body.format(
        second_load="%b = tt.load %p : !tt.ptr<f32>", second_sum="%again = arith.addf %x, %b : f32", again="%again"
    )
    assert_becomes("-cse", "f32", before, body.format(second_load="", second_sum="", again="%sum"))


def test_loops_merge_only_if_they_use_the_same_values_from_outside():
    def loop(name, factors):
        return f"""%{name} = scf.for %k = %i to %j step %j iter_args(%a = %x) -> (f32) : i32 {{
          %product = arith.mulf {factors} : f32
          scf.yield %product : f32 }}
        """

    both = "%y = math.exp %x : f32\n" + loop("first", "%a, %x") + loop("other", "%a, %y")
    before = both + loop("again", "%x, %a") + "%r = math.fma %first, %other, %again : f32"
    assert_becomes("-cse", "f32", before, both + "%r = math.fma %first, %other, %first : f32")


@pytest.mark.parametrize(
    ("effect", "before_the_loop"),
    [("", ["muli", "cmpi", "load"]), ("tt.store %p, %x : !tt.ptr<f32>", ["muli"])],
)
def test_invariants_leave_a_loop_but_nothing_that_could_trap(effect, before_the_loop):
    body = f"""
        %r = scf.for %k = %i to %j step %j iter_args(%a = %x) -> (f32) : i32 {{
          %product = arith.muli %i, %j : i32
          %quotient = arith.divsi %product, %i : i32
          %loaded = tt.load %p : !tt.ptr<f32>
          %sum = arith.addf %a, %loaded : f32
          {effect}
          scf.yield %sum : f32
        }}"""
    ops = ops_in(opt(function("f32", body), "-triton-licm"))
    assert ops[: ops.index("for")] == before_the_loop


def calling(name, *callees, visibility="private", attributes=""):
    calls = "".join(f"tt.call @{callee}(%p) : (!tt.ptr<i32>) -> ()\n" for callee in callees)
    effect = "%v = tt.load %p {isVolatile = true} : !tt.ptr<i32>"
    return f"tt.func {visibility} @{name}(%p: !tt.ptr<i32>) {attributes} {{\n{calls}{effect}\ntt.return\n}}\n"


CALLS = (
    calling("main", "middle", "kept", "ping", visibility="public")
    + calling("middle", "leaf", "leaf")
    + calling("leaf")
    + calling("kept", attributes="attributes {noinline = true}")
    + calling("ping", "ping")
    + calling("orphan", "orphan", "leaf")
)


def functions_in(text):
    return re.findall(r"tt\.func \w+ @(\w+)", text)


def test_only_functions_that_nothing_public_reaches_go():
    assert functions_in(opt(CALLS, "-symbol-dce")) == ["main", "middle", "leaf", "kept", "ping"]


def test_inlining_leaves_recursion_and_noinline():
    inlined = opt(CALLS, "-inline")
    assert functions_in(inlined) == ["main", "kept", "ping"]
    assert ops_in(inlined)[:8] == ["load", "load", "load", "call", "call", "load", "load", "return"]


def test_inlining_that_doubles_without_end_is_refused():
    doubling = "".join(calling(f"f{i}", f"f{i + 1}", f"f{i + 1}") for i in range(30)) + calling("f30")
    with pytest.raises(RuntimeError, match="inlining would add more than"):
        opt(calling("main", "f0", visibility="public") + doubling, "-inline")


def test_advancing_by_nothing_goes():
    body = "%z = arith.constant 0 : i32\n%r = tt.advance %b, [%z, STEP] : <tensor<8x8xf32>>\n"
    text = f"tt.func @f(%b: BLOCK, %i: i32) -> BLOCK {{ {body} tt.return %r : BLOCK }}"
    text = text.replace("BLOCK", "!tt.ptr<tensor<8x8xf32>>")
    assert ops_in(opt(text.replace("STEP", "%z"), "-canonicalize")) == ["return"]
    assert "advance" in ops_in(opt(text.replace("STEP", "%i"), "-canonicalize"))


def test_extended_products_and_a_splat_of_rank_zero_run():
    kernel = Kernel("""tt.func @f(%out: !tt.ptr<i32>, %a: i32, %b: i32) {
        %held = tt.splat %a : i32 -> tensor<i32>
        %as = tt.splat %held : tensor<i32> -> tensor<2xi32>
        %bs = tt.splat %b : i32 -> tensor<2xi32>
        %low, %high = arith.mulsi_extended %as, %bs : tensor<2xi32>
        %unsigned:2 = arith.mului_extended %as, %bs : tensor<2xi32>
        %lows = tt.cat %low, %unsigned#0 : tensor<2xi32> -> tensor<4xi32>
        %highs = tt.cat %high, %unsigned#1 : tensor<2xi32> -> tensor<4xi32>
        %all = tt.cat %lows, %highs : tensor<4xi32> -> tensor<8xi32>
        %lanes = tt.make_range {start = 0 : i32, end = 8 : i32} : tensor<8xi32>
        %outs = tt.splat %out : !tt.ptr<i32> -> tensor<8x!tt.ptr<i32>>
        %places = tt.addptr %outs, %lanes : tensor<8x!tt.ptr<i32>>, tensor<8xi32>
        tt.store %places, %all : tensor<8x!tt.ptr<i32>>
        tt.return }""")
    out, a, b = np.zeros(8, np.uint32), -123456789, 987654321
    kernel[1](out, a, b)
    assert out[::2].tolist() == [n % 2**32 for n in (a * b, a * b, a * b >> 32, a % 2**32 * b >> 32)]
