#include "tilework/tensix/host/tensor_accessor_args.hpp"

#include "tilework/base/math.hpp"

namespace tt::tt_metal {
namespace {

using tensor_accessor::ArgConfig;

/// Two to a word, each as x and then y.
std::vector<uint32_t> packed_banks(const IDevice& device, bool in_l1, const std::vector<CoreCoord>& cores) {
    std::vector<uint32_t> words(div_up(cores.size(), 2U));
    for (size_t i = 0; i < cores.size(); ++i) {
        const CoreCoord bank = in_l1 ? device.worker_core_from_logical_core(cores[i]) : cores[i];
        words[i / 2] |= static_cast<uint32_t>(bank.x << 8 | bank.y) << i % 2 * 16;
    }
    return words;
}

}  // namespace

TensorAccessorArgs::TensorAccessorArgs(const Buffer& buffer, Config config)
    : TensorAccessorArgs(*buffer.device(), buffer.buffer_type(), buffer.page_size(), buffer.buffer_distribution_spec(),
                         buffer.buffer_distribution_spec() ? config : Config()) {}

TensorAccessorArgs::TensorAccessorArgs(const TensorSpec& spec, const IDevice& device, Config config)
    : TensorAccessorArgs(device, spec.memory_config().buffer_type(), spec.compute_page_size_bytes(),
                         spec.compute_buffer_sharding_args().buffer_distribution_spec(), config) {}

// The words are the flags and the page stride; then, if sharded, the rank, the number of banks, the tensor's and a
// shard's shape in pages, and the banks.
TensorAccessorArgs::TensorAccessorArgs(const IDevice& device, BufferType type, uint64_t page_size,
                                       const std::optional<BufferDistributionSpec>& shards, Config config) {
    using enum ArgConfig;
    CARD_REQUIRES(!config.test(RuntimeRank) || (config.test(RuntimeTensorShape) && config.test(RuntimeShardShape)),
                  "If rank is runtime, tensor_shape and shard_shape must also be runtime");
    CARD_REQUIRES(!config.test(RuntimeNumBanks) || config.test(RuntimeBankCoords),
                  "If num_banks is runtime, bank_coords must also be runtime");
    config.set(Sharded, shards.has_value());
    config.set(IsDram, !tilework::is_in_l1(type));
    fixed_ = {config.raw()};
    const auto add = [&](bool is_fixed, std::span<const uint32_t> words) {
        std::ranges::copy(words, std::back_inserter(is_fixed ? fixed_ : at_run_time_));
    };
    const auto word = [](uint64_t number) { return std::array{static_cast<uint32_t>(number)}; };
    add(shards || !config.test(RuntimePageSize), word(round_up(page_size, device.allocator()->get_alignment(type))));
    if (shards) {
        add(!config.test(RuntimeRank), word(shards->tensor_shape_in_pages().rank()));
        add(!config.test(RuntimeNumBanks), word(shards->num_cores()));
        add(!config.test(RuntimeTensorShape), shards->tensor_shape_in_pages().view());
        add(!config.test(RuntimeShardShape), shards->shard_shape_in_pages().view());
        add(!config.test(RuntimeBankCoords), packed_banks(device, tilework::is_in_l1(type), shards->cores()));
    }
}

TensorAccessorArgs TensorAccessorArgs::create_dram_interleaved() {
    TensorAccessorArgs args;
    args.fixed_.front() = Config(ArgConfig::IsDram).raw();
    return args;
}

void TensorAccessorArgs::append_to(std::vector<uint32_t>& args) const {
    CARD_REQUIRES(at_run_time_.empty(), "Common runtime arguments are required for ArgsConfig {}", fixed_.front());
    args.insert(args.end(), fixed_.begin(), fixed_.end());
}

void TensorAccessorArgs::append_to(std::vector<uint32_t>& args, std::vector<uint32_t>& common_runtime_args) const {
    args.insert(args.end(), fixed_.begin(), fixed_.end());
    common_runtime_args.insert(common_runtime_args.end(), at_run_time_.begin(), at_run_time_.end());
}

}  // namespace tt::tt_metal
