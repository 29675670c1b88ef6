#pragma once

// What a compiled Triton kernel and its launcher share. It is plain C, and includes nothing.

// NOLINTBEGIN(modernize-use-using,modernize-avoid-c-arrays,modernize-redundant-void-arg)
typedef __UINT32_TYPE__ TwU32;
typedef __UINT64_TYPE__ TwU64;

typedef struct TwBounds {
    TwU64 begin;
    TwU64 end;
} TwBounds;

/// One worker's view of a launch. A `site` numbers an op in the host's table, so that no text need be in the code.
typedef struct TwProgram {
    TwU32 id[3];
    TwU32 count[3];
    const TwU64* arguments;          // each one's bits, with zeros above
    const unsigned char* is_steady;  // for each argument: whether nothing in this launch writes its memory
    char* arena;
    const volatile int* is_stopping;
    void* host;
    const TwBounds* plain;  // in a checked launch, for each origin: the memory that may be read with no more checks
} TwProgram;

/// The lanes from `begin` up to `end` are on, and lane `i` is at `first + i * step`.
typedef struct TwRow {
    TwU64 first;
    TwU64 step;
    TwU32 begin;
    TwU32 end;
} TwRow;

/// A load, a store or an atomic of a checked kernel. Its arrays have an entry for each lane, and null ones say nothing.
/// An origin is one more than the index of the argument that a pointer came from, or 0.
typedef struct TwAccess {
    TwU32 site;
    TwU32 lanes;
    TwU32 row_lanes;
    TwU32 is_turned;  // its lanes are in the order of the tile's transpose
    TwU32 phase;      // counts the program's barriers
    unsigned char* values;
    unsigned char* unwritten;  // for a load to fill in
    TwU32 origin;
    const TwRow* rows;  // if null, there are `addresses`
    TwU64* addresses;
    const unsigned char* is_on;
    const TwU32* origins;
    const TwU64* exact;  // the addresses, had no 32-bit offset wrapped
    const TwU32* overflows;
} TwAccess;

/// Memory to prefetch: `bytes` at `distance` from each of the rows.
typedef struct TwUpcoming {
    const void* const* rows;
    TwU32 count;
    TwU32 bytes;
    TwU64 distance;
} TwUpcoming;

/// `right` is panels of 32 columns, or one narrower panel. An operand that is turned is whole rows of its
/// transpose. A lane that is paired holds two bfloat16 values, as in src/tile/pairs.hpp, and `depth` counts lanes.
typedef struct TwProduct {
    const float* left;
    const float* right;
    float* sums;
    TwU32 rows;
    TwU32 columns;
    TwU32 depth;
    TwU32 is_left_turned;
    TwU32 is_right_turned;
    TwU32 is_paired;
    TwUpcoming upcoming[2];
} TwProduct;

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

void tw_triton_dot(const TwProduct* product);
/// `op` is a UnaryOpType. Works in place, on whole groups of 16.
void tw_triton_maths(TwU32 op, float* values, TwU64 count);
TwU64 tw_triton_nanoseconds(void);
/// For this thread: 0 is to nearest, 1 toward zero, 2 down and 3 up.
void tw_triton_set_rounding(TwU32 mode);

/// Lets other programs run. `idle_turns` is how many turns its loop has made since the last call, if they all read what
/// the one before did and the loop has no limit; otherwise it is 0.
void tw_triton_wait(const TwProgram* program, TwU32 idle_turns);

/// A print with no operands calls this once, for operand 0.
void tw_triton_print(const TwProgram* program, TwU32 site, TwU32 operand, TwU64 lane, TwU64 bits);
/// The program returns afterwards.
void tw_triton_assertion_failed(const TwProgram* program, TwU32 site, TwU64 lane);
/// Checks it, and does it unless it is an atomic. Gives whether any lane was off or unwritten.
TwU32 tw_triton_access(const TwProgram* program, const TwAccess* access);
/// Shows the sanitizer some values, of which those that are not zero may be mistakes.
void tw_triton_hook(const TwProgram* program, TwU32 site, const void* values, TwU32 count);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using,modernize-avoid-c-arrays,modernize-redundant-void-arg)
