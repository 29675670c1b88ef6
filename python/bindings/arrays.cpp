// Exchange with PyTorch and NumPy, through DLPack and the buffer protocol. Neither is linked, and neither computes.

#include <nanobind/ndarray.h>

#include "bindings.hpp"
#include "tilework/base/dry_run.hpp"
#include "tilework/ops/creation/creation.hpp"
#include "tilework/queue/dispatcher.hpp"
#include "tilework/tensor/access.hpp"
#include "tilework/tensor/distribution.hpp"

namespace tilework::python {
namespace {

using Code = nb::dlpack::dtype_code;

struct ElementRow {
    Element element;
    Code code;
    uint8_t bits;
    const char* name;      // in both libraries
    DataType usual_dtype;  // INVALID where upstream has none
};

constexpr std::array kElements{
    ElementRow{Element::Bool, Code::Bool, 8, "bool", DataType::INVALID},
    ElementRow{Element::UInt8, Code::UInt, 8, "uint8", DataType::UINT8},
    ElementRow{Element::Int8, Code::Int, 8, "int8", DataType::INT8},
    ElementRow{Element::UInt16, Code::UInt, 16, "uint16", DataType::UINT16},
    ElementRow{Element::Int16, Code::Int, 16, "int16", DataType::UINT16},
    ElementRow{Element::UInt32, Code::UInt, 32, "uint32", DataType::UINT32},
    ElementRow{Element::Int32, Code::Int, 32, "int32", DataType::INT32},
    ElementRow{Element::UInt64, Code::UInt, 64, "uint64", DataType::UINT32},
    ElementRow{Element::Int64, Code::Int, 64, "int64", DataType::UINT32},
    ElementRow{Element::Float16, Code::Float, 16, "float16", DataType::BFLOAT16},
    ElementRow{Element::Bfloat16, Code::Bfloat, 16, "bfloat16", DataType::BFLOAT16},
    ElementRow{Element::Float32, Code::Float, 32, "float32", DataType::FLOAT32},
    ElementRow{Element::Float64, Code::Float, 64, "float64", DataType::INVALID},
};

struct Destination {
    OptionalDataType dtype;
    MeshDevice* device;
    std::optional<Layout> layout;
    OptionalMemoryConfig memory_config;
    std::optional<double> pad_value;
    const ttnn::distributed::TensorToMesh* mapper = nullptr;
    std::optional<Tile> tile{};
};

Tensor tensor_from(std::string_view op, const HostArray& array, const Destination& to) {
    const Unlocked unlocked;
    const TensorLayout usual = layout_of_new_tensor(to.dtype, to.layout, to.memory_config);
    const TensorLayout layout(usual.get_data_type(), {usual.get_layout(), to.tile}, usual.get_memory_config());
    if (to.mapper != nullptr) {
        return to.mapper->distribute(op, array, layout, to.device, to.pad_value.value_or(0));
    }
    Tensor tensor = on_behalf_of(op, [&] { return allocate_tensor({array.shape, layout}, to.device); });
    write_array(op, array, tensor, to.pad_value.value_or(0));
    return tensor;
}

/// The object as plain memory: no gradient, no pending negation, and a NumPy scalar as an array.
nb::object plain_array(nb::handle given) {
    if (nb::hasattr(given, "resolve_neg")) {
        return given.attr("detach")().attr("resolve_neg")();
    }
    if (nb::hasattr(given, "__array_interface__")) {
        const nb::object array = nb::module_::import_("numpy").attr("asarray")(given);
        return array.attr("astype")(array.attr("dtype").attr("newbyteorder")("="), "copy"_a = false);
    }
    return nb::borrow(given);
}

/// A PyTorch tensor has a shape whether or not it has values: it may be fake, or its storage resized, as FSDP does.
void require_backed(const std::string& op, nb::handle given, const nb::ndarray<nb::ro, nb::device::cpu>& array) {
    if (array.size() == 0 || !nb::hasattr(given, "untyped_storage")) {
        return;
    }
    auto end = nb::cast<int64_t>(given.attr("storage_offset")()) + 1;
    for (size_t axis = 0; axis < array.ndim(); ++axis) {
        end += (static_cast<int64_t>(array.shape(axis)) - 1) * array.stride(axis);
    }
    const auto held = array.data() != nullptr ? nb::cast<size_t>(given.attr("untyped_storage")().attr("nbytes")()) : 0;
    TT_FATAL(
        end * array.itemsize() <= held,
        "{}: this {} has no values in memory: it needs {} B, and its storage has {} B. It is fake or a wrapper, or "
        "its storage was released",
        op, nb::inst_name(given).c_str(), end * array.itemsize(), held);
}

/// Whether importing an array of this shape and element type would give a tensor like `cached`.
bool is_like_import(const Tensor& cached, const Dims& dims, const std::string& element, OptionalDataType dtype,
                    const ttnn::distributed::TensorToMesh* mapper) {
    const auto* row = std::ranges::find(kElements, element, &ElementRow::name);
    const Shape shape = shape_of("as_tensor", dims);
    return cached.dtype() == dtype.value_or(row != kElements.end() ? row->usual_dtype : cached.dtype()) &&
           (mapper != nullptr ? mapper->would_give(shape, cached) : shape == cached.logical_shape());
}

DataType dtype_to_import(const std::string& op, const ElementRow& row, OptionalDataType asked) {
    const DataType dtype = asked.value_or(row.usual_dtype);
    TT_FATAL(dtype != DataType::INVALID, "{}: Unsupported DataType: no dtype stands for {}; pass `dtype`", op,
             row.name);
    return dtype;
}

Tensor import_meta_tensor(const std::string& op, nb::handle given, Destination to) {
    TT_FATAL(is_dry_run(), "{}: a tensor on meta has no values in memory, so it needs `tilework run --dry`", op);
    const auto element = nb::cast<std::string>(given.attr("dtype").attr("__str__")().attr("removeprefix")("torch."));
    const auto* row = std::ranges::find(kElements, element, &ElementRow::name);
    TT_FATAL(row != kElements.end(), "{}: needs a tensor of real numbers, but got one with dtype {}", op, element);
    to.dtype = dtype_to_import(op, *row, to.dtype);
    static constexpr uint64_t kZero = 0;
    return tensor_from(op, {&kZero, row->element, shape_of(op, nb::cast<Dims>(given.attr("shape"))), {}, false}, to);
}

Tensor import_array(const std::string& op, nb::handle given, Destination to) {
    nb::ndarray<nb::ro, nb::device::cpu> array;
    const nb::object plain = plain_array(given);
    const bool readable = nb::try_cast(plain, array, false) && array.is_valid();
    if (!readable && nb::getattr(given, "is_meta", nb::none()).is(nb::bool_(true))) {
        return import_meta_tensor(op, given, to);
    }
    const auto* row = std::ranges::find_if(kElements, [&](const ElementRow& known) {
        return readable && static_cast<uint8_t>(known.code) == array.dtype().code && known.bits == array.dtype().bits;
    });
    TT_FATAL(row != kElements.end(),
             "{}: needs a dense CPU tensor or array of real numbers, but got a {} with dtype {} on {}", op,
             nb::inst_name(given).c_str(), nb::str(nb::getattr(given, "dtype", nb::none())).c_str(),
             nb::str(nb::getattr(given, "device", nb::none())).c_str());
    require_backed(op, plain, array);
    to.dtype = dtype_to_import(op, *row, to.dtype);

    HostArray source{
        array.data(), row->element, shape_of(op, {array.shape_ptr(), array.shape_ptr() + array.ndim()}), {}};
    std::copy_n(array.stride_ptr(), array.ndim(), source.strides.begin());
    return tensor_from(op, source, to);
}

using Composer = const ttnn::distributed::MeshToTensor*;

Tensor composed(const Tensor& tensor, Composer composer) {
    const Unlocked unlocked;
    return composer != nullptr ? composer->compose_exactly(tensor) : tensor;
}

nb::object export_array(std::string_view op, const char* library, const Tensor& tensor, bool with_padding) {
    require_allocated(op, tensor);
    const bool torch = std::string_view(library) == "torch";
    const Element natural = natural_element(tensor.dtype());
    const Element element = natural == Element::Bfloat16 && !torch ? Element::Float32 : natural;
    const Shape& shape = with_padding ? tensor.padded_shape() : tensor.logical_shape();

    const nb::module_ module = nb::module_::import_(library);
    const nb::object dtype = module.attr(std::ranges::find(kElements, element, &ElementRow::element)->name);
    const nb::object dims = nb::cast(Dims(shape.begin(), shape.end()));
    nb::object result =
        torch ? module.attr("empty")(dims, "dtype"_a = dtype, "device"_a = "cpu") : module.attr("empty")(dims, dtype);
    const auto memory = nb::cast<nb::ndarray<nb::device::cpu>>(result, false);
    {
        const Unlocked unlocked;
        read_array(op, tensor, memory.data(), element, with_padding);
    }
    return result;
}

}  // namespace

void bind_arrays(nb::module_& module) {
    auto tensor = tensor_class();
    module.def(
        "_import_array",
        [](const std::string& op, nb::handle array, OptionalDataType dtype, MeshDevice* device,
           std::optional<Layout> layout, const OptionalMemoryConfig& memory_config, std::optional<double> pad_value,
           const ttnn::distributed::TensorToMesh* mapper, const std::optional<Tile>& tile) {
            return import_array(op, array, {dtype, device, layout, memory_config, pad_value, mapper, tile});
        },
        "op"_a, "array"_a, "dtype"_a.none(), "device"_a.none(), "layout"_a.none(), "memory_config"_a.none(),
        "pad_value"_a.none(), optional_arg("mesh_mapper"), optional_arg("tile"));
    module.def("_is_like_import", &is_like_import, "cached"_a, "shape"_a, "element"_a, "dtype"_a.none(),
               "mesh_mapper"_a.none());

    tensor.def(nb::init<const Tensor&>())
        .def(
            "__init__",
            [](Tensor* self, const std::vector<double>& data, const Dims& dims, DataType dtype, Layout layout,
               MeshDevice* device, const OptionalMemoryConfig& memory_config, const std::optional<Tile>& tile,
               double pad_value) {
                const Shape shape = shape_of("Tensor", dims);
                TT_FATAL(data.size() == shape.volume(), "Tensor: {} values were given, but {} holds {}", data.size(),
                         shape, shape.volume());
                new (self) Tensor(tensor_from("Tensor", HostArray::dense(data.data(), Element::Float64, shape),
                                              {dtype, device, layout, memory_config, pad_value, nullptr, tile}));
            },
            "data"_a, "shape"_a, "data_type"_a, "layout"_a, optional_arg("device"), optional_arg("memory_config"),
            optional_arg("tile"), "pad_value"_a = 0, "From values in row-major order.")
        .def(
            "__init__",
            [](Tensor* self, nb::handle array, OptionalDataType dtype, MeshDevice* device, std::optional<Layout> layout,
               const OptionalMemoryConfig& memory_config, const std::optional<Tile>& tile, QueueToUse queue,
               std::optional<double> pad_value) {
                const QueueScope scope(queue);
                new (self) Tensor(
                    import_array("Tensor", array, {dtype, device, layout, memory_config, pad_value, nullptr, tile}));
            },
            "tensor"_a, optional_arg("data_type"), optional_arg("device"), optional_arg("layout"),
            optional_arg("mem_config"), optional_arg("tile"), optional_arg("cq_id"), optional_arg("pad_value"),
            "A copy of a PyTorch tensor or a NumPy array.")
        .def(
            "to_torch",
            [](const Tensor& self, Composer composer) {
                return nb::borrow<nb::any>(export_array("to_torch", "torch", composed(self, composer), false));
            },
            optional_arg("mesh_composer"), "The logical values as a PyTorch tensor; block floats as float32.")
        .def(
            "to_torch_with_padded_shape",
            [](const Tensor& self) { return nb::borrow<nb::any>(export_array("to_torch", "torch", self, true)); },
            "The stored values, padding included, as a PyTorch tensor.")
        .def(
            "to_numpy",
            [](const Tensor& self, Composer composer) {
                return nb::borrow<nb::any>(export_array("to_numpy", "numpy", composed(self, composer), false));
            },
            optional_arg("mesh_composer"), "The logical values as a NumPy array; bfloat16 and block floats as float32.")
        .def(
            "to_list",
            [](const Tensor& self) {
                return nb::borrow<nb::any>(export_array("to_list", "numpy", self, false).attr("tolist")());
            },
            "The logical values as nested lists.")
        .def(
            "item",
            [](const Tensor& self) {
                TT_FATAL(self.logical_volume() == 1, "item: needs exactly one element, but the tensor is {}",
                         self.logical_shape());
                return nb::borrow<nb::any>(export_array("item", "numpy", self, false).attr("item")());
            },
            "The only value.");
}

const Family kArraysFamily(bind_arrays);

}  // namespace tilework::python
