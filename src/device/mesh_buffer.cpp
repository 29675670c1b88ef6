#include "tilework/device/mesh_buffer.hpp"

#include <cstring>

#include "tilework/device/host_access.hpp"

namespace tilework {
namespace {

using ShardedOverChips = tt::tt_metal::distributed::ShardedBufferConfig;

/// How a matrix of bytes is cut up, and which chips get each shard.
class ChipShards {
public:
    ChipShards(const ShardedOverChips& config, const MeshDevice& mesh)
        : row_wise_(config.shard_orientation == ShardOrientation::ROW_MAJOR), mesh_(mesh) {
        const Shape2D& whole = config.global_buffer_shape;
        const Shape2D& shard = config.shard_shape;
        const size_t values = whole.height() * whole.width();
        CARD_REQUIRES(values != 0 && config.global_size % values == 0,
                      "MeshBuffer: {} B are not a whole number of bytes for each of {}x{} values", config.global_size,
                      whole.height(), whole.width());
        const size_t shard_width = shard.width() == 0 ? whole.width() : shard.width();
        rows_ = shard.height() == 0 ? whole.height() : shard.height();
        CARD_REQUIRES(whole.height() % rows_ == 0 && whole.width() % shard_width == 0,
                      "MeshBuffer: shards of {}x{} do not divide a buffer of {}x{}", rows_, shard_width, whole.height(),
                      whole.width());
        row_bytes_ = shard_width * (config.global_size / values);
        across_ = whole.width() / shard_width;
        count_ = whole.height() / rows_ * across_;
        replicated_sides_ = (shard.height() == 0 ? 1 : 0) + (shard.width() == 0 ? 1 : 0);
        const size_t places = replicated_sides_ != 1 ? mesh.num_devices()
                              : row_wise_            ? mesh.num_cols()
                                                     : mesh.num_rows();
        CARD_REQUIRES(count_ <= places, "MeshBuffer: there are {} shards, but a {} has room for {}", count_,
                      mesh.shape(), places);
    }

    size_t count() const { return count_; }
    size_t bytes() const { return rows_ * row_bytes_; }

    std::vector<uint32_t> chips_of(size_t shard) const {
        std::vector<uint32_t> chips;
        for (uint32_t chip = 0; chip < mesh_.num_devices(); ++chip) {
            const size_t row = chip / mesh_.num_cols();
            const size_t col = chip % mesh_.num_cols();
            const size_t line = row_wise_ ? col : row;
            const size_t place = row_wise_ ? chip : col * mesh_.num_rows() + row;
            if (replicated_sides_ == 2 || shard == (replicated_sides_ == 1 ? line : place)) {
                chips.push_back(chip);
            }
        }
        return chips;
    }

    /// Calls `copy(offset in the whole, offset in the shard, length)`.
    template <class Copy>
    void for_each_row(size_t shard, const Copy& copy) const {
        for (size_t row = 0; row < rows_; ++row) {
            copy(((shard / across_ * rows_ + row) * across_ + shard % across_) * row_bytes_, row * row_bytes_,
                 row_bytes_);
        }
    }

private:
    bool row_wise_;
    const MeshDevice& mesh_;
    size_t rows_;
    size_t row_bytes_;
    size_t across_;
    size_t count_;
    int replicated_sides_;
};

}  // namespace

const MeshBuffer& require_buffer(std::string_view op, const std::shared_ptr<MeshBuffer>& buffer) {
    CARD_REQUIRES(buffer != nullptr, "{}: the buffer is a null pointer", op);
    return *buffer;
}

void write_mesh_buffer(const HostCall& call, const MeshBuffer& buffer, std::span<const std::byte> bytes) {
    const std::string_view op = call.op;
    const Buffer& memory = *buffer.get_backing_buffer();
    const auto* config = std::get_if<ShardedOverChips>(&buffer.global_config());
    if (config == nullptr) {
        write_pages(call, memory, memory.chips(), bytes);
        return;
    }
    CARD_REQUIRES(bytes.size() == buffer.size(), "{}: {} B are too few for a sharded buffer of {} B", op, bytes.size(),
                  buffer.size());
    CARD_REQUIRES(bytes.data() != nullptr, "{}: the source is a null pointer", op);
    const ChipShards shards(*config, *buffer.device());
    std::vector<std::byte> part(shards.bytes());
    for (size_t shard = 0; shard < shards.count(); ++shard) {
        shards.for_each_row(shard, [&](size_t in_whole, size_t in_part, size_t length) {
            std::memcpy(&part[in_part], &bytes[in_whole], length);
        });
        for (const uint32_t chip : shards.chips_of(shard)) {
            write_pages({op, call.is_blocking, nullptr, true}, memory, {chip, 1}, part);
        }
    }
}

void read_mesh_buffer(std::string_view op, const MeshBuffer& buffer, void* to) {
    const Buffer& memory = *buffer.get_backing_buffer();
    const auto* config = std::get_if<ShardedOverChips>(&buffer.global_config());
    if (config == nullptr) {
        read_pages({op}, memory, memory.chips(), to);
        return;
    }
    CARD_REQUIRES(to != nullptr, "{}: the destination is a null pointer", op);
    const ChipShards shards(*config, *buffer.device());
    std::vector<std::byte> part(shards.bytes());
    for (size_t shard = 0; shard < shards.count(); ++shard) {
        read_pages({op, true, nullptr, true}, memory, {shards.chips_of(shard).front(), 1}, part.data());
        shards.for_each_row(shard, [&](size_t in_whole, size_t in_part, size_t length) {
            std::memcpy(static_cast<std::byte*>(to) + in_whole, &part[in_part], length);
        });
    }
}

}  // namespace tilework

namespace tt::tt_metal::distributed {

MeshBuffer::MeshBuffer(const MeshBufferConfig& config, DeviceLocalBufferConfig local, MeshDevice* device,
                       std::optional<DeviceAddr> address)
    : config_(config), local_(std::move(local)) {
    constexpr std::string_view kOp = "MeshBuffer::create";
    const MeshDevice& mesh = tilework::require_device(kOp, device).mesh();
    const auto* sharded = std::get_if<ShardedBufferConfig>(&config);
    const DeviceAddr local_size = sharded != nullptr ? tilework::ChipShards(*sharded, mesh).bytes() : size();
    TILEWORK_REQUIRES(local_.sharding_args.shard_spec() || !local_.sharding_args.buffer_distribution_spec(),
                      "{}: N-dimensional shards are implemented only in tensors", kOp);
    const BufferShardingArgs over_cores = local_.sharding_args.shard_spec()
                                              ? local_.sharding_args
                                              : BufferShardingArgs(local_.shard_parameters, local_.buffer_layout);
    buffer_ = tilework::make_buffer(
        kOp, {device, local_size, local_.page_size, local_.buffer_type, over_cores.buffer_layout()},
        over_cores.shard_spec(), {.bottom_up = local_.bottom_up, .address = address});
    view_each_chip();
    reference_ = on_each_chip_.front().get();
}

MeshBuffer::MeshBuffer(Buffer& buffer)
    : config_(ReplicatedBufferConfig{buffer.size()}),
      local_{.page_size = buffer.page_size(),
             .buffer_type = buffer.buffer_type(),
             .sharding_args = tilework::sharding_args_of(buffer.placement().grid(), buffer.placement().sharding())},
      buffer_(std::shared_ptr<void>(), &buffer),
      reference_(&buffer) {
    view_each_chip();
}

void MeshBuffer::view_each_chip() {
    for (const IDevice* chip : device()->get_devices()) {
        on_each_chip_.push_back(std::make_unique<Buffer>(
            *device(), local_.buffer_type, buffer_->placement(),
            tilework::BufferOptions{.address = buffer_->address(), .chips = chip->chips(), .owner = buffer_}));
    }
}

DeviceAddr MeshBuffer::size() const {
    const auto* sharded = std::get_if<ShardedBufferConfig>(&config_);
    return sharded != nullptr ? sharded->global_size : std::get<ReplicatedBufferConfig>(config_).size;
}

}  // namespace tt::tt_metal::distributed
