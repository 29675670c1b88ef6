#pragma once

#include <cstdint>
#include <string_view>

// The one table of ops: X(Kind, name, operands, results, attributes, syntax, traits). op_table.hpp explains the
// columns, and is the way to read them.

// clang-format off

#define TILEWORK_ALIKE(X, Kind, name, operands) \
    X(Kind, name, operands, "e", "", "%* attrs : same", Lanewise | SameType)
#define TILEWORK_COMMUTING(X, Kind, name) \
    X(Kind, name, "ii", "i", "", "%* attrs : same", Lanewise | SameType | Commutative)
#define TILEWORK_REAL(X, Kind, name, operands, traits) \
    X(Kind, name, operands, "f", "fastmath?", "%* ?( $fastmath )? attrs : same", Lanewise | SameType | traits)
#define TILEWORK_MATHS(X, Kind, name) TILEWORK_REAL(X, Kind, name, "f", None)
#define TILEWORK_CAST(X, Kind, name, from, to) X(Kind, name, from, to, "", "% attrs : T0 to R", Lanewise)

#define TILEWORK_TRITON_OPS(X) \
    X(Module, "builtin.module", "", "", "sym_name?", "custom", Isolated) \
    X(Func, "tt.func", "", "", "sym_name function_type sym_visibility? arg_attrs? res_attrs?", "custom", Isolated) \
    X(Call, "tt.call", "a*", "a*", "callee", "$callee ( %* ) attrs : signature", Reads | Writes) \
    X(Return, "tt.return", "a*", "", "", "attrs ?( %* : T* )?", Terminator) \
    X(GetProgramId, "tt.get_program_id", "", "W", "axis", "$axis attrs : R", Pure) \
    X(GetNumPrograms, "tt.get_num_programs", "", "W", "axis", "$axis attrs : R", Pure) \
    X(MakeRange, "tt.make_range", "", "w", "start end", "attrs : R", Pure) \
    X(Splat, "tt.splat", "e", "t", "", "% attrs : T0 -> R", Pure | SameElement) \
    X(Unsplat, "tt.unsplat", "t", "E", "", "% attrs : T0 derived", Pure | SameElement) \
    X(Broadcast, "tt.broadcast", "t", "t", "", "% attrs : T0 -> R", Pure | SameElement) \
    X(ExpandDims, "tt.expand_dims", "t", "t", "axis", "% attrs : T0 -> R", Pure | SameElement) \
    X(Trans, "tt.trans", "t", "t", "order", "% attrs : T0 -> R", Pure | SameElement) \
    X(Reshape, "tt.reshape", "t", "t", "allow_reorder? efficient_layout?", \
      "% ?( $allow_reorder )? ?( $efficient_layout )? attrs : T0 -> R", Pure | SameElement) \
    X(Join, "tt.join", "tt", "t", "", "%* attrs : T0 -> R", Pure | SameElement) \
    X(Split, "tt.split", "t", "tt", "", "% attrs : T0 -> R derived", Pure | SameElement) \
    X(Cat, "tt.cat", "tt", "t", "", "%* attrs : T0 -> R", Pure | SameElement) \
    X(TtBitcast, "tt.bitcast", "e", "e", "", "% attrs : T0 -> R", Lanewise) \
    X(IntToPtr, "tt.int_to_ptr", "l", "p", "", "% attrs : T0 -> R", Lanewise) \
    X(PtrToInt, "tt.ptr_to_int", "p", "l", "", "% attrs : T0 -> R", Lanewise) \
    X(FpToFp, "tt.fp_to_fp", "f", "f", "rounding?", "% attrs ?( , rounding = $rounding )? : T0 -> R", Lanewise) \
    X(AddPtr, "tt.addptr", "pi", "p", "", "%* attrs : T0 , T1 derived", Lanewise) \
    X(Load, "tt.load", "pb?e?", "e", "boundaryCheck? padding? cache? evict? isVolatile?", \
      "%* ?( cacheModifier = $cache )? ?( evictionPolicy = $evict )? attrs : T0 derived", Reads) \
    X(Store, "tt.store", "peb?", "", "boundaryCheck? cache? evict?", \
      "%* ?( cacheModifier = $cache )? ?( evictionPolicy = $evict )? attrs : T0", Writes) \
    X(AtomicRmw, "tt.atomic_rmw", "pnb?", "n", "atomic_rmw_op sem scope", \
      "$atomic_rmw_op , $sem , $scope , %* attrs : signature", Reads | Writes | SameShape) \
    X(AtomicCas, "tt.atomic_cas", "pee", "e", "sem scope", \
      "$sem , $scope , %* attrs : signature", Reads | Writes | SameShape) \
    X(AtomicLoad, "tt.atomic_load", "pb?", "e", "sem scope", \
      "$sem , $scope , %* attrs : signature", Reads | Writes | SameShape) \
    X(AtomicStore, "tt.atomic_store", "peb?", "", "sem scope", \
      "$sem , $scope , %* attrs : T0", Reads | Writes | SameShape) \
    X(AtomicPoll, "tt.atomic_poll", "piI?", "b", "sem scope", \
      "$sem , $scope , % , % ?( timeout % )? attrs : T0 , T1 -> R", Reads | Writes) \
    X(Dot, "tt.dot", "nnn", "n", "inputPrecision? maxNumImpreciseAcc?", \
      "%* ?( , inputPrecision = $inputPrecision )? attrs : T0 * T1 -> R", Pure) \
    X(DotScaled, "tt.dot_scaled", "nnfn?n?", "f", "a_elem_type b_elem_type fastMath? lhs_k_pack? rhs_k_pack? operandSegmentSizes", \
      "custom", Pure) \
    X(Reduce, "tt.reduce", "t+", "e+", "axis", "generic", OneRegion) \
    X(ReduceReturn, "tt.reduce.return", "E+", "", "", "%* attrs : T*", Terminator) \
    X(Scan, "tt.scan", "t+", "t+", "axis reverse", "generic", OneRegion) \
    X(ScanReturn, "tt.scan.return", "E+", "", "", "%* attrs : T*", Terminator) \
    X(MapElementwise, "tt.map_elementwise", "t+", "t+", "pack", "generic", OneRegion) \
    X(MapElementwiseReturn, "tt.map_elementwise.return", "E+", "", "", "%* attrs : T*", Terminator) \
    TILEWORK_ALIKE(X, PreciseSqrt, "tt.precise_sqrt", "f") TILEWORK_ALIKE(X, PreciseDivF, "tt.precise_divf", "ff") \
    TILEWORK_ALIKE(X, ApproxDivF, "tt.approx_divf", "ff") TILEWORK_ALIKE(X, MulhiUI, "tt.mulhiui", "ii") \
    X(ClampF, "tt.clampf", "fff", "f", "propagateNan", \
      "%* ?( , propagateNan = $propagateNan )? attrs : same", Lanewise | SameType) \
    X(Histogram, "tt.histogram", "ib?", "i", "", "%* attrs : T0 -> R", Pure) \
    X(Gather, "tt.gather", "ti", "t", "axis efficient_layout?", \
      "% [ % ] ?( $efficient_layout )? attrs : signature", Pure) \
    X(ExternElementwise, "tt.extern_elementwise", "e*", "e", "libname libpath symbol pure", \
      "%* attrs : signature", Elementwise | SameShape) \
    X(InlineAsm, "tt.elementwise_inline_asm", "e*", "e+", "asm_string constraints pure packed_element", \
      "$asm_string attrs ?( %* : T* )? -> R*", Elementwise) \
    X(Print, "tt.print", "e*", "", "prefix hex isSigned", "$prefix attrs ?( : %* : T* )?", Writes) \
    X(Assert, "tt.assert", "b", "", "message", "% , $message attrs : T0", Writes) \
    X(MakeTensorPtr, "tt.make_tensor_ptr", "PI+", "P", "order", "% , [ %/3 ] , [ %/3 ] , [ %/3 ] attrs : <R>", Pure) \
    X(Advance, "tt.advance", "PW*", "P", "", "% , [ %* ] attrs : <R>", Pure) \
    X(MakeTensorDescriptor, "tt.make_tensor_descriptor", "PI+", "D", "padding?", \
      "% , [ %/2 ] , [ %/2 ] attrs : <T0> , <R>", Pure) \
    X(DescriptorLoad, "tt.descriptor_load", "DW*", "t", "cache? evict?", \
      "% [ %* ] ?( cacheModifier = $cache )? ?( evictionPolicy = $evict )? attrs : T0 -> R", Reads) \
    X(DescriptorStore, "tt.descriptor_store", "DtW*", "", "", "% [ %* ] , %1 attrs : T0 , T1", Writes) \
    X(DescriptorReduce, "tt.descriptor_reduce", "DtW*", "", "kind", \
      "$kind , % [ %* ] , %1 attrs : T0 , T1", Reads | Writes) \
    X(DescriptorGather, "tt.descriptor_gather", "DiW", "t", "", "% [ %* ] attrs : signature", Reads) \
    X(DescriptorScatter, "tt.descriptor_scatter", "DiWt", "", "", "% [ % , % ] , % attrs : T*", Writes) \
    X(GridDependencyWait, "tt.grid_dependency_wait", "", "", "", "attrs", Reads | Writes) \
    X(GridDependencyLaunch, "tt.grid_dependency_launch_dependents", "", "", "", "attrs", Reads | Writes) \
    X(Constant, "arith.constant", "", "a", "value", "attrs $value derived", Pure) \
    X(AddI, "arith.addi", "ii", "i", "overflowFlags?", \
      "%* ?( $overflowFlags )? attrs : same", Lanewise | SameType | Commutative) \
    X(SubI, "arith.subi", "ii", "i", "overflowFlags?", "%* ?( $overflowFlags )? attrs : same", Lanewise | SameType) \
    X(MulI, "arith.muli", "ii", "i", "overflowFlags?", \
      "%* ?( $overflowFlags )? attrs : same", Lanewise | SameType | Commutative) \
    X(ShLI, "arith.shli", "ii", "i", "overflowFlags?", "%* ?( $overflowFlags )? attrs : same", Lanewise | SameType) \
    X(MulSIExtended, "arith.mulsi_extended", "ii", "ii", "", "%* attrs : T0 derived derived", Pure | SameType) \
    X(MulUIExtended, "arith.mului_extended", "ii", "ii", "", "%* attrs : T0 derived derived", Pure | SameType) \
    TILEWORK_ALIKE(X, DivSI, "arith.divsi", "ii") TILEWORK_ALIKE(X, DivUI, "arith.divui", "ii") \
    TILEWORK_ALIKE(X, CeilDivSI, "arith.ceildivsi", "ii") TILEWORK_ALIKE(X, RemSI, "arith.remsi", "ii") \
    TILEWORK_ALIKE(X, RemUI, "arith.remui", "ii") TILEWORK_ALIKE(X, ShRSI, "arith.shrsi", "ii") \
    TILEWORK_ALIKE(X, ShRUI, "arith.shrui", "ii") \
    TILEWORK_COMMUTING(X, AndI, "arith.andi") TILEWORK_COMMUTING(X, OrI, "arith.ori") \
    TILEWORK_COMMUTING(X, XOrI, "arith.xori") TILEWORK_COMMUTING(X, MinSI, "arith.minsi") \
    TILEWORK_COMMUTING(X, MinUI, "arith.minui") TILEWORK_COMMUTING(X, MaxSI, "arith.maxsi") \
    TILEWORK_COMMUTING(X, MaxUI, "arith.maxui") \
    TILEWORK_REAL(X, AddF, "arith.addf", "ff", Commutative) TILEWORK_REAL(X, MulF, "arith.mulf", "ff", Commutative) \
    TILEWORK_REAL(X, MinNumF, "arith.minnumf", "ff", Commutative) \
    TILEWORK_REAL(X, MaxNumF, "arith.maxnumf", "ff", Commutative) \
    TILEWORK_REAL(X, MinimumF, "arith.minimumf", "ff", Commutative) \
    TILEWORK_REAL(X, MaximumF, "arith.maximumf", "ff", Commutative) TILEWORK_REAL(X, SubF, "arith.subf", "ff", None) \
    TILEWORK_REAL(X, DivF, "arith.divf", "ff", None) TILEWORK_REAL(X, RemF, "arith.remf", "ff", None) \
    TILEWORK_REAL(X, NegF, "arith.negf", "f", None) \
    X(CmpI, "arith.cmpi", "ii", "b", "predicate", "$predicate , %* attrs : T0 derived", Lanewise) \
    X(CmpF, "arith.cmpf", "ff", "b", "predicate fastmath?", \
      "$predicate , %* ?( $fastmath )? attrs : T0 derived", Lanewise) \
    X(Select, "arith.select", "baa", "a", "", "custom", Pure | Elementwise) \
    TILEWORK_CAST(X, ExtSI, "arith.extsi", "i", "i") TILEWORK_CAST(X, ExtUI, "arith.extui", "i", "i") \
    X(TruncI, "arith.trunci", "i", "i", "overflowFlags?", "% ?( $overflowFlags )? attrs : T0 to R", Lanewise) \
    X(ExtF, "arith.extf", "f", "f", "fastmath?", "% ?( $fastmath )? attrs : T0 to R", Lanewise) \
    X(TruncF, "arith.truncf", "f", "f", "fastmath?", "% ?( $fastmath )? attrs : T0 to R", Lanewise) \
    TILEWORK_CAST(X, SIToFP, "arith.sitofp", "i", "f") \
    TILEWORK_CAST(X, UIToFP, "arith.uitofp", "i", "f") TILEWORK_CAST(X, FPToSI, "arith.fptosi", "f", "i") \
    TILEWORK_CAST(X, FPToUI, "arith.fptoui", "f", "i") TILEWORK_CAST(X, Bitcast, "arith.bitcast", "n", "n") \
    TILEWORK_CAST(X, IndexCast, "arith.index_cast", "i", "i") \
    TILEWORK_MATHS(X, Exp, "math.exp") TILEWORK_MATHS(X, Exp2, "math.exp2") TILEWORK_MATHS(X, ExpM1, "math.expm1") \
    TILEWORK_MATHS(X, Log, "math.log") TILEWORK_MATHS(X, Log2, "math.log2") TILEWORK_MATHS(X, Log10, "math.log10") \
    TILEWORK_MATHS(X, Log1p, "math.log1p") TILEWORK_MATHS(X, Sin, "math.sin") TILEWORK_MATHS(X, Cos, "math.cos") \
    TILEWORK_MATHS(X, Tan, "math.tan") TILEWORK_MATHS(X, Asin, "math.asin") TILEWORK_MATHS(X, Acos, "math.acos") \
    TILEWORK_MATHS(X, Atan, "math.atan") TILEWORK_MATHS(X, Sinh, "math.sinh") TILEWORK_MATHS(X, Cosh, "math.cosh") \
    TILEWORK_MATHS(X, Tanh, "math.tanh") TILEWORK_MATHS(X, Asinh, "math.asinh") \
    TILEWORK_MATHS(X, Acosh, "math.acosh") TILEWORK_MATHS(X, Atanh, "math.atanh") \
    TILEWORK_MATHS(X, Sqrt, "math.sqrt") TILEWORK_MATHS(X, Rsqrt, "math.rsqrt") TILEWORK_MATHS(X, Cbrt, "math.cbrt") \
    TILEWORK_MATHS(X, Erf, "math.erf") TILEWORK_MATHS(X, Floor, "math.floor") TILEWORK_MATHS(X, Ceil, "math.ceil") \
    TILEWORK_MATHS(X, Trunc, "math.trunc") TILEWORK_MATHS(X, AbsF, "math.absf") \
    TILEWORK_ALIKE(X, AbsI, "math.absi", "i") \
    TILEWORK_REAL(X, Fma, "math.fma", "fff", None) \
    X(For, "scf.for", "IIIa*", "a*", "unsignedCmp?", "custom", OneRegion) \
    X(If, "scf.if", "B", "a*", "", "custom", TwoRegions) \
    X(While, "scf.while", "a*", "a*", "", "custom", TwoRegions) \
    X(Condition, "scf.condition", "Ba*", "", "", "( % ) attrs ?( %* : T* )?", Terminator) \
    X(Yield, "scf.yield", "a*", "", "", "attrs ?( %* : T* )?", Terminator) \
    X(Branch, "cf.br", "", "", "", "^ attrs", Terminator) \
    X(CondBranch, "cf.cond_br", "B", "", "", "% , ^ , ^ attrs", Terminator) \
    X(Poison, "ub.poison", "", "a", "", "attrs : R", Pure) \
    X(Assume, "llvm.intr.assume", "B", "", "", "% : T0 attrs", Writes) \
    X(GpuBarrier, "gpu.barrier", "", "", "", "attrs", Reads | Writes) \
    X(TtgBarrier, "ttg.barrier", "", "", "addrSpace", "$addrSpace attrs", Reads | Writes)

// clang-format on

#pragma GCC visibility push(default)

namespace tilework::triton {

#define TILEWORK_OP_KIND(Kind, ...) Kind,
/// An `Unknown` op is one of another dialect, in generic form.
enum class OpKind : uint8_t { TILEWORK_TRITON_OPS(TILEWORK_OP_KIND) Unknown };
#undef TILEWORK_OP_KIND

}  // namespace tilework::triton

#pragma GCC visibility pop
