#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "tilework/card/work_split.hpp"
#include "tilework/ops/generic/generic_op.hpp"
#include "tilework/tensix/host/tensor_accessor_args.hpp"

// The descriptors are Python classes (ttnn/program_descriptor.py), so that editing their lists in place works. They are
// read here at each launch.

namespace tilework::python {
namespace {

template <class T>
void read_field(nb::handle owner, const char* name, T& to) {
    const nb::object value = owner.attr(name);
    if (!nb::try_cast(value, to)) {
        throw nb::type_error(
            fmt::format("generic_op: {}.{} cannot be {}", nb::inst_name(owner).c_str(), name, nb::repr(value).c_str())
                .c_str());
    }
}

KernelDescriptor::ConfigDescriptor config_from(nb::handle given) {
    if (nb::hasattr(given, "noc")) {
        DataMovementConfigDescriptor config;
        read_field(given, "processor", config.processor);
        read_field(given, "noc", config.noc);
        read_field(given, "noc_mode", config.noc_mode);
        return config;
    }
    if (!nb::hasattr(given, "math_fidelity")) {
        throw nb::type_error(
            fmt::format("generic_op: a kernel's config cannot be {}", nb::repr(given).c_str()).c_str());
    }
    ComputeConfigDescriptor config;
    read_field(given, "math_fidelity", config.math_fidelity);
    read_field(given, "fp32_dest_acc_en", config.fp32_dest_acc_en);
    read_field(given, "dst_full_sync_en", config.dst_full_sync_en);
    read_field(given, "unpack_to_dest_mode", config.unpack_to_dest_mode);
    read_field(given, "bfp8_pack_precise", config.bfp8_pack_precise);
    read_field(given, "math_approx_mode", config.math_approx_mode);
    return config;
}

/// Text or a path, as the file system spells it.
std::string path_from(nb::handle given) {
    const auto encoded = nb::cast<nb::bytes>(nb::module_::import_("os").attr("fsencode")(given));
    return {encoded.c_str(), encoded.size()};
}

KernelDescriptor kernel_from(nb::handle given) {
    KernelDescriptor kernel;
    kernel.kernel_source = path_from(given.attr("kernel_source"));
    read_field(given, "source_type", kernel.source_type);
    read_field(given, "core_ranges", kernel.core_ranges);
    read_field(given, "compile_time_args", kernel.compile_time_args);
    read_field(given, "named_compile_time_args", kernel.named_compile_time_args);
    read_field(given, "defines", kernel.defines);
    read_field(given, "common_runtime_args", kernel.common_runtime_args);
    for (const nb::handle folder : given.attr("compiler_include_paths")) {
        kernel.compiler_include_paths.emplace_back(path_from(folder));
    }
    kernel.config = config_from(given.attr("config"));
    for (const nb::handle entry : given.attr("runtime_args")) {
        if (!nb::try_cast(entry, kernel.runtime_args.emplace_back())) {
            throw nb::type_error(
                fmt::format("generic_op: runtime arguments are a core and its integers from 0 to 2**32 - 1, not {}",
                            nb::repr(entry).c_str())
                    .c_str());
        }
    }
    return kernel;
}

/// The tensor that the circular buffer lies on, if any, is added to `kept`.
CBDescriptor cb_from(nb::handle given, std::vector<Tensor>& kept) {
    CBDescriptor cb;
    read_field(given, "total_size", cb.total_size);
    read_field(given, "core_ranges", cb.core_ranges);
    for (const nb::handle index : given.attr("format_descriptors")) {
        CBFormatDescriptor& format = cb.format_descriptors.emplace_back();
        DataType dtype{};
        read_field(index, "buffer_index", format.buffer_index);
        read_field(index, "data_format", dtype);
        read_field(index, "page_size", format.page_size);
        format.data_format = datatype_to_dataformat_converter(dtype);
        if (const nb::object tile = index.attr("tile"); !tile.is_none()) {
            TileDescriptor& shape = format.tile.emplace();
            read_field(tile, "height", shape.height);
            read_field(tile, "width", shape.width);
            read_field(tile, "transpose", shape.transpose);
        }
    }
    read_field(given, "address_offset", cb.address_offset);
    OptionalTensor tensor;
    read_field(given, "tensor", tensor);
    if (tensor) {
        cb.buffer = kept.emplace_back(*tensor).buffer();
    }
    return cb;
}

ProgramDescriptor program_from(nb::handle given, std::vector<Tensor>& under_cbs) {
    ProgramDescriptor program;
    if (const nb::object hash = given.attr("custom_program_hash"); !hash.is_none()) {
        program.custom_program_hash = PyLong_AsUnsignedLongLongMask(nb::int_(hash).ptr());
    }
    for (const nb::handle kernel : given.attr("kernels")) {
        program.kernels.push_back(kernel_from(kernel));
    }
    for (const nb::handle cb : given.attr("cbs")) {
        program.cbs.push_back(cb_from(cb, under_cbs));
    }
    for (const nb::handle entry : given.attr("semaphores")) {
        SemaphoreDescriptor& semaphore = program.semaphores.emplace_back();
        std::optional<uint32_t> id;
        read_field(entry, "id", id);
        semaphore.id = id.value_or(SemaphoreDescriptor::kLowestFree);
        read_field(entry, "core_type", semaphore.core_type);
        read_field(entry, "core_ranges", semaphore.core_ranges);
        read_field(entry, "initial_value", semaphore.initial_value);
    }
    return program;
}

template <class Descriptor>
Tensor run_descriptor(std::vector<Tensor> io_tensors, const std::vector<Tensor>& under_cbs, const Descriptor& program) {
    if (!io_tensors.empty()) {
        io_tensors.insert(io_tensors.begin(), under_cbs.begin(), under_cbs.end());
    }
    const Unlocked others_run;
    return ttnn::generic_op(io_tensors, program);
}

Tensor run_one_program(std::vector<Tensor> io_tensors, nb::handle given) {
    std::vector<Tensor> under_cbs;
    const ProgramDescriptor program = program_from(given, under_cbs);
    return run_descriptor(std::move(io_tensors), under_cbs, program);
}

Tensor run_mesh_programs(std::vector<Tensor> io_tensors,
                         const std::vector<std::pair<MeshCoordinateRange, nb::object>>& given) {
    std::vector<Tensor> under_cbs;
    tt::tt_metal::experimental::MeshProgramDescriptor programs;
    for (const auto& [chips, program] : given) {
        programs.mesh_programs.emplace_back(chips, program_from(program, under_cbs));
    }
    return run_descriptor(std::move(io_tensors), under_cbs, programs);
}

void bind_kernel_enums(nb::module_& module) {
    nb::enum_<CoreType>(module, "CoreType", "A kind of core. Ethernet ones are not emulated.")
        .value("WORKER", CoreType::WORKER)
        .value("ETH", CoreType::ETH);
    nb::enum_<DataMovementProcessor>(module, "DataMovementProcessor", "One of a core's two data-movement processors.")
        .value("RISCV_0", DataMovementProcessor::RISCV_0)
        .value("RISCV_1", DataMovementProcessor::RISCV_1);
    nb::enum_<NOC>(module, "NOC", "One of a chip's two networks.")
        .value("RISCV_0_default", RISCV_0_default)
        .value("RISCV_1_default", RISCV_1_default)
        .value("NOC_0", NOC_0)
        .value("NOC_1", NOC_1);
    nb::enum_<NOC_MODE>(module, "NOC_MODE", "Whether a kernel has a NoC to itself.")
        .value("DM_DEDICATED_NOC", DM_DEDICATED_NOC)
        .value("DM_DYNAMIC_NOC", DM_DYNAMIC_NOC);
    nb::enum_<UnpackToDestMode>(module, "UnpackToDestMode", "Whether a card keeps all of a float32 operand's bits.")
        .value("UnpackToDestFp32", UnpackToDestMode::UnpackToDestFp32)
        .value("Default", UnpackToDestMode::Default);
    nb::enum_<KernelDescriptor::SourceType>(module, "KernelSourceType",
                                            "What a kernel descriptor's `kernel_source` is.")
        .value("FILE_PATH", KernelDescriptor::SourceType::FILE_PATH)
        .value("SOURCE_CODE", KernelDescriptor::SourceType::SOURCE_CODE);
}

}  // namespace

void bind_generic(nb::module_& module) {
    bind_kernel_enums(module);
    module.def("_generic_op", &run_one_program);
    module.def("_generic_mesh_op", &run_mesh_programs);

    nb::class_<TensorAccessorArgs>(module, "TensorAccessorArgs",
                                   "Describes a tensor's pages to a kernel's TensorAccessor.")
        .def(
            "__init__",
            [](TensorAccessorArgs* self, const Tensor& tensor) {
                CARD_REQUIRES(tensor.buffer() != nullptr,
                              "TensorAccessorArgs: the tensor must be on a device, but {} is on the host",
                              tensor.logical_shape());
                new (self) TensorAccessorArgs(*tensor.buffer());
            },
            "tensor"_a)
        .def(nb::init<>())
        .def("get_compile_time_args", &TensorAccessorArgs::get_compile_time_args)
        .def("get_common_runtime_args", &TensorAccessorArgs::get_common_runtime_args);

    module.def(
        "split_work_to_cores",
        [](const std::variant<CoreRangeSet, CoreCoord>& grid, uint32_t units, bool row_wise) {
            return std::visit([&](const auto& cores) { return split_work_to_cores(cores, units, row_wise); }, grid);
        },
        "core_grid"_a, "units_to_divide"_a, "row_wise"_a = false,
        "The number of cores used, all of them, two groups of them, and the units for a core of each group.");
    module.def("grid_to_cores", nb::overload_cast<uint32_t, uint32_t, uint32_t, bool>(&grid_to_cores), "num_cores"_a,
               "grid_size_x"_a, "grid_size_y"_a, "row_wise"_a = false,
               "Lists the first cores of a grid, column by column unless `row_wise`.");
    module.def(
        "tile_size", [](DataType dtype) { return tile_size(datatype_to_dataformat_converter(dtype)); }, "dtype"_a,
        "The bytes in a 32x32 tile.");
}

const Family kGenericFamily(bind_generic);

}  // namespace tilework::python
