#pragma once

#include <filesystem>

#include "tilework/train/datasets/dataloader.hpp"
#include "tilework/train/schedulers/schedulers.hpp"

// One safetensors file that holds a training run. docs/training.md gives the format, and every version stays readable.

#pragma GCC visibility push(default)

namespace ttml::checkpoints {

inline constexpr int kFormatVersion = 1;

/// What to save or restore. Anything but the parameters may be left out.
struct Training {
    serialization::NamedParameters parameters;
    optimizers::OptimizerBase* optimizer = nullptr;
    schedulers::LRSchedulerBase* scheduler = nullptr;
    datasets::BatchOrder* loader = nullptr;
    bool random_state = true;
    /// A model's tensors that are not parameters. A file that has none leaves them as they are.
    serialization::NamedParameters buffers{};
};

/// Any text that the caller wants back.
using Notes = std::map<std::string, std::string>;

/// A failure or a kill leaves the file that was there.
void save(const std::filesystem::path& file, const Training& training, const Notes& notes = {});

/// Writes into the tensors in place. Throws, and changes nothing, if the file is damaged, newer than this library, or
/// of another model.
Notes load(const std::filesystem::path& file, const Training& training);

Notes read_notes(const std::filesystem::path& file);

}  // namespace ttml::checkpoints

#pragma GCC visibility pop
