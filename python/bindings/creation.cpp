#include "tilework/ops/creation/creation.hpp"

#include "bindings.hpp"
#include "tilework/ops/creation/random.hpp"

namespace tilework::python {
namespace {

using OptionalLayout = std::optional<Layout>;

/// Binds `function` with its leading arguments, then those that every creation op has, then its trailing ones.
template <class Function, class... Leading>
auto creation_binder(nb::module_& module, const char* name, Function function, Leading... leading) {
    return [=, &module](const auto&... trailing) {
        module.def(name, function, leading..., optional_arg("dtype"), optional_arg("layout"), optional_arg("device"),
                   optional_arg("memory_config"), trailing..., WithoutGil());
    };
}

using OfShape = Tensor (*)(const Shape&, const OptionalDataType&, const OptionalLayout&, OptionalDevice,
                           const OptionalMemoryConfig&);
using OfTensor = Tensor (*)(const Tensor&, const OptionalDataType&, const OptionalLayout&, OptionalDevice,
                            const OptionalMemoryConfig&, const OptionalTensor&);

void bind_of_shape(nb::module_& module, const char* name, OfShape create, const char* doc) {
    creation_binder(
        module, name,
        [=](const Dims& shape, const OptionalDataType& dtype, OptionalLayout layout, MeshDevice* device,
            const OptionalMemoryConfig& memory) {
            return create(shape_of(name, shape), dtype, layout, device, memory);
        },
        "shape"_a)(doc);
}

void bind_of_tensor(nb::module_& module, const char* name, OfTensor create, const char* doc) {
    creation_binder(
        module, name,
        [=](const Tensor& tensor, const OptionalDataType& dtype, OptionalLayout layout, MeshDevice* device,
            const OptionalMemoryConfig& memory,
            const OptionalTensor& output) { return create(tensor, dtype, layout, device, memory, output); },
        "tensor"_a)(optional_arg("optional_tensor"), doc);
}

void bind_allocation(nb::module_& module, const char* name, Tensor (*allocate)(const TensorSpec&, MeshDevice*),
                     const char* doc) {
    // The spec's shards may have been edited since its pages were laid out.
    module.def(
        name,
        [=](const TensorSpec& spec, MeshDevice* device) {
            return on_behalf_of(name, [&] { return allocate(spec.with_memory_config(spec.memory_config()), device); });
        },
        "tensor_spec"_a, "mesh_device"_a, WithoutGil(), doc);
    module.def(
        name,
        [=](const Dims& shape, DataType dtype, Layout layout, MeshDevice& device, const OptionalMemoryConfig& memory) {
            return on_behalf_of(name, [&] {
                return allocate({Shape(shape), {dtype, layout, memory.value_or(DRAM_MEMORY_CONFIG)}}, &device);
            });
        },
        "shape"_a, "dtype"_a, "layout"_a, "mesh_device"_a, optional_arg("memory_config"), WithoutGil(), doc);
}

void bind_random(nb::module_& module) {
    module.def(
        "rand",
        [](const Dims& shape, MeshDevice& device, DataType dtype, Layout layout, const OptionalMemoryConfig& memory,
           float low, float high, uint32_t seed) {
            return ttnn::rand(shape_of("rand", shape), device, dtype, layout, memory.value_or(DRAM_MEMORY_CONFIG), low,
                              high, seed);
        },
        "shape"_a, "device"_a, nb::kw_only(), "dtype"_a = DataType::BFLOAT16, "layout"_a = Layout::TILE,
        optional_arg("memory_config"), "low"_a = 0.0F, "high"_a = 1.0F, "seed"_a = 0, WithoutGil(),
        "Uniform values in [low, high). They are not those that a card draws.");
    module.def(
        "randn",
        [](const Dims& shape, MeshDevice& device, DataType dtype, Layout layout, const OptionalMemoryConfig& memory,
           const OptionalComputeConfig& compute, std::optional<uint32_t> seed) {
            return ttnn::randn(shape_of("randn", shape), device, dtype, layout, memory.value_or(DRAM_MEMORY_CONFIG),
                               compute, seed);
        },
        "shape"_a, "device"_a, nb::kw_only(), "dtype"_a = DataType::BFLOAT16, "layout"_a = Layout::TILE,
        optional_arg("memory_config"), optional_arg("compute_kernel_config"), optional_arg("seed"), WithoutGil(),
        "Standard normal values. They are not those that a card draws.");
    // A stub cannot have a parameter named `from`.
    module.def(
        "uniform",
        [](const Tensor& input, float low, float high, uint32_t seed, const OptionalMemoryConfig& /*memory*/,
           const OptionalComputeConfig& compute) { return ttnn::uniform(input, low, high, seed, compute); },
        "input"_a, "from"_a = 0.0F, "to"_a = 1.0F, "seed"_a = 0, nb::kw_only(), optional_arg("memory_config"),
        optional_arg("compute_kernel_config"), WithoutGil(),
        nb::sig("def uniform(input: Tensor, from_: float = 0, /, to: float = 1, seed: int = 0, **more: typing.Any) -> "
                "Tensor"),
        "Overwrites a tensor with uniform values in [from, to).");
    module.def("bernoulli", &ttnn::bernoulli, "input"_a, "seed"_a = 0, nb::kw_only(), optional_arg("output"),
               optional_arg("dtype"), optional_arg("memory_config"), optional_arg("compute_kernel_config"),
               WithoutGil(), "1 with each value's probability, and else 0.");
}

}  // namespace

void bind_creation(nb::module_& module) {
    bind_of_shape(module, "zeros", &ttnn::zeros, "A tensor of zeros; on the host unless a device is given.");
    bind_of_shape(module, "ones", &ttnn::ones, "A tensor of ones; on the host unless a device is given.");
    bind_of_shape(module, "empty", &ttnn::empty, "A device tensor that holds whatever its memory last did.");
    bind_of_tensor(module, "zeros_like", &ttnn::zeros_like,
                   "Zeros with another tensor's shape and, unless given, its other traits.");
    bind_of_tensor(module, "ones_like", &ttnn::ones_like,
                   "Ones with another tensor's shape and, unless given, its other traits.");
    creation_binder(
        module, "full",
        [](const Dims& shape, double value, const OptionalDataType& dtype, OptionalLayout layout, MeshDevice* device,
           const OptionalMemoryConfig& memory, const OptionalTensor& output) {
            return ttnn::full(shape_of("full", shape), value, dtype, layout, device, memory, output);
        },
        "shape"_a, "fill_value"_a)(optional_arg("optional_tensor"),
                                   "A tensor of one value; on the host unless a device is given.");
    creation_binder(
        module, "full_like",
        [](const Tensor& tensor, double value, const OptionalDataType& dtype, OptionalLayout layout, MeshDevice* device,
           const OptionalMemoryConfig& memory, const OptionalTensor& output) {
            return ttnn::full_like(tensor, value, dtype, layout, device, memory, output);
        },
        "tensor"_a, "fill_value"_a)(optional_arg("optional_tensor"),
                                    "One value, with another tensor's shape and, unless given, its other traits.");
    creation_binder(
        module, "empty_like",
        [](const Tensor& tensor, const OptionalDataType& dtype, OptionalLayout layout, MeshDevice* device,
           const OptionalMemoryConfig& memory) { return ttnn::empty_like(tensor, dtype, layout, device, memory); },
        "tensor"_a, nb::kw_only())("Unwritten memory with another tensor's shape and, unless given, its other traits.");

    module.def(
        "arange",
        [](int64_t start, std::optional<int64_t> end, int64_t step, DataType dtype, MeshDevice* device,
           const OptionalMemoryConfig& memory, Layout layout) {
            return ttnn::arange(end ? start : 0, end.value_or(start), step, dtype, device,
                                memory.value_or(DRAM_MEMORY_CONFIG), layout);
        },
        "start"_a = 0, optional_arg("end"), "step"_a = 1, nb::kw_only(), "dtype"_a = DataType::BFLOAT16,
        optional_arg("device"), optional_arg("memory_config"), "layout"_a = Layout::ROW_MAJOR, WithoutGil(),
        "The numbers of Python's `range`.");
    module.def(
        "from_buffer",
        [](const std::vector<double>& values, const Dims& shape, DataType dtype, MeshDevice& device,
           OptionalLayout layout, const OptionalMemoryConfig& memory) {
            return ttnn::from_buffer(values, shape_of("from_buffer", shape), dtype, &device, layout, memory);
        },
        "buffer"_a, "shape"_a, "dtype"_a, "device"_a, optional_arg("layout"), optional_arg("memory_config"),
        WithoutGil(), "A device tensor of the numbers in a flat sequence.");
    module.def(
        "moreh_full",
        [](const Dims& shape, double value, MeshDevice& device, DataType dtype, Layout layout,
           const OptionalMemoryConfig& memory) {
            return ttnn::moreh_full(shape_of("moreh_full", shape), value, &device, dtype, layout,
                                    memory.value_or(DRAM_MEMORY_CONFIG));
        },
        "shape"_a, "fill_value"_a, "device"_a, nb::kw_only(), "dtype"_a = DataType::BFLOAT16, "layout"_a = Layout::TILE,
        optional_arg("memory_config"), WithoutGil(), "A device tensor of one value.");
    module.def(
        "fill_rm",
        [](uint32_t batch, uint32_t channels, uint32_t height, uint32_t width, uint32_t rows, uint32_t cols,
           const Tensor& like, double high, double low, const OptionalMemoryConfig& memory) {
            return ttnn::fill_rm(batch, channels, height, width, rows, cols, like, high, low, memory);
        },
        "N"_a, "C"_a, "H"_a, "W"_a, "hOnes"_a, "wOnes"_a, "any"_a, "val_hi"_a, "val_lo"_a, nb::kw_only(),
        optional_arg("memory_config"), WithoutGil(),
        "Row-major matrices with `val_hi` in their top left corner and `val_lo` elsewhere, of the dtype of `any`.");
    module.def("fill_ones_rm", &ttnn::fill_ones_rm, "N"_a, "C"_a, "H"_a, "W"_a, "hOnes"_a, "wOnes"_a, "any"_a,
               nb::kw_only(), optional_arg("memory_config"), WithoutGil(),
               "Row-major matrices with ones in their top left corner and zeros elsewhere, of the dtype of `any`.");
    bind_allocation(
        module, "allocate_tensor_on_device",
        [](const TensorSpec& spec, MeshDevice* device) { return create_device_tensor(spec, device); },
        "A device tensor that holds whatever its memory last did.");
    bind_allocation(module, "allocate_tensor_on_host", &ttnn::allocate_tensor_on_host,
                    "A host tensor with a part for each of the device's chips.");
    bind_random(module);
}

const Family kCreationFamily(bind_creation);

}  // namespace tilework::python
