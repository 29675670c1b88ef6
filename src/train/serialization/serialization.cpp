#include "tilework/train/serialization/serialization.hpp"

#include "tilework/ops/core/conversion.hpp"
#include "tilework/train/autograd/auto_context.hpp"
#include "tilework/train/optimizers/fused_optimizer.hpp"

namespace ttml::serialization {
namespace {

std::string under(std::string_view name, std::string_view key) { return fmt::format("{}/{}", name, key); }

void write_entry(FlatBufferFile& file, const std::string& name, const ValueType& value) {
    std::visit([&](const auto& held) { file.put(name, FlatBufferFile::Value(held)); }, value);
}
void write_entry(FlatBufferFile& file, const std::string& name, const ttnn::Tensor& tensor) {
    write_ttnn_tensor(file, name, tensor);
}
void write_entry(FlatBufferFile& file, const std::string& name, const autograd::TensorPtr& tensor) {
    write_autograd_tensor(file, name, tensor);
}
void write_entry(FlatBufferFile& file, const std::string& name, const NamedParameters& tensors) {
    write_named_parameters(file, name, tensors);
}

void read_entry(FlatBufferFile& file, const std::string& name, ValueType& value) {
    const auto take = [&]<class T>(const T& held) {
        if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
            value = held;
        } else {
            TT_THROW("read_state_dict: '{}' is neither a number nor text", name);
        }
    };
    std::visit(take, file.get_value_type(name));
}
void read_entry(FlatBufferFile& file, const std::string& name, ttnn::Tensor& tensor) {
    read_ttnn_tensor(file, name, tensor);
}
void read_entry(FlatBufferFile& file, const std::string& name, autograd::TensorPtr& tensor) {
    read_autograd_tensor(file, name, tensor);
}
void read_entry(FlatBufferFile& file, const std::string& name, NamedParameters& tensors) {
    read_named_parameters(file, name, tensors);
}

void require_same_shape(const FlatBufferFile& file, std::string_view name, const autograd::TensorPtr& tensor) {
    TT_FATAL(tensor != nullptr, "'{}' is null", name);
    const ttnn::Shape stored = file.get_tensor(under(name, "value")).logical_shape();
    TT_FATAL(!tensor->autocast().unsettled().is_allocated() || stored == tensor->get_shape(),
             "the file's '{}' is {}, not {}", name, stored, tensor->get_shape());
}

}  // namespace

void write_ttnn_tensor(FlatBufferFile& file, std::string_view name, const ttnn::Tensor& tensor) {
    const std::vector<uint32_t> dims(tensor.logical_shape().begin(), tensor.logical_shape().end());
    file.put(name, tensor);
    file.put(under(name, "shape"), std::span(reinterpret_cast<const uint8_t*>(dims.data()), 4 * dims.size()));
    file.put(under(name, "data_type"), static_cast<int>(tensor.dtype()));
    file.put(under(name, "layout"), static_cast<int>(tensor.layout()));
    file.put(under(name, "storage_type"), static_cast<int>(tensor.storage_type()));
}

void read_ttnn_tensor(FlatBufferFile& file, std::string_view name, ttnn::Tensor& tensor) {
    const bool was_on_device = file.get_int(under(name, "storage_type")) == static_cast<int>(ttnn::StorageType::DEVICE);
    tensor = was_on_device ? file.get_tensor(name).to_device(&autograd::ctx().get_device()) : file.get_tensor(name);
}

void write_autograd_tensor(FlatBufferFile& file, std::string_view name, const autograd::TensorPtr& tensor,
                           bool save_grads) {
    TT_FATAL(tensor != nullptr, "'{}' is null", name);
    const bool has_grad = save_grads && tensor->is_grad_initialized();
    write_ttnn_tensor(file, under(name, "value"), tensor->autocast().precise());
    file.put(under(name, "requires_grads"), tensor->get_requires_grad());
    file.put(under(name, "has_grads"), has_grad);
    if (has_grad) {
        write_ttnn_tensor(file, under(name, "grad"), tensor->get_grad());
    }
}

void read_autograd_tensor(FlatBufferFile& file, std::string_view name, autograd::TensorPtr& tensor) {
    require_same_shape(file, name, tensor);
    ttnn::Tensor stored;
    read_ttnn_tensor(file, under(name, "value"), stored);
    autograd::AutocastTensor& value = tensor->autocast();
    const bool is_master = stored.dtype() == ttnn::DataType::FLOAT32 && stored.device() != nullptr &&
                           value.unsettled().is_allocated() && value.unsettled().dtype() == ttnn::DataType::BFLOAT16;
    tensor->set_value(is_master ? ttnn::typecast(stored, ttnn::DataType::BFLOAT16) : stored);
    if (is_master) {
        value.overwrite([&](const ttnn::Tensor& master) { ttnn::copy(stored, master); }, value.allocate_master());
    }
    tensor->set_requires_grad(file.get_bool(under(name, "requires_grads")));
    if (file.get_bool(under(name, "has_grads"))) {
        read_ttnn_tensor(file, under(name, "grad"), tensor->get_grad());
    }
}

void write_named_parameters(FlatBufferFile& file, std::string_view name, const NamedParameters& params) {
    for (const auto& [key, tensor] : params) {
        write_autograd_tensor(file, under(name, key), tensor);
    }
}

void read_named_parameters(FlatBufferFile& file, std::string_view name, NamedParameters& params) {
    for (const auto& [key, tensor] : params) {
        require_same_shape(file, under(name, key), tensor);
    }
    for (auto& [key, tensor] : params) {
        read_autograd_tensor(file, under(name, key), tensor);
    }
}

void write_state_dict(FlatBufferFile& file, std::string_view name, const StateDict& state_dict) {
    for (const auto& entry : state_dict) {
        std::visit([&](const auto& held) { write_entry(file, under(name, entry.first), held); }, entry.second);
    }
}

void read_state_dict(FlatBufferFile& file, std::string_view name, StateDict& state_dict) {
    for (auto& entry : state_dict) {
        std::visit([&](auto& held) { read_entry(file, under(name, entry.first), held); }, entry.second);
    }
}

void write_module(FlatBufferFile& file, std::string_view name, const modules::ModuleBase* module) {
    TT_FATAL(module != nullptr && !name.empty(), "write_module: it needs a module and a name");
    write_named_parameters(file, name, module->parameters());
}

void read_module(FlatBufferFile& file, std::string_view name, modules::ModuleBase* module) {
    TT_FATAL(module != nullptr && !name.empty(), "read_module: it needs a module and a name");
    NamedParameters parameters = module->parameters();
    read_named_parameters(file, name, parameters);
}

void write_optimizer(FlatBufferFile& file, std::string_view name, const optimizers::OptimizerBase* optimizer) {
    TT_FATAL(optimizer != nullptr, "write_optimizer: the optimizer is null");
    write_state_dict(file, name, optimizer->get_state_dict());
}

void read_optimizer(FlatBufferFile& file, std::string_view name, optimizers::OptimizerBase* optimizer) {
    TT_FATAL(optimizer != nullptr, "read_optimizer: the optimizer is null");
    StateDict state = optimizer->get_state_dict();
    if (const auto* fused = dynamic_cast<const tilework::FusedOptimizer*>(optimizer)) {
        // A card's file has few of the settings.
        const StateDict settings = fused->get_settings();
        std::erase_if(state, [&](const auto& entry) {
            return (entry.first == "lr" || settings.contains(entry.first)) && !file.contains(under(name, entry.first));
        });
    }
    read_state_dict(file, name, state);
    optimizer->set_state_dict(state);
}

}  // namespace ttml::serialization
