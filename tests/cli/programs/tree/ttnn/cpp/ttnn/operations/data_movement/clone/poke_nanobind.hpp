#pragma once

// An op that has no tensor, and that only this header binds. It takes types that Python knows as Tilework's.

#include "ttnn-nanobind/bind_function.hpp"
#include "ttnn-nanobind/export_enum.hpp"
#include "ttnn/device_operation.hpp"

namespace ttnn::operations::poke {

enum class GeluVariant : uint8_t { Tanh = 7, FastLut, Accurate };
enum class UnaryOpType : uint8_t { ELU = 50 };

struct UnaryWithParam {
    UnaryOpType type() const { return op_type; }
    bool has_parameter() const { return !params.empty(); }
    std::span<const float> get_params() const { return params; }

    UnaryOpType op_type;
    std::vector<float> params;
};

struct Poke {
    struct operation_attributes_t {
        uint32_t address;
        uint32_t word;
        MeshDevice* device;
    };
    struct tensor_args_t {};
    using tensor_return_value_t = std::vector<Tensor>;

    static void validate_on_program_cache_miss(const operation_attributes_t& /*poke*/, const tensor_args_t& /*none*/) {}
    static tensor_return_value_t create_output_tensors(const operation_attributes_t& /*poke*/,
                                                       const tensor_args_t& /*none*/) {
        return {};
    }
    static tt::tt_metal::ProgramDescriptor create_descriptor(const operation_attributes_t& poke,
                                                             const tensor_args_t& /*none*/,
                                                             tensor_return_value_t& /*results*/) {
        using tt::tt_metal::KernelDescriptor;
        return {.kernels = {{.kernel_source =
                                 fmt::format("void kernel_main() {{ *(uint32_t*){} = {}; }}", poke.address, poke.word),
                             .source_type = KernelDescriptor::SourceType::SOURCE_CODE,
                             .core_ranges = CoreRangeSet(CoreRange(CoreCoord(0, 0))),
                             .config = tt::tt_metal::ReaderConfigDescriptor()}}};
    }
};

inline void poke(MeshDevice* device, uint32_t address, GeluVariant variant, const UnaryWithParam& activation) {
    const auto word = static_cast<uint32_t>(variant) + static_cast<uint32_t>(activation.type()) +
                      static_cast<uint32_t>(activation.params.at(0));
    device_operation::launch<Poke>({address, word, device}, {});
}

inline void bind_poke(nb::module_& mod) {
    export_enum<GeluVariant>(mod);
    bind_function<"poke">(mod, "Stores the sum of its arguments' numbers.", &poke, nb::arg("device"),
                          nb::arg("address"), nb::arg("variant"), nb::arg("activation"));
}

}  // namespace ttnn::operations::poke
