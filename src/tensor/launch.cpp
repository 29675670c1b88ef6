#include "tilework/tensor/launch.hpp"

#include "tilework/device/mesh_state.hpp"

namespace tilework {
namespace {

PageLayout page_layout(const Tensor& tensor) {
    const TensorSpec& spec = tensor.tensor_spec();
    return {spec.logical_shape(),
            spec.padded_shape(),
            datatype_to_dataformat_converter(spec.data_type()),
            spec.layout() == Layout::TILE,
            spec.page_width(),
            tensor.buffer() != nullptr ? tensor.buffer()->placement() : Placement(spec.page_grid())};
}

std::byte* shard_memory(const Tensor& tensor, uint32_t shard) {
    const Storage& storage = tensor.storage();
    return storage.buffer ? storage.buffer->memory(storage.chips.first + shard)
                          : storage.host_shards[shard].view_bytes().data();
}

struct OpPlan : Plan {
    OpPlan(std::span<const Tensor> inputs, const Tensor& output) {
        for (const Tensor& input : inputs) {
            layouts.push_back(page_layout(input));
        }
        layouts.push_back(page_layout(output));
    }

    std::vector<PageLayout> layouts;  // the output's is last
};

template <class Plain>
void append_bytes(std::string& key, const Plain& value) {
    static_assert(std::has_unique_object_representations_v<Plain>);
    key.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

void append_spec(std::string& key, const TensorSpec& spec) {
    const MemoryConfig& memory = spec.memory_config();
    append_bytes(key, spec.logical_shape());
    append_bytes(key, spec.padded_shape());
    append_bytes(key, std::array{static_cast<char>(spec.data_type()), static_cast<char>(spec.layout()),
                                 static_cast<char>(memory.memory_layout()), static_cast<char>(memory.buffer_type())});
    if (const auto& shard = memory.shard_spec(); shard && memory.is_sharded()) {
        append_bytes(key, shard->shape);
        append_bytes(key, shard->orientation);
        append_bytes(key, shard->grid.size());
        for (const CoreRange& range : shard->grid.ranges()) {
            append_bytes(key, range);
        }
    }
}

std::shared_ptr<const Plan> find_plan(std::string_view op, std::span<const Tensor> inputs, const Tensor& output) {
    const auto make = [&]() -> std::shared_ptr<const Plan> { return std::make_shared<OpPlan>(inputs, output); };
    if (output.device() == nullptr) {
        return make();
    }
    thread_local std::string key;
    key.assign(op).push_back('\0');
    for (const Tensor& input : inputs) {
        append_spec(key, input.tensor_spec());
    }
    append_spec(key, output.tensor_spec());
    return output.device()->state().program_cache().find_or_make(op, key, make);
}

class ShardCommand : public Command {
public:
    ShardCommand(std::string_view label, ChipRange chips, std::span<const BufferUse> buffers,
                 FunctionRef<void(uint32_t)> run_shard)
        : Command(label, chips, buffers), run_shard_(run_shard) {}

    void run(uint32_t chip) override { run_shard_(chip - chips().first); }

private:
    FunctionRef<void(uint32_t)> run_shard_;
};

void for_each_shard(std::string_view op, const Tensor& tensor, std::span<const BufferUse> buffers,
                    FunctionRef<void(uint32_t)> run_shard) {
    if (MeshDevice* device = tensor.device()) {
        ShardCommand command(op, tensor.storage().chips, buffers, run_shard);
        device->state().enqueue(command);
    } else {
        for (uint32_t shard = 0; shard < tensor.shard_count(); ++shard) {
            run_shard(shard);
        }
    }
}

}  // namespace

void require_together(std::string_view op, const Tensor& a, const Tensor& b) {
    TT_FATAL(a.storage_type() == b.storage_type(),
             "{}: the tensors must all be on a device or all on the host, but {} is on the {} and {} is not", op,
             a.logical_shape(), a.device() != nullptr ? "device" : "host", b.logical_shape());
    TT_FATAL(a.device() == b.device(),
             "{}: the tensors must be on the same device, but {} is on device {} and {} on device {}", op,
             a.logical_shape(), a.device()->id(), b.logical_shape(), b.device()->id());
    TT_FATAL(a.shard_count() == b.shard_count() && (a.device() == nullptr || a.storage().chips == b.storage().chips),
             "{}: the tensors {} and {} are on different chips of their mesh", op, a.logical_shape(),
             b.logical_shape());
}

void require_allocated(std::string_view op, const Tensor& tensor) {
    if (!tensor.is_allocated()) {
        tensor.device()->state().require_open(op);
        TT_THROW("{}: Tensor is not allocated: this {} of {}, or a view of it, was deallocated", op,
                 tensor.logical_shape(), tensor.dtype());
    }
}

void launch(std::string_view op, std::span<const Tensor> inputs, const Tensor& output, const OpBody& body) {
    std::vector<BufferUse> buffers;
    buffers.reserve(inputs.size() + 1);
    for (const Tensor& input : inputs) {
        require_allocated(op, input);
        require_together(op, input, output);
        buffers.push_back({input.buffer(), false});
    }
    require_allocated(op, output);
    buffers.push_back({output.buffer(), true});
    if (output.physical_volume() == 0) {
        return;
    }

    const std::shared_ptr<const Plan> plan = find_plan(op, inputs, output);
    const std::vector<PageLayout>& layouts = static_cast<const OpPlan&>(*plan).layouts;
    for_each_shard(op, output, buffers, [&](uint32_t shard) {
        std::vector<Pages> pages;
        pages.reserve(inputs.size());
        for (size_t i = 0; i < inputs.size(); ++i) {
            pages.emplace_back(layouts[i], shard_memory(inputs[i], shard));
        }
        body(pages, Pages(layouts.back(), shard_memory(output, shard)));
    });
}

void access_pages(std::string_view op, const Tensor& tensor, Access access,
                  FunctionRef<void(const Pages&, uint32_t)> visit) {
    require_allocated(op, tensor);
    const PageLayout layout = page_layout(tensor);
    const BufferUse use{tensor.buffer(), access == Access::Write};
    for_each_shard(op, tensor, {&use, 1},
                   [&](uint32_t shard) { visit(Pages(layout, shard_memory(tensor, shard)), shard); });
}

}  // namespace tilework
