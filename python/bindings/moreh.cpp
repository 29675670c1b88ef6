#include <cmath>

#include "bind_op.hpp"
#include "tilework/ops/creation/creation.hpp"
#include "tilework/ops/moreh/indexing.hpp"
#include "tilework/ops/moreh/norms.hpp"
#include "tilework/ops/moreh/products.hpp"
#include "tilework/ops/moreh/reductions.hpp"
#include "tilework/ops/moreh/training.hpp"
#include "tilework/ops/reduction/scan.hpp"
#include "tilework/tensor/access.hpp"

namespace tilework::python {
namespace {

void bind_moreh_softmax(nb::module_& module) {
    using moreh::SoftmaxKind;
    using moreh::SoftmaxStrategy;
    nb::enum_<SoftmaxKind>(module, "_SoftmaxOp")
        .value("SOFTMAX", SoftmaxKind::Softmax)
        .value("SOFTMIN", SoftmaxKind::Softmin)
        .value("LOGSOFTMAX", SoftmaxKind::LogSoftmax);
    nb::enum_<SoftmaxStrategy>(module, "_SoftmaxStrategy")
        .value("NONE", SoftmaxStrategy::None)
        .value("SMALL_W", SoftmaxStrategy::SmallW)
        .value("SMALL_H", SoftmaxStrategy::SmallH)
        .value("LARGE_W", SoftmaxStrategy::LargeW)
        .value("LARGE_H", SoftmaxStrategy::LargeH)
        .value("LARGE_C", SoftmaxStrategy::LargeC);
    for (const auto& [name, usual] : {std::pair<std::string, SoftmaxKind>{"moreh_softmax", SoftmaxKind::Softmax},
                                      {"moreh_softmin", SoftmaxKind::Softmin},
                                      {"moreh_logsoftmax", SoftmaxKind::LogSoftmax}}) {
        module.def(
            name.c_str(),
            [](const Tensor& input, int dim, const OptionalTensor& output, SoftmaxKind kind, SoftmaxStrategy strategy,
               const OptionalMemoryConfig& memory, const OptionalComputeConfig& compute) {
                return launch(moreh::Softmax{input, std::nullopt, dim, output, kind, strategy, memory, compute});
            },
            "input_tensor"_a, "dim"_a, nb::kw_only(), optional_arg("output_tensor"), "op"_a = usual,
            "strategy"_a = SoftmaxStrategy::None, optional_arg("memory_config"), optional_arg("compute_kernel_config"),
            WithoutGil(), "Along any dimension.");
        module.def(
            (name + "_backward").c_str(),
            [](const Tensor& result, const Tensor& grad, int dim, const OptionalTensor& output, SoftmaxKind kind,
               SoftmaxStrategy strategy, const OptionalMemoryConfig& memory, const OptionalComputeConfig& compute) {
                return launch(moreh::Softmax{result, grad, dim, output, kind, strategy, memory, compute});
            },
            "output_tensor"_a, "output_grad_tensor"_a, "dim"_a, nb::kw_only(), optional_arg("input_grad_tensor"),
            "op"_a = usual, "strategy"_a = SoftmaxStrategy::None, optional_arg("memory_config"),
            optional_arg("compute_kernel_config"), WithoutGil(),
            "The input's gradient, from the result and its gradient.");
    }
}

Tensor moreh_arange(float start, float end, float step, MeshDevice& device, const OptionalTensor& output,
                    bool untilizes, DataType dtype, const MemoryConfig& memory) {
    const double count = std::ceil((double{end} - start) / step);
    CARD_REQUIRES(count > 0 && count < UINT32_MAX, "moreh_arange: no steps of {} lead from {} to {}", step, start, end);
    const Shape shape = Shape{static_cast<uint32_t>(count)}.to_rank(untilizes ? 1 : 2);
    CARD_REQUIRES(!output || output->logical_volume() == shape.volume(), "moreh_arange: the output tensor must be {}",
                  shape);
    return launch(moreh::Arange{
        output ? *output : ttnn::empty(shape, dtype, untilizes ? Layout::ROW_MAJOR : Layout::TILE, &device, memory),
        start, step});
}

template <class... Ops>
void bind_each(nb::module_& module) {
    (bind_op<Ops>(module), ...);
}

void bind_moreh(nb::module_& module) {
    bind_each<moreh::Sum, moreh::Mean, moreh::SumBackward, moreh::MeanBackward, moreh::NormBackward, moreh::AbsPow>(
        module);
    bind_each<moreh::Matmul, moreh::Bmm, moreh::Linear, moreh::Dot, moreh::DotBackward, moreh::MatmulBackward,
              moreh::BmmBackward, moreh::LinearBackward>(module);
    bind_each<moreh::LayerNorm, moreh::LayerNormBackward, moreh::GroupNorm, moreh::GroupNormBackward, moreh::GetItem,
              moreh::Fold>(module);
    bind_each<moreh::Adam<false>, moreh::Adam<true>, moreh::Sgd, moreh::ClipGradNorm, moreh::NllLoss,
              moreh::NllLossBackward, moreh::NllLossUnreducedBackward>(module);
    bind_moreh_softmax(module);
    for (const bool is_backward : {false, true}) {
        module.def(
            is_backward ? "moreh_cumsum_backward" : "moreh_cumsum",
            [is_backward](const Tensor& input, int32_t dim, const OptionalTensor& output,
                          const OptionalMemoryConfig& memory) {
                return ttnn::cumsum(input, dim, std::nullopt, is_backward, output, memory);
            },
            nb::arg(is_backward ? "output_grad" : "input"), "dim"_a, nb::kw_only(),
            optional_arg(is_backward ? "input_grad" : "output"), optional_arg("memory_config"), WithoutGil(),
            "Running sums; backward, from the end.");
    }
    module.def("moreh_arange", &moreh_arange, "start"_a = 0, "end"_a, "step"_a = 1, "device"_a, nb::kw_only(),
               optional_arg("output"), "untilize_out"_a = false, "dtype"_a = DataType::BFLOAT16,
               "memory_config"_a = DRAM_MEMORY_CONFIG, WithoutGil(),
               "A tiled [1, N], or with `untilize_out` a row-major [N].");
    module.def(
        "moreh_full_like",
        [](const Tensor& input, double value, const OptionalDataType& dtype, const std::optional<Layout>& layout,
           const OptionalMemoryConfig& memory) {
            require_on_device("moreh_full_like", input);
            return ttnn::moreh_full(input.logical_shape(), value, input.device(), dtype.value_or(input.dtype()),
                                    layout.value_or(input.layout()), memory.value_or(input.memory_config()));
        },
        "input"_a, "fill_value"_a, optional_arg("dtype"), optional_arg("layout"), optional_arg("memory_config"),
        WithoutGil(), "`moreh_full`, like another tensor.");
}

const Family kMorehFamily(bind_moreh);

}  // namespace
}  // namespace tilework::python
