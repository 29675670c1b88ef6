#pragma once

#include "tilework/ops/ccl/lines.hpp"
#include "tilework/ops/ccl/route.hpp"

// The collectives as ops. Each has several signatures, which differ only in what they put in the route.

#pragma GCC visibility push(default)

namespace tilework {

struct AllGather {
    static constexpr OpInfo kOp{.name = "all_gather", .reads_peers_results = true};
    Tensor input;
    int32_t dim;
    Route route;
    OptionalMemoryConfig memory_config{};
    OptionalTensor output{};
    TILEWORK_ARGUMENTS(input, dim, route, memory_config, output)

    MeshCut cut() const { return {route.cluster_axis, std::nullopt}; }
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct ReduceScatter {
    static constexpr OpInfo kOp{.name = "reduce_scatter"};
    Tensor input;
    int32_t dim;
    Route route;
    OptionalMemoryConfig memory_config{};
    OptionalMemoryConfig intermediate_memory_config{};
    OptionalTensor output{};
    OptionalComputeConfig compute_kernel_config{};
    TILEWORK_ARGUMENTS(input, dim, route, memory_config, intermediate_memory_config, output, compute_kernel_config)

    MeshCut cut() const { return {route.cluster_axis, split_axis(dim, input.logical_shape())}; }
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct AllReduce {
    static constexpr OpInfo kOp{.name = "all_reduce", .reads_peers_results = true};
    Tensor input;
    Route route;
    OptionalMemoryConfig memory_config{};
    OptionalDataType dtype{};
    TILEWORK_ARGUMENTS(input, route, memory_config, dtype)

    MeshCut cut() const { return {route.cluster_axis, std::nullopt}; }
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

/// Each result is the tensor of another chip of the line.
struct FromPeers {
    enum class Which : uint8_t { All, Sender, Shifted };

    static constexpr OpInfo kOp{.name = "broadcast"};
    Tensor input;
    Which which;
    int64_t number;  // the sender's chip, or how far before each chip its source is
    Route route;
    OptionalMemoryConfig memory_config{};
    TILEWORK_ARGUMENTS(input, which, number, route, memory_config)

    std::string_view name() const;
    Tensors results() const;
    Tensors plan(Planner& card) const;
    void run(const Run& run) const;
};

struct MeshPartition {
    static constexpr OpInfo kOp{.name = "mesh_partition"};
    Tensor input;
    int32_t dim;
    std::optional<uint32_t> cluster_axis;
    OptionalMemoryConfig memory_config;
    TILEWORK_ARGUMENTS(input, dim, cluster_axis, memory_config)

    MeshCut cut() const { return {cluster_axis, split_axis(dim, input.logical_shape())}; }
    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

/// The output's other parts stay as they are.
struct PointToPoint {
    static constexpr OpInfo kOp{.name = "point_to_point"};
    Tensor input;
    uint32_t sender;
    uint32_t receiver;
    Route route;
    Tensor output;
    TILEWORK_ARGUMENTS(input, sender, receiver, route, output)

    Tensor results() const;
    Tensor plan(Planner& card) const;
    void run(const Run& run) const;
};

struct FastReduceNc {
    static constexpr OpInfo kOp{.name = "fast_reduce_nc",
                                .doc = "The sum over some of the batch dimensions, which stay with size 1."};
    Tensor input;
    std::vector<int> dims{};
    OptionalTensor output{};
    MemoryConfig memory_config{};
    OptionalComputeConfig compute_kernel_config{};
    std::optional<CoreRangeSet> sub_core_grids{};
    TILEWORK_ARGUMENTS(input, dims, output, memory_config, compute_kernel_config, sub_core_grids)

    Tensor compose() const;
    Tensor plan(Planner& card) const;
};

}  // namespace tilework

#pragma GCC visibility pop
