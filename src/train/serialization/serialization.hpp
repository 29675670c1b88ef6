#pragma once

#include "tilework/train/optimizers/optimizer_base.hpp"
#include "tilework/train/serialization/flatbuffer_file.hpp"

// A model and its training state under tt-train's keys. A read fills what is already there, by its names.

#pragma GCC visibility push(default)

namespace ttml::serialization {

void write_ttnn_tensor(FlatBufferFile& file, std::string_view name, const ttnn::Tensor& tensor);
/// A tensor that was on a device goes to the context's.
void read_ttnn_tensor(FlatBufferFile& file, std::string_view name, ttnn::Tensor& tensor);

void write_autograd_tensor(FlatBufferFile& file, std::string_view name, const autograd::TensorPtr& tensor,
                           bool save_grads = false);
void read_autograd_tensor(FlatBufferFile& file, std::string_view name, autograd::TensorPtr& tensor);

void write_named_parameters(FlatBufferFile& file, std::string_view name, const NamedParameters& params);
void read_named_parameters(FlatBufferFile& file, std::string_view name, NamedParameters& params);

void write_state_dict(FlatBufferFile& file, std::string_view name, const StateDict& state_dict);
void read_state_dict(FlatBufferFile& file, std::string_view name, StateDict& state_dict);

void write_module(FlatBufferFile& file, std::string_view name, const modules::ModuleBase* module);
void read_module(FlatBufferFile& file, std::string_view name, modules::ModuleBase* module);

void write_optimizer(FlatBufferFile& file, std::string_view name, const optimizers::OptimizerBase* optimizer);
void read_optimizer(FlatBufferFile& file, std::string_view name, optimizers::OptimizerBase* optimizer);

}  // namespace ttml::serialization

#pragma GCC visibility pop
