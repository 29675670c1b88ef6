#pragma once

#include <deque>
#include <map>

#include "tilework/op/op.hpp"
#include "tilework/ops/matmul/program_config.hpp"

// On a card the prefetcher streams weights into a global circular buffer, and a product that names the buffer takes
// whatever comes next. Here only the weights' addresses go through it, so that one taken out of turn is an error.

#pragma GCC visibility push(default)

namespace tilework {

/// What an op knows of a global circular buffer. It does not keep the buffer's L1.
struct PrefetchStream {
    uint64_t serial;
    uint32_t bytes;
    std::vector<uint32_t> receivers;                                      // of each sender
    std::shared_ptr<std::map<uint32_t, std::deque<uint32_t>>> addresses;  // by chip

    auto attribute_values() const { return std::tie(serial); }
    /// Throws unless that weight is the next.
    void take(const Run& run, const Tensor& weight) const;
};

class GlobalCircularBuffer {
public:
    using Mapping = std::vector<std::pair<CoreCoord, CoreRangeSet>>;

    GlobalCircularBuffer(MeshDevice& device, const Mapping& cores, uint32_t size, BufferType type = BufferType::L1);

    uint32_t buffer_address() const { return data_->address(); }
    const CoreRangeSet& sender_cores() const { return senders_; }
    const CoreRangeSet& receiver_cores() const { return receivers_; }
    const PrefetchStream& stream() const { return stream_; }

private:
    CoreRangeSet senders_;
    CoreRangeSet receivers_;
    std::shared_ptr<Buffer> data_;
    std::shared_ptr<Buffer> counters_;
    PrefetchStream stream_;
};

/// The last tensor lists the addresses of each layer's weights. The others stand for one layer's.
struct Prefetch {
    static constexpr OpInfo kOp{.name = "dram_prefetcher"};
    Tensors tensors;
    uint32_t layers;
    PrefetchStream stream;
    TILEWORK_ARGUMENTS(tensors, layers, stream)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct ProductsByWeights {
    static constexpr OpInfo kOp{.name = "matmul_batched_weights"};
    Tensor input;
    Tensors weights;
    MemoryConfig memory_config;
    OptionalDataType dtype;
    ttnn_builtin::matmul_configs::MatmulProgramConfig program_config;
    OptionalComputeConfig compute_kernel_config;
    std::optional<CoreRangeSet> sub_device_cores;
    PrefetchStream stream;
    TILEWORK_ARGUMENTS(input, weights, memory_config, dtype, program_config, compute_kernel_config, sub_device_cores,
                       stream)

    Tensors compose() const;
};

}  // namespace tilework

#pragma GCC visibility pop
