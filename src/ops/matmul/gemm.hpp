#pragma once

#include "tilework/memory/pages.hpp"
#include "tilework/ops/eltwise/chain.hpp"

namespace tilework {

struct Transposition {
    bool a;
    bool b;
};

/// out = activation(a * b + bias). An operand with one matrix serves every matrix of the other; `bias` is one row.
struct Gemm {
    const Pages& a;
    const Pages& b;
    const Pages* bias;
    const Pages& out;
    Transposition transposed;
    const UnaryChain& activation;
};

/// Runs on all workers, reading the operands straight from their pages.
void multiply_matrices(const Gemm& gemm);

}  // namespace tilework
