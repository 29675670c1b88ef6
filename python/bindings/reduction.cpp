#include "bind_op.hpp"
#include "tilework/ops/reduction/scan.hpp"
#include "tilework/ops/reduction/statistics.hpp"

namespace tilework::python {
namespace {

void bind_folds(nb::module_& module) {
    // Only sums and means take an output layout.
    const auto bind = [&]<class... Layouts>(const char* name, Reduction kind, const char* what, std::tuple<Layouts...>,
                                            const auto&... layout_names) {
        module.def(
            name,
            [kind](const Tensor& input, const ReductionDims& dim, bool keepdim, const OptionalMemoryConfig& memory,
                   const OptionalComputeConfig& compute, float scalar, std::optional<bool> /*correction*/,
                   const std::optional<CoreRangeSet>& cores, bool approximate, Layouts... layout) {
                return launch(
                    Reduce{kind, input, dim, keepdim, memory, compute, scalar, cores, approximate, layout...});
            },
            "input_tensor"_a, optional_arg("dim"), "keepdim"_a = false, nb::kw_only(), optional_arg("memory_config"),
            optional_arg("compute_kernel_config"), "scalar"_a = 1.0F, optional_arg("correction"),
            optional_arg("sub_core_grids"), "fast_and_approximate_mode"_a = false, layout_names..., WithoutGil(),
            fmt::format("The {} of `scalar` * input over one dimension, several or all.", what).c_str());
    };
    const std::tuple<std::optional<Layout>> a_layout;
    bind("sum", Reduction::Sum, "sum", a_layout, optional_arg("output_layout"));
    bind("mean", Reduction::Mean, "mean", a_layout, optional_arg("output_layout"));
    bind("max", Reduction::Max, "largest value", std::tuple());
    bind("min", Reduction::Min, "smallest value", std::tuple());
    module.def(
        "prod",
        [](const Tensor& input, std::optional<int> dim, bool keepdim, const OptionalMemoryConfig& memory) {
            return ttnn::prod(input, dim, keepdim, memory);
        },
        "input_tensor"_a, optional_arg("dim"), "keepdim"_a = false, nb::kw_only(), optional_arg("memory_config"),
        WithoutGil(), "The product over one dimension or all.");
    module.def(
        "prod",
        [](const Tensor& input, const Tensor& output, const SmallVector<int>& dims,
           const OptionalMemoryConfig& memory) { return ttnn::prod(input, output, dims, memory); },
        "input_tensor"_a, "output_tensor"_a, nb::kw_only(), "dims"_a, optional_arg("memory_config"), WithoutGil(),
        "The product over the first dimension of four, the second or both, which the output keeps with size 1.");
    bind_op<ArgMax>(module);
}

void bind_statistics(nb::module_& module) {
    const auto bind_spread = [&](const char* name, decltype(&ttnn::var) op, const char* what) {
        module.def(
            name, op, "input_tensor"_a, optional_arg("dim"), "keepdim"_a = false, nb::kw_only(),
            optional_arg("memory_config"), optional_arg("compute_kernel_config"), "scalar"_a = 1.0F,
            "correction"_a = true, optional_arg("sub_core_grids"), WithoutGil(),
            fmt::format("The {} of `scalar` * input; with `correction`, divided by one less than the count.", what)
                .c_str());
    };
    bind_spread("var", &ttnn::var, "variance");
    bind_spread("std", &ttnn::std, "standard deviation");

    const auto bind_fixed = [&](const char* name, decltype(&ttnn::var_hw) op, const char* doc) {
        module.def(name, op, "input_tensor"_a, nb::kw_only(), optional_arg("memory_config"), WithoutGil(), doc);
    };
    bind_fixed("var_hw", &ttnn::var_hw, "The uncorrected variance of each matrix, as [N, C, 1, 1].");
    bind_fixed("std_hw", &ttnn::std_hw, "The uncorrected standard deviation of each matrix, as [N, C, 1, 1].");
    bind_fixed("normalize_hw", &ttnn::normalize_hw, "Gives each matrix of [N, C, H, W] mean 0 and variance 1.");
    bind_fixed("normalize_global", &ttnn::normalize_global, "Gives the tensor mean 0 and variance 1.");

    nb::enum_<LossReductionMode>(module, "LossReductionMode", "What a loss makes of its elements' errors.")
        .value("NONE", LossReductionMode::NONE)
        .value("MEAN", LossReductionMode::MEAN)
        .value("SUM", LossReductionMode::SUM);
    const auto bind_loss = [&](const char* name, decltype(&ttnn::l1_loss) op, const char* doc) {
        module.def(name, op, "input_reference"_a, "input_prediction"_a, nb::kw_only(),
                   "reduction"_a = LossReductionMode::NONE, optional_arg("memory_config"),
                   optional_arg("output_tensor"), WithoutGil(), doc);
    };
    bind_loss("l1_loss", &ttnn::l1_loss, "The absolute differences, or their mean or sum.");
    bind_loss("mse_loss", &ttnn::mse_loss, "The squared differences, or their mean or sum.");
    bind_op<MorehNorm>(module);
}

void bind_scans(nb::module_& module) {
    module.def("cumsum", &ttnn::cumsum, "input"_a, "dim"_a, nb::kw_only(), optional_arg("dtype"),
               "reverse_order"_a = false, optional_arg("out"), optional_arg("memory_config"),
               "disable_compensated_sum"_a = false, WithoutGil(), "The running sum along a dimension.");
    module.def("cumprod", &ttnn::cumprod, "input_tensor"_a, "dim"_a, nb::kw_only(), optional_arg("dtype"),
               "reverse_order"_a = false, optional_arg("out"), optional_arg("memory_config"), WithoutGil(),
               "The running product along a dimension.");
    bind_op<MovingAverage>(module);
    bind_op<Sort>(module);
}

}  // namespace

void bind_reduction(nb::module_& module) {
    bind_folds(module);
    bind_statistics(module);
    bind_scans(module);
}

const Family kReductionFamily(bind_reduction);

}  // namespace tilework::python
