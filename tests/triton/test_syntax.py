"""Reading and printing Triton IR: stock Triton's own text, older spellings, and what is refused."""

import random
import re

import numpy as np
import pytest
from support import ROOT
from support.ttir import opt, run_opt

from tilework.triton import Kernel

SAMPLES = ROOT / "tests/data/ttir"
EVERY_OP = (SAMPLES / "every_op.mlir").read_text()
SPLIT = "// -----\n"
ROW, POINTERS, TILE = "tensor<16xf32>", "tensor<16x!tt.ptr<f32>>", "tensor<16x16xf32>"
PARAMETERS = f"%i: i32, %c: i1, %x: f32, %p: !tt.ptr<f32>, %ps: {POINTERS}, %row: {ROW}, %tile: {TILE}"


def function(body):
    """The body starts on line 2."""
    return f"tt.func @f({PARAMETERS}) {{\n{body}\ntt.return\n}}\n"


def printed_by_triton(path):
    from triton._C.libtriton import ir

    context = ir.context()
    ir.load_dialects(context)
    module = ir.parse_mlir_module(str(path), context)
    return module.str_nodebug().strip(), str(module)


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("*.ttir")), ids=lambda path: path.stem)
@pytest.mark.parametrize("form", [[], ["-mlir-print-op-generic"]], ids=["custom", "generic"])
def test_triton_reads_what_is_printed_as_what_it_wrote(sample, form, tmp_path):
    plain, located = printed_by_triton(sample)
    assert opt(sample.read_text()).strip() == plain
    ours = tmp_path / "ours.ttir"
    ours.write_text(opt(sample.read_text(), "-mlir-print-debuginfo", *form))
    assert printed_by_triton(ours) == (plain, located)


@pytest.mark.parametrize(("type", "bits"), [("f8E4M3FN", 8), ("f16", 16), ("bf16", 16), ("f32", 32), ("f64", 64)])
def test_floats_are_spelled_as_triton_spells_them_and_read_back(type, bits, tmp_path):
    generator = random.Random(bits)
    numbers = [f"0x{generator.getrandbits(bits):X}" for _ in range(1000)]
    numbers += [f"{generator.randint(-999, 999)}.0e{generator.randint(-12, 12)}" for _ in range(1000 * (bits > 16))]
    numbers += [f"{generator.randint(-9999, 9999) / 2**i:.20f}" for i in range(20 * (bits > 16)) for _ in range(20)]
    path = tmp_path / "numbers.mlir"
    path.write_text(function("\n".join(f"arith.constant {number} : {type}" for number in numbers)))
    printed = opt(path.read_text())
    assert printed.strip().splitlines() == printed_by_triton(path)[0].splitlines()
    assert opt(printed) == printed


def test_every_kind_of_op_prints_as_it_was_written():
    assert opt(EVERY_OP) == EVERY_OP + "\n"
    generic = opt(EVERY_OP, "-mlir-print-op-generic")
    assert not re.search(r"^ *(%\S+ = )?(tt|arith|scf|cf)\.", generic, re.MULTILINE)
    assert opt(generic) == EVERY_OP + "\n"


OLD_LOAD = "{cache = 1 : i32, evict = 1 : i32, isVolatile = false}"
SUM = "({ ^bb0(%a: f32, %b: f32): %s = arith.addf %a, %b : f32\ntt.scan.return %s : f32 })"


@pytest.mark.parametrize(
    ("then", "now"),
    [
        (f"tt.splat %p : (!tt.ptr<f32, 1>) -> {POINTERS}", f"tt.splat %p : !tt.ptr<f32> -> {POINTERS}"),
        (f"tt.broadcast %x : (f32) -> {ROW}", f"tt.splat %x : f32 -> {ROW}"),
        (f"tt.trans %tile : ({TILE}) -> {TILE}", f"tt.trans %tile {{order = array<i32: 1, 0>}} : {TILE} -> {TILE}"),
        (f"tt.view %row : ({ROW}) -> {ROW}", f"tt.reshape %row allow_reorder : {ROW} -> {ROW}"),
        (
            f"tt.reshape %row {{allow_reorder = true}} : {ROW} -> {ROW}",
            f"tt.reshape %row allow_reorder : {ROW} -> {ROW}",
        ),
        (f"tt.reshape %row {{allow_reorder = false}} : {ROW} -> {ROW}", f"tt.reshape %row : {ROW} -> {ROW}"),
        (f"tt.load %ps {OLD_LOAD} : {ROW}", f"tt.load %ps : {POINTERS}"),
        (f"tt.load %p, %c, %x {OLD_LOAD} : f32", "tt.load %p, %c, %x : !tt.ptr<f32>"),
        (
            "tt.store %p, %x {cache = 3 : i32, evict = 2 : i32} : f32",
            "tt.store %p, %x cacheModifier = cg evictionPolicy = evict_first : !tt.ptr<f32>",
        ),
        (
            f"tt.dot %tile, %tile, %tile {{allowTF32 = true}} : {TILE} * {TILE} -> {TILE}",
            f"tt.dot %tile, %tile, %tile, inputPrecision = tf32 : {TILE} * {TILE} -> {TILE}",
        ),
        (
            '"tt.atomic_rmw"(%p, %x) {atomic_rmw_op = 5 : i32, sem = 1 : i32} : (!tt.ptr<f32>, f32) -> f32',
            "tt.atomic_rmw fadd, relaxed, gpu, %p, %x : (!tt.ptr<f32>, f32) -> f32",
        ),
        ("tt.get_num_programs {axis = 1 : i32} : i32", "tt.get_num_programs y : i32"),
        ('tt.assert %c, "why", "a.py", "f", 7 : i1', 'tt.assert %c, "why" : i1'),
        ('tt.print "x" : %x : f32', 'tt.print "x" {hex = false, isSigned = array<i32: 1>} : %x : f32'),
        ('arith.cmpi "slt", %i, %i : i32', "arith.cmpi slt, %i, %i : i32"),
        (
            "tt.store %p, %x evictionPolicy = evict_last cacheModifier = cg : !tt.ptr<f32>",
            "tt.store %p, %x cacheModifier = cg evictionPolicy = evict_last : !tt.ptr<f32>",
        ),
        (
            f"%one = arith.constant dense<1.0> : {ROW}\ntt.broadcast %one : ({ROW}) -> {TILE}",
            f"%one = arith.constant dense<1.0> : {ROW}\narith.constant dense<1.0> : {TILE}",
        ),
        ("arith.maxf %x, %x : f32", "arith.maximumf %x, %x : f32"),
        (
            'tt.pure_extern_elementwise %x {libname = "", libpath = "", symbol = "s"} : (f32) -> f32',
            'tt.extern_elementwise %x {libname = "", libpath = "", pure = true, symbol = "s"} : (f32) -> f32',
        ),
        (
            f'"tt.scan"(%row) {SUM} {{axis = 0 : i32}} : ({ROW}) -> {ROW}',
            f'"tt.scan"(%row) <{{axis = 0 : i32, reverse = false}}> {SUM} : ({ROW}) -> {ROW}',
        ),
        (f"ub.poison : !tt.tensordesc<{TILE}>", "ub.poison : !tt.tensordesc<16x16xf32>"),
    ],
    ids=lambda text: text.split()[0],
)
def test_an_older_spelling_is_read_as_todays(then, now):
    assert opt(function(then)) == opt(function(now))


def test_a_loaded_pointer_is_read_in_either_eras_sense():
    text = "tt.func @f(%pp: !tt.ptr<!tt.ptr<f32>>) -> !tt.ptr<f32> {\n%p = tt.load %pp : TYPE\n"
    text += "tt.return %p : !tt.ptr<f32>\n}"
    assert opt(text.replace("TYPE", "!tt.ptr<f32>")) == opt(text.replace("TYPE", "!tt.ptr<!tt.ptr<f32>>"))


def test_what_other_dialects_say_is_kept():
    text = """
        #inner = #gpu.tile<{sides = [1, 4]}>
        #layout = #gpu.slice<{of = #inner}>
        !held = !gpu.buffer<4xf32, #layout>
        tt.func @f(%a: tensor<4xf32, #layout>, %b: !held {gpu.map = affine_map<(d0) -> (d0)>}) {
          "gpu.copy"(%a, %b) {order = [1, "two", @f], fast} : (tensor<4xf32, #layout>, !held) -> ()
          tt.return
        }"""
    printed = opt(text, "-allow-unregistered-dialect")
    assert "!gpu.buffer<4xf32, #gpu.slice<{of = #gpu.tile<{sides = [1, 4]}>}>> {gpu.map = affine_map<(d0) ->" in printed
    assert '"gpu.copy"(%arg0, %arg1) {fast, order = [1, "two", @f]}' in printed
    with pytest.raises(RuntimeError, match=r"6:11: error: the op 'gpu\.copy' is unknown; -allow-unregistered-dialect"):
        opt(text)


def test_an_unknown_ops_block_needs_no_terminator_and_so_may_be_left_empty():
    text = function('"other.op"() ({ %unused = math.exp %x : f32 }) : () -> ()')
    printed = opt(text, "-allow-unregistered-dialect", "-canonicalize")
    assert '"other.op"() ({\n    ^bb0:\n    }) : () -> ()' in printed
    assert opt(printed, "-allow-unregistered-dialect") == printed


def test_a_gpu_layout_is_one_type_however_it_is_spaced_and_prints_as_an_alias():
    one, other = "#ttg.blocked<{order = [1, 0], n = 2}>", "#ttg.blocked<{order = [0]}>"
    text = f"""tt.func @f(%a: tensor<4xi1, #ttg.blocked<{{ order=[1,0] ,n=2 }}>>, %b: tensor<4xi1, {other}>) {{
        tt.assert %a, "{other}" : tensor<4xi1, {one}>
        tt.return }}"""
    printed = opt(text)
    assert printed.startswith(f"#blocked = {one}\n#blocked1 = {other}\nmodule {{")
    assert f'tt.assert %arg0, "{other}" : tensor<4xi1, #blocked>' in printed
    assert opt(printed) == printed


def test_inlining_keeps_where_an_op_was_called_from():
    text = """
        tt.func private @g(%p: !tt.ptr<i1>, %c: i1) { tt.store %p, %c : !tt.ptr<i1> loc("g.py":3:4)  tt.return }
        tt.func @f(%p: !tt.ptr<i1>, %c: i1) { tt.call @g(%p, %c) : (!tt.ptr<i1>, i1) -> () loc(#call)  tt.return }
        #call = loc(fused["y"("f.py":9:1), unknown])"""
    printed = opt(text, "-inline", "-mlir-print-debuginfo", "-mlir-print-local-scope")
    assert ': !tt.ptr<i1> loc(callsite("g.py":3:4 at fused["y"("f.py":9:1), unknown]))\n' in printed


def test_an_error_shows_its_place_its_line_and_a_caret():
    status, output, errors = run_opt(function('\ttt.print "é" : %x : f16'))
    assert (status, output) == (1, "")
    assert errors.splitlines() == [
        "<stdin>:2:23: error: this says that an operand is f16, but it is f32",
        '\ttt.print "é" : %x : f16',
        "\t                    ^",
    ]


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("%r = arith.addi %i, %k : i32", "2:21: error: the value %k is not defined"),
        ("%i = arith.addi %i, %i : i32", "2:1: error: %i is defined a second time"),
        ("%r = arith.addi %r, %i : i32", "does not dominate this use"),
        ("%r = arith.addi %x, %x : f32", "'arith.addi' op needs operand 0 to be of integers, not f32"),
        ("%a, %b = arith.addi %i, %i : i32", "'arith.addi' has 1 results here, not 2"),
        ("%r = arith.constant 256 : i8", "256 is not a value of i8"),
        ("%r = arith.constant dense<[1, 2]> : tensor<4xi8>", "axis 0 of tensor<4xi8> does not have 2 values"),
        ("%r = arith.cmpi less, %i, %i : i32", "expected one of eq, ne, slt"),
        ("%r = arith.extf %x : f32 to f16", "cannot make f16 from f32"),
        ("%r = tt.lod %p : !tt.ptr<f32>", "2:6: error: the op 'tt.lod' is unknown"),
        ("%r = tt.splat %x : f32 -> tensor<3xf32>", "not a power of two"),
        ("%r = tt.splat %x : f32 -> tensor<?xf32>", "expected a type, not '?xf32'"),
        ("%r = tt.make_range {start = 0 : i32} : tensor<4xi32>", "needs the attribute 'end'"),
        (f"%r = tt.broadcast %row : {ROW} -> {TILE}", "keeps the rank"),
        (f"%r = tt.reshape %row : {ROW} -> {TILE}", "cannot change the number of elements from 16 to 256"),
        (f"%r = tt.trans %tile {{order = array<i32: 0, 0>}} : {TILE} -> {TILE}", "order must be a permutation"),
        (f"%r = tt.dot %row, %row, %tile : {ROW} * {ROW} -> {TILE}", "rank 2"),
        (f"tt.store %ps, %row, %c : {POINTERS}", "the same shape for its mask"),
        ("tt.store %p, %i : !tt.ptr<f32>", "needs its value to be f32, not i32"),
        ("tt.call @g() : () -> ()", "calls @g, which is not a function of this module"),
        ("tt.return %i : i32\n^next:", "needs its operands to be (), not (i32)"),
        ("%r = scf.if %c -> (i32) { scf.yield %i : i32 }", "needs one block in region 1, not 0"),
        ("%r\u00a0= math.exp %x : f32", "not the character U+00A0, a no-break space"),
        ("tt.print \u201cx\u201d", "not the character U+201C"),
        ("cf.br ^nowhere", "the block ^nowhere is not defined"),
        ('tt.print "open', "this string does not end on its line"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named(body, complaint):
    with pytest.raises(RuntimeError, match=re.escape(complaint)):
        opt(function(body))


def test_a_value_may_be_used_only_in_blocks_that_its_own_dominates():
    def reached(targets, avoided):
        found, pending = set(), [0]
        while pending:
            if (block := pending.pop()) not in found and block != avoided:
                found.add(block)
                pending += targets[block]
        return found

    generator, parts = random.Random(0), []
    for _ in range(300):
        targets = [generator.choices(range(1, 8), k=2) for _ in range(8)]
        user = generator.choice(sorted(reached(targets, None)))
        definer = generator.choice([block for block in range(8) if block != user])
        complaint = " // expected-error {{does not dominate}}" if user in reached(targets, definer) else ""
        ops = {definer: "%v = math.exp %x : f32", user: "math.exp %v : f32" + complaint}
        blocks = [f"^b{i}: {ops.get(i, '')}\ncf.cond_br %c, ^b{a}, ^b{b}\n" for i, (a, b) in enumerate(targets)]
        parts.append(function(f"cf.br ^b0\n{''.join(blocks)}^end:"))
    assert 50 < sum("expected-error" in part for part in parts) < 250
    status, _, errors = run_opt(SPLIT.join(parts), "-split-input-file", "-verify-diagnostics")
    assert (status, errors) == (0, "")


def test_names_and_strings_stay_text_when_a_kernel_is_compiled(capfd):
    odd = r'"*/ \"); }\n#error {} %s %n //"'
    kernel = Kernel(f"""
        tt.func private @{odd}(%p: !tt.ptr<i32> loc({odd}), %i: i32) attributes {{noinline = true, {odd} = {odd}}} {{
          tt.print {odd} : %i : i32 loc({odd}:1:1)
          tt.store %p, %i : !tt.ptr<i32>
          tt.return
        }}
        tt.func @"#error"(%p: !tt.ptr<i32> loc({odd}), %i: i32, %c: i1) {{
          tt.assert %c, {odd} : i1
          tt.call @{odd}(%p, %i) : (!tt.ptr<i32>, i32) -> ()
          tt.return
        }}""")
    out = np.zeros(1, np.int32)
    kernel[1](out, 7, True)
    assert out[0] == 7
    assert '*/ "); }\n#error {} %s %n //' in capfd.readouterr().out
    with pytest.raises(RuntimeError, match=re.escape("#error {} %s %n //")):
        kernel[1](out, 7, False)


@pytest.mark.parametrize(
    ("op", "name"),
    [
        ('"other.op"(%x) : (f32) -> f32', "other.op"),
        ('tt.extern_elementwise %x {libname = "", libpath = "", pure = true, symbol = "exit"} : (f32) -> f32', "exit"),
        ('tt.extern_elementwise %x {libname = "", libpath = "", pure = true, symbol = "dexp"} : (f32) -> f32', "dexp"),
        ('tt.elementwise_inline_asm "trap;" {constraints = "", packed_element = 1 : i32, pure = true} -> f32', "trap"),
    ],
    ids=["unknown", "extern", "not libdevice", "assembly"],
)
def test_an_op_that_cannot_run_is_refused_by_name(op, name):
    with pytest.raises(RuntimeError, match=rf"<text>:2:6: error: .*{name}"):
        Kernel(f"tt.func @f(%p: !tt.ptr<f32>, %x: f32) {{\n%r = {op}\ntt.store %p, %r : !tt.ptr<f32>\ntt.return }}")


@pytest.mark.parametrize(
    "body",
    [
        '"other.op"() : () -> ()',
        '"other.op"()[^a, ^b] : () -> ()\n^a: tt.return\n^b: tt.return',
        '"other.op"() ({ scf.condition(%c) %c : i1 }) : () -> ()\ntt.return',
    ],
    ids=["last", "branch", "region"],
)
def test_an_unknown_op_that_steers_is_refused_by_name(body):
    with pytest.raises(RuntimeError, match=r"<text>:2:1: error: running other\.op is not implemented"):
        Kernel(f"tt.func @f(%c: i1) {{\n{body} }}")


def doubling(sigil, first, both):
    aliases = "".join(f"{sigil}a{i + 1} = {both.replace('@', f'{sigil}a{i}')}\n" for i in range(60))
    return f"{sigil}a0 = {first}\n{aliases}"


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (function("scf.if %c {" * 100_000), "nested more than 128 deep"),
        ("#a = " + "[" * 100_000, "nested more than 128 deep"),
        ("!a = " + "!tt.ptr<" * 100_000, "nested more than 128 deep"),
        ("#a = loc(" + '"x"(' * 100_000, "nested more than 128 deep"),
        (function("ub.poison : tensor<1024x2048xf32>"), "at most 1048576 elements"),
        (function("ub.poison : tensor<4294967296x4294967296xf32>"), "this number is too large"),
        (function(f"ub.poison : tensor<{'1x' * 33}f32>"), "and 32 axes"),
        (function("ub.poison : i128"), "from 1 to 64 bits"),
        (doubling("#", "1", "[@, @]"), "aliases make this text more than 64 times as long"),
        (doubling("#", "loc(unknown)", "loc(callsite(@ at @))"), "a location has at most 2048 parts"),
    ],
    ids=lambda text: text[-20:].strip(),
)
def test_a_limit_is_stated(text, limit):
    with pytest.raises(RuntimeError, match=limit) as refusal:
        opt(text)
    assert len(str(refusal.value)) < 1000


@pytest.mark.parametrize("start", ["", "\ufeff"], ids=["plain", "bom"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"], ids=["lf", "crlf", "cr"])
def test_files_are_read_as_editors_save_them(start, line_end):
    text = "// a comment\n" + EVERY_OP.rstrip()
    assert opt(start + text.replace("\n", line_end)) == opt(text)
    assert opt(text.replace("\n", line_end).encode("utf-16")) == opt(text)
    faulty = "// -----\n// expected-error @+2 {{not defined}}\n" + function("%r = math.exp %y : f32")
    assert run_opt(start + faulty.replace("\n", line_end), "-split-input-file") == run_opt(faulty, "-split-input-file")
    assert run_opt(start + faulty.replace("\n", line_end), "-verify-diagnostics") == (0, "", "")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (EVERY_OP.encode("utf-16-be"), "save it as UTF-8"),
        (b"ML\xefR\x0dMLIR21\x00", "bytecode"),
    ],
    ids=["utf-16-be", "bytecode"],
)
def test_a_file_that_is_not_utf8_text_is_called_what_it_is(data, cause):
    with pytest.raises(RuntimeError, match=cause):
        opt(data)


def test_a_slip_anywhere_is_refused_or_survives_printing_and_the_passes():
    generator, words = random.Random(0), re.split(r"([%^!]?[\w.]+)", EVERY_OP)
    texts = []
    for place in generator.choices(range(1, len(words), 2), k=1000):
        alike = [word for word in words[1::2] if word[0] == words[place][0]]
        texts.append("".join([*words[:place], generator.choice(["", *alike]), *words[place + 1 :]]))
    status, output, errors = run_opt(SPLIT.join(texts), "-split-input-file")
    accepted = [part for part in output.split(SPLIT) if part]
    assert (status, len(accepted) + errors.count(": error: ")) == (1, len(texts))
    assert len(accepted) > 100
    assert opt(SPLIT.join(accepted), "-split-input-file").split(SPLIT) == accepted
    passes = "-pass-pipeline=inline,triton-combine,triton-reorder-broadcast,cse,triton-licm"
    assert opt(SPLIT.join(accepted), "-split-input-file", passes).count("tt.store") >= len(accepted)
