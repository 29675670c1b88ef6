// Launches Triton kernels on what Python holds. PyTorch is asked through its methods, which are quicker than DLPack.

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

#include <list>

#include "bindings.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/observe/check/session.hpp"
#include "tilework/tensix/program_spec.hpp"
#include "tilework/triton/check/results.hpp"
#include "tilework/triton/gpus.hpp"
#include "tilework/triton/run/tensors.hpp"
#include "tilework/triton/run/unwritten.hpp"

namespace tilework::python {
namespace {

using triton::Extent;
using triton::FloatFormat;
using triton::Pointer;

/// From the name that PyTorch and NumPy share.
triton::Type triton_type_of(nb::handle dtype) {
    static constexpr std::array<std::pair<std::string_view, FloatFormat>, 8> kFloats{{
        {"float16", FloatFormat::F16},
        {"bfloat16", FloatFormat::BF16},
        {"float32", FloatFormat::F32},
        {"float64", FloatFormat::F64},
        {"float8_e4m3fn", FloatFormat::E4M3FN},
        {"float8_e4m3fnuz", FloatFormat::E4M3FNUZ},
        {"float8_e5m2", FloatFormat::E5M2},
        {"float8_e5m2fnuz", FloatFormat::E5M2FNUZ},
    }};
    const std::string spelling = nb::str(dtype).c_str();
    const std::string name = spelling.substr(spelling.rfind('.') + 1);
    for (const auto& [known, format] : kFloats) {
        if (name == known) {
            return triton::Type::floating(format);
        }
    }
    if (name == "bool" || name.starts_with("int") || name.starts_with("uint")) {
        return triton::Type::integer(8 * nb::cast<uint32_t>(dtype.attr("itemsize")));
    }
    return triton::Type::opaque(name);
}

/// It reaches from the array's lowest byte to past its highest. Strides are in units of `stride_bytes`.
template <class Sides>
Pointer pointer_to_array(const void* first, const Sides& shape, const Sides& strides, int64_t stride_bytes,
                         int64_t item_bytes) {
    const auto start = reinterpret_cast<uintptr_t>(first);
    Extent span{start, start + item_bytes};
    std::vector<triton::Axis> axes{{static_cast<uint64_t>(item_bytes), 1}};
    for (size_t i = 0; i < shape.size(); ++i) {
        if (shape[i] == 0) {
            return {first, Extent{start, start}};
        }
        const int64_t stride = strides[i] * stride_bytes;
        (stride < 0 ? span.begin : span.end) += (shape[i] - 1) * stride;
        axes.push_back({static_cast<uint64_t>(shape[i]), static_cast<uint64_t>(std::abs(stride))});
    }
    return {.address = first, .extent = span, .axes = std::move(axes)};
}

/// One launch's arguments. It keeps their memory where it is.
class TritonArguments {
public:
    /// Unless `is_strict`, as on a GPU: a pointer may be to any type, or be an integer or None.
    TritonArguments(const triton::Kernel& kernel, const nb::tuple& given, bool is_strict)
        : kernel_(kernel), is_strict_(is_strict) {
        values_.reserve(given.size());
        for (const nb::handle argument : given) {
            values_.push_back(convert(argument));
        }
    }

    std::span<const triton::TensorArgument> values() const { return values_; }

private:
    struct View : Py_buffer {
        View() : Py_buffer{} {}
        ~View() { PyBuffer_Release(this); }
        View(const View&) = delete;
        View& operator=(const View&) = delete;
    };

    /// Null if there are too many arguments, which the launch will say.
    const triton::Parameter* parameter() const {
        return values_.size() < kernel_.parameters().size() ? &kernel_.parameters()[values_.size()] : nullptr;
    }

    [[noreturn]] void refuse(std::string_view objection) const {
        TT_THROW("{}: the argument {} {}", kernel_.name(), parameter()->name, objection);
    }

    triton::TensorArgument convert(nb::handle given) {
        static const nb::handle data_ptr = PyUnicode_InternFromString("data_ptr");
        if (parameter() == nullptr) {
            return int64_t{0};
        }
        const bool wants_pointer = parameter()->type.is(triton::Type::Kind::Pointer);
        if (PyLong_Check(given.ptr())) {
            const int64_t value = whole_number(given);
            return wants_pointer && !is_strict_ ? triton::TensorArgument(Pointer{std::bit_cast<void*>(value)}) : value;
        }
        if (PyFloat_Check(given.ptr())) {
            return nb::cast<double>(given);
        }
        if (given.is_none() && !is_strict_) {
            return Pointer{};
        }
        if (const nb::object method = nb::getattr(given, data_ptr, nb::handle()); method.is_valid()) {
            return with_element(given, torch_pointer(given, std::bit_cast<void*>(nb::cast<uintptr_t>(method()))));
        }
        if (nb::isinstance<Tensor>(given)) {
            return nb::cast<Tensor>(given);
        }
        // NumPy's scalars are buffers too.
        if (const nb::object numbers = nb::module_::import_("numbers");
            !wants_pointer || PyObject_CheckBuffer(given.ptr()) == 0) {
            if (nb::isinstance(given, numbers.attr("Integral"))) {
                return whole_number(nb::int_(given));
            }
            if (nb::isinstance(given, numbers.attr("Real"))) {
                return nb::cast<double>(nb::float_(given));
            }
        }
        if (PyObject_CheckBuffer(given.ptr()) == 0) {
            refuse(fmt::format("must be a number, an array or a tensor, but is a {}", nb::inst_name(given).c_str()));
        }
        return with_element(given, buffer_pointer(given));
    }

    int64_t whole_number(nb::handle given) const {
        if (int64_t value = 0; nb::try_cast(given, value)) {
            return value;
        }
        if (uint64_t value = 0; parameter()->type.bits() == 64 && !parameter()->type.is(triton::Type::Kind::Float) &&
                                nb::try_cast(given, value)) {
            return static_cast<int64_t>(value);
        }
        refuse(fmt::format("is of type {}, but {} does not fit in that", parameter()->type, nb::str(given).c_str()));
    }

    Pointer with_element(nb::handle given, Pointer pointer) const {
        if (is_strict_ && nb::hasattr(given, "dtype")) {
            pointer.element = triton_type_of(given.attr("dtype"));
        }
        return pointer;
    }

    /// A kernel may reach all of a view's storage, though the sanitizer holds it to the view.
    Pointer torch_pointer(nb::handle given, const void* address) const {
        static const nb::handle is_cpu = PyUnicode_InternFromString("is_cpu");
        static const nb::handle untyped_storage = PyUnicode_InternFromString("untyped_storage");
        static const nb::handle data_ptr = PyUnicode_InternFromString("data_ptr");
        static const nb::handle nbytes = PyUnicode_InternFromString("nbytes");
        const nb::object is_here = nb::getattr(given, is_cpu, nb::handle());
        if (!is_here.is_valid()) {
            // `triton.reinterpret` wraps a tensor.
            const nb::object base = nb::getattr(given, "base", nb::none());
            return nb::hasattr(base, is_cpu) ? torch_pointer(base, address) : Pointer{address};
        }
        const nb::object storage = given.attr(untyped_storage)();
        // Under --gpu a tensor may say that it is on `cuda`. Its storage does not.
        if (!nb::cast<bool>(is_here) && nb::cast<std::string>(storage.attr("device").attr("type")) != "cpu") {
            const nb::object device = given.attr("device");
            refuse(fmt::format("is on the device {}, but kernels run on the CPU", nb::str(nb::handle(device)).c_str()));
        }
        if (kernel_.is_checked()) {
            const auto bytes = nb::cast<int64_t>(given.attr("element_size")());
            Pointer pointer = pointer_to_array(address, nb::cast<Dims>(given.attr("shape")),
                                               nb::cast<Dims>(given.attr("stride")()), bytes, bytes);
            pointer.began_empty = nb::hasattr(storage, "_tilework_began_empty");
            return pointer;
        }
        const auto begin = nb::cast<uintptr_t>(storage.attr(data_ptr)());
        return {address, Extent{begin, begin + nb::cast<size_t>(storage.attr(nbytes)())}};
    }

    Pointer buffer_pointer(nb::handle given) {
        View& view = views_.emplace_back();
        if (PyObject_GetBuffer(given.ptr(), &view, PyBUF_STRIDED_RO) != 0) {
            throw nb::python_error();
        }
        // ctypes gives no strides.
        const size_t rank = view.strides != nullptr ? view.ndim : 0;
        Pointer pointer = pointer_to_array(view.buf, std::span(view.shape, rank), std::span(view.strides, rank), 1,
                                           rank != 0 ? view.itemsize : view.len);
        pointer.is_read_only = view.readonly != 0;
        return pointer;
    }

    const triton::Kernel& kernel_;
    bool is_strict_;
    std::vector<triton::TensorArgument> values_;
    std::list<View> views_;
};

void launch_triton(const triton::Kernel& kernel, int64_t x, int64_t y, int64_t z, const nb::tuple& given,
                   bool is_strict) {
    TT_FATAL(std::min({x, y, z}) >= 0 && std::max({x, y, z}) <= INT32_MAX,
             "{}: the sides of the grid ({}, {}, {}) must be from 0 to {}", kernel.name(), x, y, z, INT32_MAX);
    const TritonArguments arguments(kernel, given, is_strict);
    const Unlocked others_run;
    triton::launch(kernel, {static_cast<uint32_t>(x), static_cast<uint32_t>(y), static_cast<uint32_t>(z)},
                   arguments.values());
}

void bind_gpus(nb::module_& module) {
    using triton::Gpu;
    nb::class_<Gpu>(module, "_Gpu")
        .def_prop_ro("name", [](const Gpu& self) { return std::string(self.name); })
        .def_ro("capability", &Gpu::capability)
        .def_ro("shared_bytes", &Gpu::shared_bytes)
        .def_ro("multiprocessors", &Gpu::multiprocessors)
        .def_ro("threads_per_multiprocessor", &Gpu::threads_per_multiprocessor)
        .def_ro("l2_bytes", &Gpu::l2_bytes)
        .def_ro("memory_bytes", &Gpu::memory_bytes);
    module.def("_gpus", [] {
        std::map<std::string, Gpu> named;
        for (const Gpu& gpu : triton::kGpus) {
            named.emplace(gpu.architecture, gpu);
        }
        return named;
    });
}

std::span<const std::byte> span_of(const nb::bytes& bytes) {
    return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

/// What the checks that are made in Python need.
void bind_triton_checks(nb::module_& module) {
    module.def("_are_kernels_checked", [] { return check::is_checking_asked_for() || are_kernels_checked(); });
    module.def("_mark_unwritten", [](uintptr_t address, size_t bytes, bool holds_wide_floats) {
        triton::mark_unwritten({std::bit_cast<std::byte*>(address), bytes}, holds_wide_floats);
    });
    module.def("_difference_between",
               [](const nb::bytes& first, const nb::bytes& second, const nb::bytes& before, nb::handle dtype) {
                   return triton::checks::difference_between(span_of(first), span_of(second), span_of(before),
                                                             triton_type_of(dtype));
               });
    module.def("_report_unstable_kernel",
               [](std::string kernel, const std::string& file, uint32_t line, std::string message, std::string fix) {
                   check::Session::get().report({.kind = check::Kind::UnstableResult,
                                                 .message = std::move(message),
                                                 .place = check::place_in(file, line),
                                                 .fix = std::move(fix),
                                                 .kernel = std::move(kernel)});
               });
}

void bind_triton(nb::module_& module) {
    using triton::Kernel;
    nb::class_<Kernel>(module, "_TritonKernel")
        .def(
            "__init__",
            [](Kernel* self, const nb::bytes& text, std::string function, bool fast_path, std::string origin,
               bool has_tf32, uint32_t warps) {
                const std::string_view ir(text.c_str(), text.size());
                const Unlocked others_run;
                new (self)
                    Kernel(Kernel::from_text(ir, {std::move(function), fast_path, has_tf32, warps}, std::move(origin)));
            },
            "text"_a, "function"_a, "fast_path"_a, "origin"_a, "has_tf32"_a = false,
            "warps"_a = triton::KernelOptions().warps)
        .def_prop_ro("name", &Kernel::name)
        .def_prop_ro("parameters",
                     [](const Kernel& self) {
                         std::vector<std::pair<std::string, std::string>> described;
                         for (const triton::Parameter& parameter : self.parameters()) {
                             described.emplace_back(parameter.name, fmt::format("{}", parameter.type));
                         }
                         return described;
                     })
        .def_prop_ro("programs_at_once", &Kernel::programs_at_once)
        .def("launch", launch_triton, "x"_a, "y"_a, "z"_a, "arguments"_a, "is_strict"_a);
    module.def("_worker_count", &worker_count);
    bind_gpus(module);
    bind_triton_checks(module);
}

const Family kTritonFamily(bind_triton);

}  // namespace
}  // namespace tilework::python
