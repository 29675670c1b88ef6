#pragma once

#include "tilework/ops/conv/images.hpp"
#include "tilework/ops/eltwise/chain.hpp"

namespace tilework {

/// A convolution over depth, height and width.
struct Convolution {
    uint32_t batch;
    uint32_t in_channels;
    uint32_t out_channels;
    uint32_t groups;
    std::array<WindowAxis, 3> axes;
    std::array<uint32_t, 3> out_size{};
    /// The weights' rows run over blocks of this many of a group's input channels, then taps, then a block's channels.
    uint32_t channel_block = 0;
    bool transposed = false;
    bool replicates_edges = false;

    uint64_t taps() const { return Shape{axes[0].kernel, axes[1].kernel, axes[2].kernel}.volume(); }
};

struct ConvolutionOperands {
    const Pages& input;
    const Pages& weights;  // a column for each output channel
    const Pages* bias;
    const Pages& out;
    const UnaryChain& activation;
};

/// Runs on all workers. Each holds only a few hundred windows' worth of input at a time.
void convolve(const Convolution& convolution, const ConvolutionOperands& operands);

}  // namespace tilework
