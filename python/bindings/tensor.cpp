#include "bindings.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/queue/dispatcher.hpp"
#include "tilework/tensor/access.hpp"
#include "tilework/tensor/print.hpp"

namespace tilework::python {
namespace {

const Buffer& buffer_of(const Tensor& tensor) {
    CARD_REQUIRES(tensor.buffer() != nullptr, "Tensor: this {} is on the host, and has no device buffer",
                  tensor.logical_shape());
    require_allocated("Tensor", tensor);
    return *tensor.buffer();
}

std::shared_ptr<MeshDevice> device_of(const Tensor& tensor) {
    return tensor.device() != nullptr ? tensor.device()->shared_from_this() : nullptr;
}

}  // namespace

nb::class_<Tensor> bind_tensor(nb::module_& module) {
    nb::class_<Tensor> tensor(module, "Tensor", "Values on the host or in a device's memory. Views share that memory.",
                              nb::is_weak_referenceable());
    tensor.def_prop_ro("shape", &Tensor::logical_shape, nb::rv_policy::copy, "The logical shape.")
        .def_prop_ro("padded_shape", &Tensor::padded_shape, nb::rv_policy::copy, "The shape as it is stored.")
        .def_prop_ro("spec", &Tensor::tensor_spec, nb::rv_policy::copy)
        .def_prop_ro("dtype", &Tensor::dtype)
        .def_prop_ro("layout", &Tensor::layout)
        .def_prop_ro("tile", [](const Tensor& self) { return self.tensor_spec().tile(); })
        .def("get_tile", [](const Tensor& self) { return self.tensor_spec().tile(); })
        .def("get_dtype", &Tensor::dtype)
        .def("get_layout", &Tensor::layout)
        .def("memory_config", &Tensor::memory_config)
        .def("storage_type", &Tensor::storage_type)
        .def("is_sharded", &Tensor::is_sharded)
        .def("is_allocated", &Tensor::is_allocated)
        .def("logical_volume", &Tensor::logical_volume)
        .def("volume", &Tensor::physical_volume, "How many values are stored, padding included.")
        .def("element_size", &Tensor::element_size)
        .def("device", &device_of, "The device, or None on the host.")
        .def("devices",
             [](const Tensor& self) { return std::vector(self.device() != nullptr ? 1 : 0, device_of(self)); })
        .def(
            "buffer_address", [](const Tensor& self) { return buffer_of(self).address(); }, "The address in each bank.")
        .def("buffer_unique_id", [](const Tensor& self) { return buffer_of(self).serial(); })
        .def("buffer_page_size", [](const Tensor& self) { return buffer_of(self).page_size(); })
        .def("buffer_aligned_page_size", [](const Tensor& self) { return buffer_of(self).aligned_page_size(); })
        .def("buffer_num_pages", [](const Tensor& self) { return buffer_of(self).num_pages(); })
        .def("deallocate", &Tensor::deallocate, "force"_a = false, WithoutGil(),
             "Frees device memory if nothing else refers to it or, with `force`, in any case.")
        .def(
            "cpu",
            [](const Tensor& self, bool blocking, QueueToUse queue) {
                const QueueScope scope(queue);
                return self.cpu(blocking);
            },
            "blocking"_a = true, optional_arg("cq_id"), WithoutGil(), "A copy on the host.")
        .def(
            "to",
            [](const Tensor& self, MeshDevice& device, const OptionalMemoryConfig& memory, QueueToUse queue) {
                const QueueScope scope(queue);
                return ttnn::to_device(self, &device, memory);
            },
            "device"_a, optional_arg("mem_config"), optional_arg("cq_id"), WithoutGil(), "A copy on a device.")
        .def("to", &Tensor::to_layout, "target_layout"_a, WithoutGil(), "A host tensor in another layout.")
        .def(
            "pad",
            [](const Tensor& self, const Dims& shape, const Dims& start, double value) {
                return self.pad(shape_of("pad", shape), shape_of("pad", start), value);
            },
            WithoutGil(), "Widens a row-major host tensor's padded shape.")
        .def(
            "unpad",
            [](const Tensor& self, const Dims& start, const Dims& end) {
                return self.unpad(shape_of("unpad", start), shape_of("unpad", end));
            },
            WithoutGil(), "Cuts a row-major host tensor; the end is exclusive.")
        .def(
            "pad_to_tile", [](const Tensor& self, double value) { return self.pad_to_tile(value); }, WithoutGil(),
            "Pads a row-major host tensor to whole tiles.")
        .def(
            "unpad_from_tile",
            [](const Tensor& self, const Dims& shape) { return self.unpad_from_tile(shape_of("unpad", shape)); },
            WithoutGil(), "Cuts a row-major host tensor to a shape.")
        .def(
            "reshape",
            [](const Tensor& self, const nb::args& args) {
                const auto dims =
                    nb::cast<Dims>(args.size() == 1 && PyIndex_Check(args[0].ptr()) == 0 ? args[0] : nb::handle(args));
                const Unlocked unlocked;
                return ttnn::reshape(self, inferred_shape("reshape", self.logical_shape(), dims));
            },
            "ttnn.reshape, with the dimensions in a sequence or one by one.")
        .def("__repr__", &Tensor::write_to_string, WithoutGil());

    module.def("get_device_tensors", &tt::tt_metal::distributed::get_device_tensors, "tensor"_a,
               "One view for each chip's part.");
    module.def("set_printoptions", &set_print_options, "profile"_a = "short", optional_arg("sci_mode"),
               optional_arg("precision"), "Chooses how tensors print: the profile is short, full or empty.");
    return tensor;
}

}  // namespace tilework::python
