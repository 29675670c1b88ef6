#include "tilework/device/buffer_config.hpp"

#include "tilework/device/host_access.hpp"

namespace tilework {
namespace {

Placement placement_of(const BufferConfig& config, const std::optional<ShardSpecBuffer>& shards) {
    CARD_REQUIRES(config.page_size == 0 ? config.size == 0 : config.size % config.page_size == 0,
                  "the buffer's size of {} B must be a multiple of its page size of {} B", config.size,
                  config.page_size);
    const uint64_t pages = config.size == 0 ? 0 : config.size / config.page_size;
    const ChipSpec& chip = config.device->chip_spec();
    if (config.buffer_layout == TensorMemoryLayout::INTERLEAVED) {
        return {{pages, 1, config.page_size}, chip, config.buffer_type, std::nullopt};
    }
    if (!shards) {
        CARD_REFUSES("a buffer of {} needs a ShardSpecBuffer", config.buffer_layout);
    }
    // Height shards are runs of pages, and the number of rows follows from the size. Programs count on both.
    const bool by_height = config.buffer_layout == TensorMemoryLayout::HEIGHT_SHARDED;
    const uint64_t cols = by_height ? 1 : shards->tensor2d_shape_in_pages[1];
    CARD_REQUIRES(cols != 0 && pages % cols == 0, "the buffer's {} pages do not make whole rows of {}", pages, cols);
    const auto [shard_rows, shard_cols] = shards->shape_in_pages();
    CARD_REQUIRES(shards->num_pages() != 0, "a shard of {}x{} holds no page", shards->shape()[0], shards->shape()[1]);
    return {{pages / cols, cols, config.page_size},
            chip,
            config.buffer_type,
            Sharding{config.buffer_layout,
                     shards->grid(),
                     shards->orientation(),
                     by_height ? shards->num_pages() : shard_rows,
                     by_height ? 1 : shard_cols,
                     {},
                     {},
                     shards->page_shape}};
}

}  // namespace

std::shared_ptr<Buffer> make_buffer(std::string_view op, const BufferConfig& config,
                                    const std::optional<ShardSpecBuffer>& shards, BufferOptions options) {
    const IDevice& device = require_device(op, config.device);
    options.chips = device.chips();
    return on_behalf_of(op, [&] {
        return std::make_shared<Buffer>(device.mesh(), config.buffer_type, placement_of(config, shards), options);
    });
}

}  // namespace tilework

namespace tt::tt_metal {

std::shared_ptr<Buffer> CreateBuffer(const BufferConfig& config, std::optional<DeviceAddr> address) {
    return tilework::make_buffer(__func__, config, std::nullopt, {.address = address});
}

std::shared_ptr<Buffer> CreateBuffer(const ShardedBufferConfig& config, std::optional<DeviceAddr> address) {
    return tilework::make_buffer(
        __func__, {config.device, config.size, config.page_size, config.buffer_type, config.buffer_layout},
        config.shard_parameters, {.address = address});
}

}  // namespace tt::tt_metal
