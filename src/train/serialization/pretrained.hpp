#pragma once

#include <filesystem>

#include "tilework/train/modules/module_base.hpp"

// Loading Hugging Face's weights, from a .safetensors file or a folder of them. A parameter is known by the end of its
// name, and one that Hugging Face lacks, such as LoRA's, stays. Nothing changes unless every other is there and fits.

#pragma GCC visibility push(default)

namespace tilework {

void load_llama_weights(const serialization::NamedParameters& parameters, const std::filesystem::path& path,
                        uint32_t head_dim);
void load_gpt2_weights(const serialization::NamedParameters& parameters, const std::filesystem::path& path);

}  // namespace tilework

namespace ttml::serialization {

struct SafetensorSerialization {
    struct TensorInfo {
        std::string name;
        std::string dtype;
        ttnn::Shape shape;
    };
    /// Returns whether to go on.
    using TensorCallback = std::function<bool(const TensorInfo& info, std::span<const std::byte> bytes)>;

    static void visit_safetensors_file(const std::filesystem::path& path, const TensorCallback& callback);
};

}  // namespace ttml::serialization

#pragma GCC visibility pop
