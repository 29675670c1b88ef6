#include "tilework/tensix/host/tensor_accessor_args.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {
namespace {

constexpr uint32_t kSharded = 1;
constexpr uint32_t kInDram = 2;

}  // namespace

// The words are flags and the page stride; then, if sharded, the rank, the number of banks, the tensor's and a shard's
// shape in pages, and each shard's bank in 16 bits.
TensorAccessorArgs::TensorAccessorArgs(const Buffer& buffer) {
    const tilework::Placement& placement = buffer.placement();
    TILEWORK_REQUIRES(!placement.has_nd_shards(),
                      "TensorAccessorArgs: N-dimensional shards are not implemented in kernels");
    const std::vector<uint32_t>& banks = placement.shard_banks();
    words_ = {(banks.empty() ? 0 : kSharded) | (buffer.is_dram() ? kInDram : 0),
              static_cast<uint32_t>(buffer.aligned_page_size())};
    if (banks.empty()) {
        return;
    }
    const tilework::PageGrid shard = placement.shard_grid();
    for (const uint64_t word :
         {uint64_t{2}, banks.size(), placement.grid().rows, placement.grid().cols, shard.rows, shard.cols}) {
        words_.push_back(static_cast<uint32_t>(word));
    }
    for (size_t i = 0; i < banks.size(); ++i) {
        const CoreCoord node = buffer.noc_coordinates(banks[i]);
        const uint32_t bank = buffer.is_dram() ? banks[i] : static_cast<uint32_t>(node.x << 8 | node.y);
        if (i % 2 == 0) {
            words_.push_back(bank);
        } else {
            words_.back() |= bank << 16;
        }
    }
}

TensorAccessorArgs TensorAccessorArgs::create_dram_interleaved() {
    TensorAccessorArgs args;
    args.words_.front() = kInDram;
    return args;
}

}  // namespace tt::tt_metal::TILEWORK_CURRENT
