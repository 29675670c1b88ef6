#pragma once

#include "tilework/ops/common.hpp"
#include "tilework/ops/normalization/softmax.hpp"

namespace tilework {

/// Every form of softmax: they differ in which arguments they take, and in a card's rules for those.
struct Softmax {
    enum class Kind : uint8_t { Plain, Masked, Attention, PlainInPlace, MaskedInPlace, SharedCausal, AttentionInPlace };

    static constexpr OpInfo kOp{.name = "softmax"};
    Tensor input_tensor;
    Kind kind = Kind::Plain;
    int dim = -1;
    std::optional<float> scale{};
    OptionalTensor mask{};
    bool is_causal_mask = false;
    OptionalMemoryConfig memory_config{};
    SoftmaxProgramConfig program_config{};
    OptionalComputeConfig compute_kernel_config{};
    bool numeric_stable = true;
    TILEWORK_ARGUMENTS(input_tensor, kind, dim, scale, mask, is_causal_mask, memory_config, program_config,
                       compute_kernel_config, numeric_stable)

    std::string_view name() const;
    CardMath math() const;
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;

    OutputSpec result_spec() const;
    /// 1 for the last dimension.
    uint32_t axis_from_end() const;
    bool is_in_place() const { return kind >= Kind::PlainInPlace; }
    bool is_attention() const { return kind == Kind::Attention || kind == Kind::AttentionInPlace; }
    const SoftmaxShardedMultiCoreProgramConfig* blocks() const {
        return std::get_if<SoftmaxShardedMultiCoreProgramConfig>(&program_config);
    }
    bool has_wide_dst() const {
        return compute_kernel_config ? compute_kernel_config->fp32_dest_acc_en
                                     : blocks() == nullptr || input_tensor.dtype() == DataType::FLOAT32;
    }
    /// A card's other kernels always subtract the largest value.
    bool uses_attention_kernel() const {
        return axis_from_end() == 1 && (input_tensor.logical_shape().rank() <= 4 || mask);
    }
};

}  // namespace tilework
