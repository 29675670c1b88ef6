#include "tilework/train/distributed/synchronize.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <set>

#include "tilework/ops/ccl/ccl.hpp"
#include "tilework/ops/ccl/lines.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/train/checkpoints/safetensors.hpp"

namespace tilework {
namespace {

constexpr std::string_view kSynchronize = "synchronize_gradients";

/// The mean over the lines of chips along `axes` and over `ranks`, in fp32 and rounded once.
Tensor mean_of_replicas(std::string_view op, const Tensor& tensor, std::span<const ccl::Axis> axes,
                        const multihost::DistributedContext* ranks) {
    std::vector<ccl::Axis> long_axes;
    const int rank_count = ranks != nullptr ? *ranks->size() : 1;
    auto count = static_cast<float>(rank_count);
    for (const ccl::Axis axis : axes) {
        if (const uint32_t length = on_behalf_of(op, [&] { return Lines(tensor, axis); }).length(); length > 1) {
            long_axes.push_back(axis);
            count *= static_cast<float>(length);
        }
    }
    if (count == 1) {
        return tensor;
    }
    Tensor sum = ttnn::typecast(tensor, DataType::FLOAT32);
    for (const ccl::Axis axis : long_axes) {
        sum = ttnn::all_reduce(sum, axis);
    }
    if (rank_count > 1) {
        const Tensor on_host = sum.cpu();
        for (const HostBuffer& shard : on_host.storage().host_shards) {
            ranks->all_reduce(shard.view_as<float>(), shard.view_as<float>(), multihost::ReduceOp::SUM);
        }
        sum = allocate_beside(sum, sum.tensor_spec());
        copy_to_device(on_host, sum);
    }
    return ttnn::divide(sum, count, tensor.dtype());
}

std::vector<ccl::Axis> axes_of_other_data() {
    if (!autograd::ctx().is_parallelism_context_initialized()) {
        return {std::nullopt};
    }
    const autograd::ParallelismContext& parallelism = autograd::ctx().get_parallelism_context();
    std::vector axes{parallelism.get_ddp_axis(), parallelism.get_cp_axis()};
    std::erase(axes, std::nullopt);
    return axes;
}

/// Chips that hold different parts of a weight hold no replicas of its gradient.
std::vector<ccl::Axis> axes_of_replicas(const autograd::Tensor& parameter) {
    std::vector axes = axes_of_other_data();
    const auto& spread = parameter.autocast().unsettled().storage().spread;
    if (!parameter.is_weight() || spread == nullptr) {
        return axes;
    }
    for (uint32_t axis = 0; axis < spread->dims.size(); ++axis) {
        if (!spread->dims[axis] || spread->distribution[axis] == 1) {
            continue;
        }
        if (spread->dims.size() == 1) {
            return {};
        }
        if (axes == std::vector<ccl::Axis>{std::nullopt}) {
            axes = {0U, 1U};
        }
        std::erase(axes, ccl::Axis(axis));
    }
    return axes;
}

template <class T>
std::vector<T> from_each_rank(const multihost::DistributedContext& ranks, std::vector<T> mine) {
    std::vector<T> all(mine.size() * *ranks.size());
    ranks.all_gather(std::as_writable_bytes(std::span(mine)), std::as_writable_bytes(std::span(all)));
    return all;
}

uint64_t hash_of_values(const Tensor& tensor) {
    uint64_t hash = 0;
    for (const Tensor& on_chip : tt::tt_metal::distributed::get_device_tensors(tensor)) {
        const Element element = natural_element(tensor.dtype());
        std::vector<std::byte> bytes(tensor.logical_volume() * stored_size_of(element));
        read_array(kSynchronize, on_chip, bytes.data(), element);
        hash = XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash);
    }
    return hash;
}

/// Ranks that start apart stay apart under the same updates. Those that start alike stay alike, so once is enough.
void require_same_weights(const multihost::DistributedContext& ranks, const serialization::NamedParameters& weights) {
    std::vector<uint64_t> hashes;
    for (const auto& [name, weight] : weights) {
        hashes.push_back(hash_of_values(weight->autocast().as_set()));
    }
    const std::vector all = from_each_rank(ranks, hashes);
    for (size_t place = 0; const auto& [name, weight] : weights) {
        for (int rank = 1; rank < *ranks.size(); ++rank) {
            TT_FATAL(
                all[rank * weights.size() + place] == all[place],
                "{}: the parameter '{}' has other values on rank {} than on rank 0, so they would train different "
                "models: give every rank the same seed before the model is built, or load the same checkpoint on each",
                kSynchronize, name, rank);
        }
        ++place;
    }
    for (const auto& [name, weight] : weights) {
        weight->set_known_alike(true);
    }
}

/// Otherwise one rank's gradient could be averaged with another parameter's.
void require_alike_on_all(const multihost::DistributedContext& ranks,
                          const serialization::NamedParameters& parameters) {
    struct Summary {
        size_t count = 0;
        size_t gradients = 0;
        size_t weights = 0;
        size_t new_weights = 0;
    };
    Summary mine;
    std::string gradients;
    std::string names;
    serialization::NamedParameters weights;
    for (const auto& [name, parameter] : parameters) {
        if (parameter->is_grad_initialized()) {
            gradients += name + wire_format_of(parameter->get_grad());
            ++mine.count;
        }
        if (parameter->is_weight() && parameter->autocast().unsettled().is_allocated()) {
            weights.emplace(name, parameter);
            names += name + '\0';
            mine.new_weights += parameter->is_known_alike() ? 0 : 1;
        }
    }
    mine.gradients = std::hash<std::string>{}(gradients);
    mine.weights = std::hash<std::string>{}(names);
    const std::vector all = from_each_rank<Summary>(ranks, {mine});
    for (size_t rank = 1; rank < all.size(); ++rank) {
        TT_FATAL(all[rank].gradients == all[0].gradients,
                 "{}: the {} gradients of rank {} differ in names, shapes or dtypes from the {} of rank 0",
                 kSynchronize, all[rank].count, rank, all[0].count);
        TT_FATAL(all[rank].weights == all[0].weights,
                 "{}: the parameters of rank {} differ in names from those of rank 0", kSynchronize, rank);
    }
    if (std::ranges::any_of(all, &Summary::new_weights)) {
        require_same_weights(ranks, weights);
    }
}

}  // namespace
}  // namespace tilework

namespace ttml::core::distributed {

ttnn::Tensor synchronize_tensor(const ttnn::Tensor& tensor, const ttsl::SmallVector<uint32_t>& cluster_axes) {
    const std::set<ttnn::ccl::Axis> distinct(cluster_axes.begin(), cluster_axes.end());
    return tilework::mean_of_replicas("synchronize_tensor", tensor, std::vector(distinct.begin(), distinct.end()),
                                      nullptr);
}

void synchronize_gradients(const serialization::NamedParameters& parameters,
                           const std::shared_ptr<DistributedContext>& ranks) {
    using tilework::kSynchronize;
    serialization::NamedParameters chosen;
    for (const auto& [name, parameter] : parameters) {
        TT_FATAL(parameter != nullptr, "{}: the parameter '{}' is null", kSynchronize, name);
        if (parameter->is_grad_initialized()) {
            chosen.emplace(name, parameter);
        }
    }
    if (ranks != nullptr && *ranks->size() > 1) {
        tilework::require_alike_on_all(*ranks, parameters);
    }
    for (const auto& [name, parameter] : chosen) {
        const std::vector axes = tilework::axes_of_replicas(*parameter);
        parameter->set_grad(tilework::mean_of_replicas(kSynchronize, parameter->get_grad(), axes, ranks.get()));
    }
}

void synchronize_gradients(const serialization::NamedParameters& parameters) {
    synchronize_gradients(parameters, autograd::ctx().data_parallel_ranks());
}

}  // namespace ttml::core::distributed
