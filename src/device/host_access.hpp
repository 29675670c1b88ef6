#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "tilework/device/buffer.hpp"
#include "tilework/device/device.hpp"

// The host's reads and writes of device memory, as commands. `op` names the call in errors and to listeners.

#pragma GCC visibility push(default)

namespace tilework {

/// Throws if it is null.
IDevice& require_device(std::string_view op, IDevice* device);

/// The call that asks for a transfer.
struct HostCall {
    std::string_view op;
    bool is_blocking = true;
    const void* vector = nullptr;          // that holds the host's bytes, if one does
    bool gives_a_copy = false;             // so the program may do as it likes with its own bytes
    std::optional<BufferRegion> region{};  // of the buffer, if the bytes are not its first
};

/// The bytes fill the buffer's pages in order from the first, on each of `chips`.
void write_pages(const HostCall& call, const Buffer& buffer, ChipRange chips, std::span<const std::byte> bytes);
/// `chips` must be one chip.
void read_pages(const HostCall& call, const Buffer& buffer, ChipRange chips, void* to);

// These go beside the queues, as on a card.
struct BankAddress {
    BufferType type;
    uint32_t bank;
    uint64_t address;
};
void write_bank(std::string_view op, IDevice& device, const BankAddress& at, std::span<const std::byte> bytes);
void read_bank(std::string_view op, IDevice& device, const BankAddress& at, std::span<std::byte> bytes);

void write_directly(const Buffer& buffer, std::span<const std::byte> bytes);
void read_directly(const Buffer& buffer, void* to);

/// A buffer, or a pointer of any kind to one.
class BufferRef {
public:
    BufferRef(const Buffer& buffer) : buffer_(&buffer) {}
    template <class Pointer>
        requires std::is_convertible_v<decltype(*std::declval<Pointer>()), const Buffer&>
    BufferRef(const Pointer& pointer) : buffer_(std::to_address(pointer)) {
        CARD_REQUIRES(buffer_ != nullptr, "the buffer is a null pointer");
    }

    const Buffer& operator*() const { return *buffer_; }
    const Buffer* operator->() const { return buffer_; }

private:
    const Buffer* buffer_;
};

/// At most `size` bytes of the values. There may be fewer: upstream reads on past a short vector's end, and its own
/// examples pass one.
template <class T>
std::span<const std::byte> first_bytes(const std::vector<T>& values, uint64_t size) {
    return std::as_bytes(std::span(values)).first(std::min<uint64_t>(values.size() * sizeof(T), size));
}

/// Resizes the vector to hold `size` bytes, and gives its data.
template <class T>
T* sized_for(std::vector<T>& values, uint64_t size) {
    values.resize((size + sizeof(T) - 1) / sizeof(T));
    return values.data();
}

}  // namespace tilework

namespace tt::tt_metal::detail {

/// A short vector fills the start of the buffer.
template <class T>
void WriteToBuffer(tilework::BufferRef buffer, const std::vector<T>& values) {
    tilework::write_directly(*buffer, std::as_bytes(std::span(values)));
}

inline void WriteToBuffer(tilework::BufferRef buffer, std::span<const uint8_t> bytes) {
    tilework::write_directly(*buffer, std::as_bytes(bytes));
}

inline void ReadFromBuffer(tilework::BufferRef buffer, uint8_t* to) { tilework::read_directly(*buffer, to); }

template <class T>
void ReadFromBuffer(tilework::BufferRef buffer, std::vector<T>& values) {
    tilework::read_directly(*buffer, tilework::sized_for(values, buffer->size()));
}

// These return true, or throw.
bool WriteToDeviceL1(IDevice* device, const CoreCoord& core, uint32_t address, const std::vector<uint32_t>& words);
bool ReadFromDeviceL1(IDevice* device, const CoreCoord& core, uint32_t address, uint32_t bytes,
                      std::vector<uint32_t>& words);
bool WriteToDeviceDRAMChannel(IDevice* device, int channel, uint32_t address, const std::vector<uint32_t>& words);
bool ReadFromDeviceDRAMChannel(IDevice* device, int channel, uint32_t address, uint32_t bytes,
                               std::vector<uint32_t>& words);

}  // namespace tt::tt_metal::detail

#pragma GCC visibility pop
