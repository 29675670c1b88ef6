#pragma once

#include "tilework/device/mesh_buffer.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {

/// Describes a buffer's pages to a kernel's TensorAccessor, all in compile-time arguments.
class TensorAccessorArgs {
public:
    /// Stands in for an optional buffer that is absent, as a null pointer does.
    TensorAccessorArgs() = default;
    explicit TensorAccessorArgs(std::nullptr_t) {}
    explicit TensorAccessorArgs(const Buffer& buffer);
    explicit TensorAccessorArgs(const distributed::MeshBuffer& buffer)
        : TensorAccessorArgs(*buffer.get_backing_buffer()) {}
    template <class AnyBuffer>
    explicit TensorAccessorArgs(const AnyBuffer* buffer)
        : TensorAccessorArgs(buffer != nullptr ? TensorAccessorArgs(*buffer) : TensorAccessorArgs()) {}
    template <class AnyBuffer>
    explicit TensorAccessorArgs(const std::shared_ptr<AnyBuffer>& buffer) : TensorAccessorArgs(buffer.get()) {}

    static TensorAccessorArgs create_dram_interleaved();
    static TensorAccessorArgs create_l1_interleaved() { return {}; }

    std::vector<uint32_t> get_compile_time_args() const { return words_; }
    static std::vector<uint32_t> get_common_runtime_args() { return {}; }
    void append_to(std::vector<uint32_t>& args) const { args.insert(args.end(), words_.begin(), words_.end()); }
    void append_to(std::vector<uint32_t>& args, std::vector<uint32_t>& /*common_runtime_args*/) const {
        append_to(args);
    }

private:
    std::vector<uint32_t> words_{0, 0};
};

}  // namespace tt::tt_metal::TILEWORK_CURRENT
