#include "tilework/tensix/metal2/spec.hpp"

#include "tilework/base/text.hpp"

namespace tt::tt_metal::experimental {
namespace {

/// All of a spec that must agree.
std::string what_must_match(const TensorSpec& spec, const TensorSpecRelaxations& relaxed) {
    std::string facts = fmt::format("{} {} {} {}", spec.data_type(), spec.layout(), spec.tile(), spec.memory_config());
    if (!relaxed.dynamic_tensor_shape) {
        return fmt::format("{} {} {}", facts, spec.padded_shape(),
                           relaxed.match_padded_shape_only ? Shape() : spec.logical_shape());
    }
    const BufferShardingArgs sharding = spec.compute_buffer_sharding_args();
    if (const auto& shards = sharding.buffer_distribution_spec()) {
        facts += fmt::format(" {} {}", shards->shard_shape_in_pages(), tilework::join(shards->cores()));
    }
    return fmt::format("{} {} {}", facts, relaxed.relax_logical_rank ? 0 : spec.logical_shape().rank(),
                       relaxed.match_page_size ? spec.compute_page_size_bytes() : 0);
}

}  // namespace

bool tensorspecs_match_with_relaxation(const TensorSpec& first, const TensorSpec& second,
                                       const TensorSpecRelaxations& relaxations) {
    return first == second || what_must_match(first, relaxations) == what_must_match(second, relaxations);
}

uint64_t hash_tensorspec_with_relaxation(const TensorSpec& spec, const TensorSpecRelaxations& relaxations) {
    return std::hash<std::string>()(what_must_match(spec, relaxations));
}

}  // namespace tt::tt_metal::experimental
