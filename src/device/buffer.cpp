#include "tilework/device/buffer.hpp"

#include "tilework/base/text.hpp"
#include "tilework/card/noc_map.hpp"
#include "tilework/device/mesh_device.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/jit/host_site.hpp"

namespace tt::tt_metal {

namespace {
std::atomic<uint64_t> buffers_made = 1;
}  // namespace

uint64_t Buffer::next_serial() { return buffers_made; }

Buffer::Buffer(distributed::MeshDevice& device, BufferType type, tilework::Placement placement,
               const tilework::BufferOptions& options)
    : device_(device.shared_from_this()),
      type_(type),
      placement_(std::move(placement)),
      address_(options.address
                   ? *options.address
                   : device.state().allocate(type_, placement_, options.bottom_up.value_or(type == BufferType::DRAM))),
      chips_(options.chips.value_or(device.chips())),
      is_view_(options.address.has_value()),
      owner_(options.owner),
      serial_(owner_ ? owner_->serial() : buffers_made++) {
    if (is_view_) {
        const uint64_t end = is_l1() ? device.chip_spec().l1_bytes : device.chip_spec().dram_bank_bytes;
        CARD_REQUIRES(address_ <= end && aligned_size_per_bank() <= end - address_,
                      "a buffer of {} B a bank at address {} passes the end of its {} banks of {} B",
                      aligned_size_per_bank(), address_, type_, end);
    }
    if (type_ == BufferType::L1 && !is_view_) {
        shape_ = options.shape != nullptr ? std::optional(*options.shape) : std::nullopt;
        made_at_ = tilework::HostSite::here();
    }
    if (!owner_ && device.is_initialized()) {
        device.state().track(*this);
    }
}

Buffer::~Buffer() {
    if (allocated_) {
        release();
    }
}

std::string Buffer::name() const { return shape_ ? fmt::format("a [{}] tensor", tilework::join(*shape_)) : "a buffer"; }

uint32_t Buffer::alignment() const { return device_->allocator()->get_alignment(type_); }

Allocator* Buffer::allocator() const { return device_->allocator().get(); }

const BufferShardingArgs& Buffer::sharding_args() const {
    std::call_once(described_, [&] {
        sharding_args_ =
            std::make_unique<BufferShardingArgs>(tilework::sharding_args_of(placement_.grid(), placement_.sharding()));
    });
    return *sharding_args_;
}

std::optional<uint32_t> Buffer::num_cores() const {
    const auto& shards = buffer_distribution_spec();
    return shards ? std::optional<uint32_t>(shards->num_cores_with_data()) : std::nullopt;
}

uint32_t Buffer::num_dev_pages() const {
    const auto& shards = buffer_distribution_spec();
    return shards ? static_cast<uint32_t>(shards->max_num_dev_pages_per_core() * shards->num_cores_with_data())
                  : num_pages();
}

CoreCoord Buffer::noc_coordinates(uint32_t bank) const {
    return is_l1() ? device_->worker_core_from_logical_core(device_->allocator()->get_logical_core_from_bank_id(bank))
                   : tilework::dram_endpoint(device_->chip_spec(), bank).node;
}

bool Buffer::is_allocated() const {
    return allocated_ && device_->is_initialized() && (!owner_ || owner_->is_allocated());
}

void Buffer::deallocate() {
    if (is_allocated()) {
        auto idle = device_->state().hold_queue();
        const bool was_allocated = allocated_.exchange(false);
        idle.unlock();
        if (was_allocated) {
            release();
        }
    }
}

void Buffer::release() {
    if (!owner_ && device_->is_initialized()) {
        device_->state().untrack(*this);
        vacate();
    }
}

void Buffer::vacate() {
    if (!is_view_ && !std::exchange(is_vacated_, true)) {
        device_->state().release(*this);
    }
}

std::byte* Buffer::memory(uint32_t chip) const { return device_->state().memory(chip, type_).at(0, address_); }

}  // namespace tt::tt_metal
