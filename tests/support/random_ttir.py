"""Random kernels in Triton IR whose results here are fully determined, so any two ways of running one must agree.

A kernel takes `(integers, reals, integer_results, real_results, n)`. The first two have `MEMORY` elements of i32 and
f32, and are both read and written. The next two have `RESULTS` elements of i64 and f64.
"""

import math
import random
from contextlib import contextmanager
from typing import NamedTuple

MEMORY = 512
LARGEST_TILE = 128
RESULTS = 64 * LARGEST_TILE
PARAMETERS = "%integers: !tt.ptr<i32>, %reals: !tt.ptr<f32>, %n: i32"
SHAPES = [(), (), (1,), (8,), (16,), (32,), (8, 16), (16, 8), (8, 1), (1, 16), (2, 4, 8)]
INTEGERS = ["i8", "i16", "i32", "i32", "i32", "i64"]
REALS = ["f16", "bf16", "f32", "f32", "f64"]
LOGIC = ["andi", "ori", "xori"]
ARITHMETIC = (
    3 * ["addi", "subi", "muli"]
    + LOGIC
    + ["divsi", "divui", "remsi", "remui", "shli", "shrsi", "shrui", "minsi", "maxsi", "minui", "maxui"]
)
PREDICATES = {
    "i": ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"],
    "f": ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno"],
}


class Type(NamedTuple):
    element: str
    shape: tuple[int, ...] = ()

    def __str__(self):
        return f"tensor<{''.join(f'{side}x' for side in self.shape)}{self.element}>" if self.shape else self.element

    def of(self, element):
        return Type(element, self.shape)

    @property
    def family(self):
        return "f" if "f" in self.element else "i"

    @property
    def bits(self):
        return int(self.element.lstrip("bfi"))


BOOLEAN, INDEX = Type("i1"), Type("i32")


class Writer:
    """Makes each value on demand, from a random op whose operands it then demands in turn."""

    def __init__(self, seed, is_portable):
        self.random = random.Random(seed)
        self.is_portable = is_portable
        self.pick = self.random.choice
        self.lines, self.functions, self.visible, self.names = [], [], [], 0

    def chance(self, probability):
        return self.random.random() < probability

    def name(self, type=None):
        self.names += 1
        if type:
            self.visible.append((type, f"%v{self.names}"))
        return f"%v{self.names}"

    def op(self, text):
        self.lines.append(f"{(name := self.name())} = {text}")
        return name

    @contextmanager
    def scope(self, closing="}"):
        count = len(self.visible)
        yield
        del self.visible[count:]
        self.lines.append(closing)

    def value(self, type, depth):
        known = [name for its_type, name in self.visible if its_type == type]
        if known and self.chance(0.2 if depth > 0 else 0.5):
            return self.pick(known[-4:])
        rules = [self.constant, self.constant, self.source, self.source]
        if depth > 0:
            rules = [*6 * [self.binary], self.constant, self.cast, self.cast, self.select, self.load, self.reduce]
            rules += [*5 * [self.view], self.dot] if type.shape else []
            rules += [self.branch, self.loop, self.call] if depth > 1 else []
        name = self.pick(rules)(type, depth - 1)
        self.visible.append((type, name))
        return name

    def constant(self, type, _depth=0, number=None):
        if number is None and type.family == "f":
            number = self.pick([0.0, -0.0, 1.0, 1.0, -1.0, 0.3, 2.5, -77.7])
        elif number is None:
            number = self.pick([0, 0, 1, 1, -1, 2, 3, 7, -5, 100, 2 ** (type.bits - 1) - 1])
        text = str(number % 2 == 1).lower() if type.element == "i1" else number
        if type.shape:
            return self.op(f"arith.constant dense<{text}> : {type}")
        return self.op(f"arith.constant {text}" + ("" if type == BOOLEAN else f" : {type}"))

    def binary_of(self, name, left, right, type):
        if self.is_portable and name.startswith(("div", "rem")):
            right = self.binary_of("maxui", right, self.constant(type, number=1), type)
        return self.op(f"arith.{name} {left}, {right} : {type}")

    def splat(self, scalar, type):
        return self.op(f"tt.splat {scalar} : {type.element} -> {type}") if type.shape else scalar

    def convert(self, value, old, new):
        if old == new:
            return value
        if new.element == "i1":
            predicate = "cmpf ogt," if old.family == "f" else "cmpi ne,"
            return self.binary_of(predicate, value, self.constant(old, number=0.0 if old.family == "f" else 0), old)
        if old.family == new.family == "f" and old.bits == new.bits:
            return self.convert(self.convert(value, old, old.of("f32")), old.of("f32"), new)
        sign = "u" if old.element == "i1" else self.pick("ssu")
        names = {"if": f"{sign}itofp", "fi": "fptosi", "ii": f"ext{sign}i", "ff": "extf"}
        is_narrowing = old.family == new.family and new.bits < old.bits
        name = f"trunc{old.family}" if is_narrowing else names[old.family + new.family]
        if self.is_portable and name == "fptosi":
            for limit, number in (("maxnumf", -100.0), ("minimumf", 100.0)):
                value = self.binary_of(limit, value, self.constant(old, number=number), old)
        return self.op(f"arith.{name} {value} : {old} to {new}")

    def small(self):
        return self.pick([lambda: "%n", lambda: self.constant(INDEX, number=self.pick([0, 1, 1, 2, 3, -1, 16]))])()

    def indices(self, shape):
        """What kernels address memory with: a start, and a stride for each dimension. Some wrap around."""
        type = Type("i32", shape)
        total = self.splat(self.small(), type)
        for axis, side in enumerate(shape):
            line, start = Type("i32", (side,)), self.pick([0, 0, 5])
            run = self.op(f"tt.make_range {{start = {start} : i32, end = {start + side} : i32}} : {line}")
            for name in self.pick([[], [], ["muli"], ["addi", "remsi"], ["subi"], ["addi", "muli"], ["divsi"]]):
                run = self.binary_of(name, run, self.splat(self.small(), line), line)
            for other in (other for other in range(len(shape)) if other != axis):
                wider = Type("i32", (*line.shape[:other], 1, *line.shape[other:]))
                run, line = self.op(f"tt.expand_dims {run} {{axis = {other} : i32}} : {line} -> {wider}"), wider
            total = self.binary_of("addi", total, self.op(f"tt.broadcast {run} : {line} -> {type}"), type)
        return total

    def in_order(self, shape):
        if not shape:
            return self.constant(INDEX, number=0)
        line = Type("i32", (math.prod(shape),))
        run = self.op(f"tt.make_range {{start = 0 : i32, end = {line.shape[0]} : i32}} : {line}")
        return self.op(f"tt.reshape {run} : {line} -> {line._replace(shape=shape)}")

    def pointers(self, base, type, *offsets):
        """Returns them and their type."""
        pointer_type = type.of(f"!tt.ptr<{type.element}>")
        pointers = self.splat(base, pointer_type)
        for offset in offsets:
            pointers = self.op(f"tt.addptr {pointers}, {offset} : {pointer_type}, {type.of('i32')}")
        return pointers, pointer_type

    @staticmethod
    def memory_for(type):
        return ("%reals", type.of("f32")) if type.family == "f" else ("%integers", type.of("i32"))

    def source(self, type, _depth):
        if type.family == "i" and self.chance(0.5):
            return self.convert(self.indices(type.shape), type.of("i32"), type)
        base, stored = self.memory_for(type)
        steps = [self.constant(type.of("i32"), number=self.pick([0, 3, 64])) for _ in range(self.pick([0, 2]))]
        pointers, pointer_type = self.pointers(base, stored, self.in_order(type.shape), *steps)
        return self.convert(self.op(f"tt.load {pointers} : {pointer_type}"), stored, type)

    def load(self, type, depth):
        (base, stored), index = self.memory_for(type), type.of("i32")
        offsets = self.indices(type.shape) if self.chance(0.8) else self.value(index, depth)
        mask = self.binary_of("cmpi ult,", offsets, self.constant(index, number=self.pick([9, 40, MEMORY])), index)
        if self.chance(0.5):
            mask = self.binary_of("andi", mask, self.value(type.of("i1"), depth), type.of("i1"))
        pointers, pointer_type = self.pointers(base, stored, offsets)
        other = self.value(stored, 0)
        return self.convert(self.op(f"tt.load {pointers}, {mask}, {other} : {pointer_type}"), stored, type)

    def maybe_store(self, depth):
        if self.chance(0.3):
            base, type = self.memory_for(Type(self.pick(["i32", "f32"]), self.pick(SHAPES)))
            pointers, pointer_type = self.pointers(base, type, self.in_order(type.shape))
            store = f"tt.store {pointers}, {self.value(type, depth)}, {self.value(type.of('i1'), 1)} : {pointer_type}"
            self.lines += ["gpu.barrier", store, "gpu.barrier"] if self.is_portable else [store]

    def binary(self, type, depth):
        if type.element == "i1" and self.chance(0.7):
            compared = type.of(self.pick(INTEGERS + REALS))
            name = f"cmp{compared.family} {self.pick(PREDICATES[compared.family])},"
            return self.binary_of(name, self.value(compared, depth), self.value(compared, depth), compared)
        names = ["addf", "subf", "mulf", "maxnumf", "minimumf"] if type.family == "f" else ARITHMETIC
        name = self.pick(LOGIC if type.element == "i1" else names)
        return self.binary_of(name, self.value(type, depth), self.value(type, self.pick([0, depth])), type)

    def cast(self, type, depth):
        old = type.of(self.pick([*INTEGERS, *REALS, "i1"]))
        return self.convert(self.value(old, depth), old, type)

    def select(self, type, depth):
        condition = self.pick([BOOLEAN, type.of("i1")])
        operands = ", ".join(self.value(each, depth) for each in (condition, type, type))
        return self.op(f"arith.select {operands} : " + (f"{condition}, {type}" if condition.shape else str(type)))

    def view(self, type, depth):
        shape, axes = type.shape, range(len(type.shape))
        order = self.random.sample(axes, len(axes))
        choices = [
            ("splat", (), ""),
            ("broadcast", tuple(self.pick([1, side]) for side in shape), ""),
            ("reshape", self.pick([(math.prod(shape),), shape[::-1]]), ""),
            ("trans", tuple(shape[order.index(i)] for i in axes), f"{{order = array<i32: {str(order)[1:-1]}>}}"),
        ]
        if 1 in shape and len(shape) > 1:
            axis = shape.index(1)
            choices += 3 * [("expand_dims", shape[:axis] + shape[axis + 1 :], f"{{axis = {axis} : i32}}")]
        name, old_shape, attributes = self.pick(choices)
        old = Type(type.element, old_shape)
        return self.op(f"tt.{name} {self.value(old, depth)} {attributes} : {old} -> {type}")

    def reduce(self, type, depth):
        axis, side = self.random.randint(0, len(type.shape)), self.pick([2, 8, 16])
        if math.prod(type.shape) * side > LARGEST_TILE:
            return self.binary(type, depth)
        old = Type(type.element, (*type.shape[:axis], side, *type.shape[axis:]))
        # Float sums depend on their order.
        name = self.pick(["maxnumf", "minimumf"] if type.family == "f" else ["addi", "maxui", "minui", *LOGIC])
        element, left, right = type.element, self.name(), self.name()
        result = self.op(f'"tt.reduce"({self.value(old, depth)}) <{{axis = {axis} : i32}}> ({{')
        with self.scope(f"}}) : ({old}) -> {type}"):
            self.lines.append(f"^bb0({left}: {element}, {right}: {element}):")
            self.lines.append(f"tt.reduce.return {self.binary_of(name, left, right, element)} : {element}")
        return result

    def dot(self, type, depth):
        """Of small whole numbers, which add up exactly in any order."""
        if len(type.shape) != 2:
            return self.view(type, depth)
        left, right, sums = Type("f32", (type.shape[0], 8)), Type("f32", (8, type.shape[1])), type.of("f32")

        def whole(real):
            index = real.of("i32")
            digits = self.binary_of("andi", self.value(index, depth), self.constant(index, number=7), index)
            return self.convert(digits, index, real)

        operands = f"{whole(left)}, {whole(right)}, {self.constant(sums, number=self.pick([0.0, 0.0, 2.0]))}"
        product = self.op(f"tt.dot {operands} : {left} * {right} -> {sums}")
        return self.convert(self.binary_of("addf", product, whole(sums), sums), sums, type)

    def end_region(self, terminator, types, depth):
        self.maybe_store(depth)
        values = [self.value(type, self.pick([0, depth])) for type in types]
        self.lines.append(f"{terminator} {', '.join(values)} : {', '.join(map(str, types))}")

    def branch(self, type, depth):
        condition, results = self.value(BOOLEAN, depth), self.name()
        self.lines.append(f"{results}:2 = scf.if {condition} -> ({type}, {INDEX}) {{")
        for closing in ("} else {", "}"):
            with self.scope(closing):
                self.end_region("scf.yield", [type, INDEX], depth)
        self.visible.append((INDEX, f"{results}#1"))
        return f"{results}#0"

    def loop(self, type, depth):
        """Carries two values, which may swap, and pointers that advance."""
        base, stored = self.memory_for(type)
        pointers, pointer_type = self.pointers(base, stored, self.in_order(type.shape))
        starts, types = [self.value(type, 0), self.value(type, depth), pointers], f"{type}, {type}, {pointer_type}"
        bounds = f"{self.small()} to {self.small()} step {self.constant(INDEX, number=self.pick([1, 2]))}"
        results = self.name()
        with self.scope():
            counter, names = self.name(INDEX), [self.name(type), self.name(type), self.name()]
            carried = ", ".join(f"{name} = {start}" for name, start in zip(names, starts, strict=True))
            self.lines.append(f"{results}:3 = scf.for {counter} = {bounds} iter_args({carried}) -> ({types}) : i32 {{")
            loaded = self.convert(self.op(f"tt.load {names[2]} : {pointer_type}"), stored, type)
            self.maybe_store(depth)
            add = "xori" if type.element == "i1" else f"add{type.family}"
            total = self.binary_of(add, self.binary_of(add, names[0], loaded, type), self.value(type, depth), type)
            step = self.constant(type.of("i32"), number=self.pick([0, 1, 8]))
            moved = self.op(f"tt.addptr {names[2]}, {step} : {pointer_type}, {type.of('i32')}")
            pair = self.pick([(total, names[1]), (names[1], total), (total, names[0]), (total, starts[1])])
            self.lines.append(f"scf.yield {', '.join(pair)}, {moved} : {types}")
        self.visible.append((type, f"{results}#1"))
        return f"{results}#0"

    def call(self, type, depth):
        """Of a new function, which may return early."""
        argument, outer = self.value(type, depth), (self.lines, self.visible)
        self.lines, self.visible = [], [(INDEX, "%n")]
        name = f"@f{self.name()[2:]}"
        self.lines.append(f"tt.func private {name}({PARAMETERS}, {self.name(type)}: {type}) -> {type} {{")
        if self.chance(0.5):
            self.lines += [f"cf.cond_br {self.value(BOOLEAN, depth)}, ^early, ^late", "^early:"]
            with self.scope("^late:"):
                self.end_region("tt.return", [type], depth)
        self.end_region("tt.return", [type], depth)
        self.functions += [*self.lines, "}"]
        self.lines, self.visible = outer
        signature = f"(!tt.ptr<i32>, !tt.ptr<f32>, i32, {type}) -> {type}"
        return self.op(f"tt.call {name}(%integers, %reals, %n, {argument}) : {signature}")

    def report(self, slot, depth):
        type = Type(self.pick([*INTEGERS, *REALS, "i1"]), self.pick(SHAPES))
        base, wide = ("%real_results", type.of("f64")) if type.family == "f" else ("%integer_results", type.of("i64"))
        value = self.convert(self.value(type, depth), type, wide)
        start = self.constant(type.of("i32"), number=slot * LARGEST_TILE)
        pointers, pointer_type = self.pointers(base, wide, start, self.in_order(type.shape))
        self.lines.append(f"tt.store {pointers}, {value} : {pointer_type}")


def random_kernel(seed, lines, is_portable=False):
    """A module of at least about this many lines. A portable one does nothing that is undefined on a GPU."""
    writer = Writer(seed, is_portable)
    writer.visible.append((INDEX, "%n"))
    for slot in range(RESULTS // LARGEST_TILE):
        if len(writer.lines) + len(writer.functions) < lines:
            writer.maybe_store(1)
            writer.report(slot, writer.pick([2, 3, 3, 4]))
    parameters = PARAMETERS.replace("%n:", "%integer_results: !tt.ptr<i64>, %real_results: !tt.ptr<f64>, %n:")
    kernel = [f"tt.func public @kernel({parameters}) {{", *writer.lines, "tt.return", "}"]
    return "\n".join(["module {", *writer.functions, *kernel, "}", ""])
