#include "tilework/ops/custom/device_operation.hpp"

namespace tilework {

void spread_results(std::span<Tensor* const> results, std::span<const Tensor> inputs,
                    std::span<const TensorTopology> topologies) {
    const auto spread =
        std::ranges::find_if(inputs, [](const Tensor& input) { return input.storage().spread != nullptr; });
    for (size_t i = 0; i < results.size(); ++i) {
        Tensor& result = *results[i];
        // One that is also an input keeps its identity, by which Metal 2.0's arguments are found.
        const bool is_new = result.is_allocated() && std::ranges::count(inputs, result.buffer(), &Tensor::buffer) == 0;
        if (is_new && !inputs.empty() && result.device() == inputs.front().device()) {
            Storage storage = result.storage();
            storage.chips = inputs.front().storage().chips;
            result = Tensor(result.tensor_spec(), std::move(storage));
        }
        if (is_new && i < topologies.size()) {
            result.update_tensor_topology(topologies[i]);
        } else if (is_new && spread != inputs.end() && !result.storage().spread) {
            result = with_spread(result, spread->storage().spread);
        }
    }
}

}  // namespace tilework
