#pragma once

#include "tilework/ops/normalization/normalization.hpp"
#include "tilework/ops/normalization/operands.hpp"

// What a card does for a layer or RMS norm, whole or in the halves around a gather.

namespace tilework {

enum class NormStage : uint8_t { Whole, BeforeGather, AfterGather };

struct RowNormCall {
    std::string_view op;
    bool centres;  // layer norm does, RMS norm does not
    NormStage stage;
    Tensor input;
    OptionalTensor weight{};
    OptionalTensor bias{};
    OptionalTensor residual{};
    OptionalTensor stats{};
    OptionalTensor reciprocals{};
    OptionalMemoryConfig memory_config{};
    OptionalNormConfig program_config{};
    OptionalComputeConfig compute_config{};
    OptionalDataType dtype{};
    bool uses_2d_grid = false;

    bool is_wide() const { return has_wide_dst(compute_config, centres && stage == NormStage::Whole); }
    /// For each chip and each row of tiles.
    uint64_t stats_tiles() const { return centres ? 2 : 1; }
    MemoryConfig result_memory() const { return memory_config.value_or(input.memory_config()); }
    /// For a core that has this many tiles of the input.
    Work work_on(uint64_t tiles) const;
};

bool uses_welford(const OptionalNormConfig& config);
bool asks_for_in_place(const OptionalNormConfig& config);

/// The rules that hold for every stage and memory.
void require_norm_operands(const RowNormCall& call);
void require_reciprocals(const RowNormCall& call);

/// These give the result. An interleaved norm's program also depends on how much of L1 is free.
Tensor plan_sharded_norm(const RowNormCall& call, Planner& card);
Tensor plan_interleaved_norm(const RowNormCall& call, Planner& card, std::string_view arguments_key);
Tensor plan_before_gather(const RowNormCall& call, Planner& card);
Tensor plan_after_gather(const RowNormCall& call, Planner& card);

}  // namespace tilework
