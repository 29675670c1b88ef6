#pragma once

// What a compiled Triton kernel and its launcher share. It is plain C, and includes nothing.

// NOLINTBEGIN(modernize-use-using,modernize-avoid-c-arrays,modernize-redundant-void-arg)
typedef __UINT32_TYPE__ TwU32;
typedef __UINT64_TYPE__ TwU64;

/// One worker's view of a launch. A `site` numbers an op in the host's table, so that no text need be in the code.
typedef struct TwProgram {
    TwU32 id[3];
    TwU32 count[3];
    const TwU64* arguments;          // each one's bits, with zeros above
    const unsigned char* is_steady;  // for each argument: whether nothing in this launch writes its memory
    char* arena;
    const volatile int* is_stopping;
    void* host;
} TwProgram;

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

void tw_triton_dot(const TwProduct* product);
/// `op` is a UnaryOpType. Works in place, on whole groups of 16.
void tw_triton_maths(TwU32 op, float* values, TwU64 count);
TwU64 tw_triton_nanoseconds(void);

/// Lets other programs run. `idle_turns` is how many turns its loop has made since the last call, if they all read what
/// the one before did and the loop has no limit; otherwise it is 0.
void tw_triton_wait(const TwProgram* program, TwU32 idle_turns);

/// A print with no operands calls this once, for operand 0.
void tw_triton_print(const TwProgram* program, TwU32 site, TwU32 operand, TwU64 lane, TwU64 bits);
/// The program returns afterwards.
void tw_triton_assertion_failed(const TwProgram* program, TwU32 site, TwU64 lane);
/// An impure tt.extern_elementwise of the library "tilework" calls this for each lane, with its operands' bits.
TwU64 tw_triton_hook(const TwProgram* program, TwU32 site, TwU64 lane, const TwU64* operands);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-use-using,modernize-avoid-c-arrays,modernize-redundant-void-arg)
