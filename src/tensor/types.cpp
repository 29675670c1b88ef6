#include "tilework/tensor/types.hpp"

namespace tt::tt_metal {

std::string describe(const Layout& value) {
    static constexpr std::array kNames{"ROW_MAJOR", "TILE", "INVALID"};
    return fmt::format("Layout::{}", kNames.at(static_cast<size_t>(value)));
}

std::string describe(const NdShardSpec& value) {
    const bool in_turn = value.shard_distribution_strategy == ShardDistributionStrategy::ROUND_ROBIN_1D;
    return fmt::format("NdShardSpec(shard_shape={},grid={},orientation={},shard_distribution_strategy={})",
                       value.shard_shape, value.grid, value.orientation, in_turn ? "ROUND_ROBIN_1D" : "GRID_2D");
}

std::string describe(const MemoryConfig& value) {
    const auto& shard_spec = value.shard_spec();
    const auto& nd = value.nd_shard_spec();
    return fmt::format("MemoryConfig(memory_layout={},buffer_type={},shard_spec={}{})", value.memory_layout(),
                       value.buffer_type(), shard_spec ? describe(*shard_spec) : "std::nullopt",
                       nd ? ",nd_shard_spec=" + describe(*nd) : "");
}

MemoryConfig MemoryConfig::with_shard_spec(std::optional<ShardSpec> shard_spec) const {
    const bool stays = shard_spec == shard_spec_ || memory_layout_ == TensorMemoryLayout::ND_SHARDED;
    return stays ? *this : MemoryConfig(memory_layout_, buffer_type_, std::move(shard_spec));
}

MemoryConfig MemoryConfig::also_in_2d(TensorMemoryLayout memory_layout, ShardSpec shard_spec) const {
    MemoryConfig both = *this;
    both.memory_layout_ = memory_layout;
    both.shard_spec_ = std::move(shard_spec);
    return both;
}

bool MemoryConfig::operator==(const MemoryConfig& other) const {
    return buffer_type_ == other.buffer_type_ &&
           (nd_shard_spec_ && other.nd_shard_spec_
                ? nd_shard_spec_ == other.nd_shard_spec_
                : memory_layout_ == other.memory_layout_ && shard_spec_ == other.shard_spec_);
}

}  // namespace tt::tt_metal
