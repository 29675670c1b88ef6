#pragma once

#include <cmath>

#include "tilework/ops/custom/operation.hpp"

namespace tt::tt_metal::operation {

/// The least time that an op could take on a card, which upstream's profiler prints beside the time that it took.
template <class Outputs = Tensors>
struct OpPerformanceModelGeneral {
    using OutputTensors = Outputs;

    OpPerformanceModelGeneral() = default;
    OpPerformanceModelGeneral(const Tensors& inputs, const Outputs& outputs, int compute_cycles)
        : ideal_compute_cycles(compute_cycles) {
        const IDevice* device = inputs.at(0).device();
        const double megahertz = device != nullptr ? device->get_clock_rate_mhz() : 1000;
        const double gibibytes_a_second = device != nullptr && device->arch() == ARCH::BLACKHOLE ? 512 : 258;
        const auto count = [&](const Tensors& tensors, std::vector<int>& sizes) {
            for (const Tensor& tensor : tensors) {
                sizes.push_back(static_cast<int>(tensor.physical_volume() * tensor.element_size()));
                if (tensor.memory_config().is_dram()) {
                    ideal_bandwidth_ns = std::max(
                        ideal_bandwidth_ns, static_cast<int>(sizes.back() * 1e9 / (gibibytes_a_second * (1 << 30))));
                }
            }
        };
        count(inputs, inputs_bytes);
        count(tilework::ProgramKey(outputs).tensors(), outputs_bytes);
        ideal_compute_ns = static_cast<int>(std::ceil(compute_cycles * 1000.0 / megahertz));
        ideal_ns = std::max(ideal_compute_ns, ideal_bandwidth_ns);
    }

    int get_compute_ns() const { return ideal_compute_ns; }
    int get_bandwidth_ns() const { return ideal_bandwidth_ns; }
    int get_ideal_ns() const { return ideal_ns; }
    static int fidelity_multiplier(MathFidelity fidelity) {
        return fidelity == MathFidelity::Invalid ? 0 : std::max(static_cast<int>(fidelity), 1);
    }

    int ideal_compute_cycles = 1;
    int ideal_compute_ns = 1;
    int ideal_bandwidth_ns = 1;
    int ideal_ns = 1;
    std::vector<int> inputs_bytes;
    std::vector<int> outputs_bytes;
};
using OpPerformanceModel = OpPerformanceModelGeneral<>;

}  // namespace tt::tt_metal::operation
