#include <cstring>

#include "tilework/base/workers.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/device/transfer_command.hpp"
#include "tilework/tensor/access.hpp"

namespace ttnn {
namespace {

using tilework::Access;

class QueuedRead final : public tilework::Arrival {
public:
    QueuedRead(std::string_view op, MeshDevice& device, const tilework::Ticket& ticket)
        : op_(op), device_(device.weak_from_this()), ticket_(ticket) {}

    void await() override {
        const auto device = is_over_ ? nullptr : device_.lock();
        if (device == nullptr || !device->state().is_open()) {
            return;
        }
        const bool was_awaited = device->state().dispatcher(op_)->complete(op_, ticket_);
        if (!is_over_.exchange(true) && !was_awaited) {
            device->state().notify([&](tilework::Listener& listener) {
                listener.host_misuses(
                    {tilework::HostMisuse::Kind::Race,
                     "the host uses a tensor that a non-blocking read may not have filled yet",
                     fmt::format("{} was given to queue {} here, and the host has not waited for it", op_,
                                 ticket_.queue),
                     ticket_.site,
                     "record an event after the read and call event_synchronize before this, or make the read block"});
            });
        }
    }

private:
    std::string_view op_;
    std::weak_ptr<MeshDevice> device_;
    tilework::Ticket ticket_;
    std::atomic<bool> is_over_ = false;
};

/// Row-major rows may be paged and padded differently on the two sides, since sharding does both.
void copy_stored_pages(const tilework::Placement& placement, std::byte* on_device, const TensorSpec& host_spec,
                       std::byte* on_host, Access access) {
    const tilework::PageGrid& grid = placement.grid();
    const uint64_t host_row_bytes = host_spec.page_grid().cols * host_spec.page_grid().page_bytes;
    tilework::run_ranges(grid.pages(), grid.page_bytes / 4, [&](size_t begin, size_t end) {
        for (size_t page = begin; page < end; ++page) {
            const uint64_t row = page / grid.cols;
            const uint64_t skipped = std::min(page % grid.cols * grid.page_bytes, host_row_bytes);
            const uint64_t bytes = std::min(grid.page_bytes, host_row_bytes - skipped);
            std::byte* stored = on_device + placement.offset(row, page % grid.cols);
            std::byte* hosted = on_host + row * host_row_bytes + skipped;
            if (access == Access::Write) {
                std::memcpy(stored, hosted, bytes);
                std::memset(stored + bytes, 0, grid.page_bytes - bytes);
            } else {
                std::memcpy(hosted, stored, bytes);
            }
        }
    });
}

/// Copies stored bytes between a device tensor and a host tensor.
void transfer(std::string_view op, const Tensor& device_tensor, const Tensor& host_tensor, Access access,
              bool blocking = false) {
    const TensorSpec& spec = device_tensor.tensor_spec();
    const TensorSpec& host_spec = host_tensor.tensor_spec();
    CARD_REQUIRES(device_tensor.device() != nullptr && host_tensor.device() == nullptr,
                  "{}: needs one tensor on the host and one on a device, in that role", op);
    CARD_REQUIRES(spec.logical_shape() == host_spec.logical_shape() && spec.data_type() == host_spec.data_type() &&
                      spec.layout() == host_spec.layout() && spec == host_spec.with_memory_config(spec.memory_config()),
                  "{}: the host tensor is {} but the device tensor is {}", op, host_spec, spec);
    const uint32_t shards = host_tensor.shard_count();
    CARD_REQUIRES(shards == device_tensor.shard_count() || (shards == 1 && access == Access::Write),
                  "{}: the host tensor holds {} chips' values, but the device tensor is on {}", op, shards,
                  device_tensor.shard_count());
    if (const auto& spread = host_tensor.storage().spread; spread && access == Access::Write) {
        spread->require_same_places(op, shards, device_tensor.device()->shape());
    }

    const auto& parts = host_tensor.storage().host_shards;
    for (size_t i = 1; i < shards && access == Access::Read && parts[i].size() != 0; ++i) {
        CARD_REQUIRES(std::ranges::count(parts, parts[i].as_destination().data(),
                                         [](const HostBuffer& part) { return part.as_destination().data(); }) == 1,
                      "{}: the host tensor's replicas share their memory; use allocate_tensor_on_host", op);
    }

    tilework::require_allocated(op, device_tensor);
    const Buffer& buffer = *device_tensor.buffer();
    const tilework::PageLayout layout = tilework::page_layout(device_tensor);
    const tilework::ChipRange chips = device_tensor.storage().chips;
    const tilework::BufferTransfer command{op, buffer.use(access == Access::Write, &layout), chips, blocking};
    if (access == Access::Write) {
        std::ranges::for_each(parts, &HostBuffer::await_arrival);
        tilework::write_buffer(command, [&](std::byte* memory, uint32_t chip) {
            copy_stored_pages(buffer.placement(), memory, host_spec,
                              parts[shards == 1 ? 0 : chip - chips.first].view_bytes().data(), access);
        });
        return;
    }
    const tilework::Ticket ticket = tilework::read_buffer(command, [placement = buffer.placement(), host_tensor, chips](
                                                                       std::byte* memory, uint32_t chip) {
        copy_stored_pages(placement, memory, host_tensor.tensor_spec(),
                          host_tensor.storage().host_shards[chip - chips.first].as_destination().data(), Access::Read);
    });
    const auto arrival = blocking ? nullptr : std::make_shared<QueuedRead>(op, *buffer.device(), ticket);
    for (const HostBuffer& part : parts) {
        part.set_arrival(arrival);
    }
}

}  // namespace

void copy_to_device(const Tensor& host_tensor, const Tensor& device_tensor) {
    transfer("copy_host_to_device_tensor", device_tensor, host_tensor, Access::Write);
}

void copy_to_host(const Tensor& device_tensor, const Tensor& host_tensor, bool blocking) {
    transfer("copy_device_to_host_tensor", device_tensor, host_tensor, Access::Read, blocking);
}

Tensor Tensor::to_device(MeshDevice* device, const std::optional<MemoryConfig>& memory_config) const {
    CARD_REQUIRES(device != nullptr, "to_device: the device is null");
    if (this->device() != nullptr) {
        tilework::require_allocated("to_device", *this);
        CARD_REQUIRES(this->device() == device, "to_device: {} is on device {}; bring it to the host before device {}",
                      logical_shape(), this->device()->id(), device->id());
        return *this;
    }
    CARD_REQUIRES(shard_count() <= device->num_devices(),
                  "to_device: the tensor holds {} chips' values, but the device is a {}", shard_count(),
                  device->shape());
    const tilework::ChipRange chips = shard_count() == 1 ? device->chips() : tilework::ChipRange{0, shard_count()};
    const Tensor moved = tilework::on_behalf_of("to_device", [&] {
        return tilework::allocate_on(device, chips,
                                     memory_config ? tensor_spec().with_memory_config(*memory_config) : tensor_spec());
    });
    transfer("to_device", moved, *this, Access::Write);
    return shard_count() > 1 ? tilework::with_spread(moved, storage().spread) : moved;
}

Tensor Tensor::cpu(bool blocking) const {
    if (device() == nullptr) {
        return *this;
    }
    tilework::require_allocated("from_device", *this);
    tilework::Storage storage;
    storage.spread = this->storage().spread;
    if (const auto& mesh = device()->shape(); !storage.spread && shard_count() > 1) {
        storage.spread =
            std::make_shared<tilework::Spread>(tilework::Spread{mesh, MeshShape(shard_count()), {std::nullopt}});
    }
    while (storage.host_shards.size() < shard_count()) {
        storage.host_shards.push_back(HostBuffer::zeroed(tensor_spec().compute_packed_buffer_size_bytes()));
    }
    Tensor moved(tensor_spec(), std::move(storage));
    transfer("from_device", *this, moved, Access::Read, blocking);
    return moved;
}

}  // namespace ttnn
