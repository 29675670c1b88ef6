#pragma once

#include "tilework/base/containers.hpp"
#include "tilework/device/mesh_buffer.hpp"
#include "tilework/tensor/tensor.hpp"

#pragma GCC visibility push(default)

namespace tensor_accessor {

/// The first of an accessor's words. The `Runtime` flags move a part of them to the common runtime arguments.
enum class ArgConfig : uint8_t {
    None = 0,
    Sharded = 1,
    IsDram = 2,
    RuntimeRank = 4,
    RuntimeNumBanks = 8,
    RuntimeTensorShape = 16,
    RuntimeShardShape = 32,
    RuntimeBankCoords = 64,
    RuntimePageSize = 128,
    Runtime = 252,
};

class ArgsConfig {
public:
    constexpr ArgsConfig(ArgConfig flags = ArgConfig::None) : bits_(static_cast<uint8_t>(flags)) {}
    constexpr explicit ArgsConfig(uint8_t bits) : bits_(bits) {}

    constexpr uint8_t raw() const { return bits_; }
    constexpr bool test(ArgsConfig flags) const { return (bits_ & flags.bits_) != 0; }
    constexpr void set(ArgsConfig flags, bool is_on = true) {
        bits_ = is_on ? bits_ | flags.bits_ : bits_ & ~flags.bits_;
    }

private:
    uint8_t bits_;
};

constexpr ArgsConfig operator|(ArgsConfig first, ArgsConfig second) {
    first.set(second);
    return first;
}
constexpr ArgsConfig operator|(ArgConfig first, ArgConfig second) { return ArgsConfig(first) | second; }

}  // namespace tensor_accessor

namespace tt::tt_metal {

/// Describes a buffer's pages to a kernel's TensorAccessor.
class TensorAccessorArgs {
    using Config = tensor_accessor::ArgsConfig;

public:
    /// Stands in for an optional buffer that is absent, as a null pointer does.
    TensorAccessorArgs() = default;
    explicit TensorAccessorArgs(std::nullptr_t, Config /*config*/ = {}) {}
    explicit TensorAccessorArgs(const Buffer& buffer, Config config = {});
    explicit TensorAccessorArgs(const distributed::MeshBuffer& buffer, Config config = {})
        : TensorAccessorArgs(*buffer.get_backing_buffer(), config) {}
    explicit TensorAccessorArgs(const MeshTensor& tensor, Config config = {})
        : TensorAccessorArgs(tensor.buffer(), config) {}
    explicit TensorAccessorArgs(ttsl::optional_reference<const MeshTensor> tensor, Config config = {})
        : TensorAccessorArgs(tensor ? &*tensor : nullptr, config) {}
    template <class AnyBuffer>
    explicit TensorAccessorArgs(const AnyBuffer* buffer, Config config = {})
        : TensorAccessorArgs(buffer != nullptr ? TensorAccessorArgs(*buffer, config) : TensorAccessorArgs()) {}
    template <class AnyBuffer>
    explicit TensorAccessorArgs(const std::shared_ptr<AnyBuffer>& buffer, Config config = {})
        : TensorAccessorArgs(buffer.get(), config) {}
    /// For any tensor of the spec. Of interleaved pages, only the size can be left to run time.
    TensorAccessorArgs(const TensorSpec& spec, const IDevice& device, Config config);

    static TensorAccessorArgs create_dram_interleaved();
    static TensorAccessorArgs create_l1_interleaved() { return {}; }

    std::vector<uint32_t> get_compile_time_args() const { return fixed_; }
    std::vector<uint32_t> get_common_runtime_args() const { return at_run_time_; }
    void append_to(std::vector<uint32_t>& args) const;
    void append_to(std::vector<uint32_t>& args, std::vector<uint32_t>& common_runtime_args) const;

private:
    TensorAccessorArgs(const IDevice& device, BufferType type, uint64_t page_size,
                       const std::optional<BufferDistributionSpec>& shards, Config config);

    std::vector<uint32_t> fixed_{0, 0};
    std::vector<uint32_t> at_run_time_;
};

}  // namespace tt::tt_metal

#pragma GCC visibility pop
