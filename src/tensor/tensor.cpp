#include "tilework/tensor/tensor.hpp"

#include "tilework/device/mesh_state.hpp"
#include "tilework/tensor/access.hpp"
#include "tilework/tensor/aliasing.hpp"
#include "tilework/tensor/op_storage.hpp"

namespace ttnn {

Tensor::Tensor(TensorSpec spec, tilework::Storage storage)
    : state_(std::make_shared<const MeshTensor>(std::move(spec), std::move(storage))) {}

Tensor::Tensor(HostBuffer buffer, TensorSpec spec) : Tensor(std::move(spec), {nullptr, {}, {std::move(buffer)}}) {
    const size_t given = storage().host_shards.front().size();
    const size_t needed = tensor_spec().compute_packed_buffer_size_bytes();
    CARD_REQUIRES(given == needed, "Tensor: the host buffer has {} B, but {} takes {} B", given, tensor_spec(), needed);
}

Tensor::Tensor(HostBuffer buffer, const Shape& shape, DataType dtype, Layout layout, const std::optional<Tile>& tile)
    : Tensor(std::move(buffer), shape, shape, dtype, layout, tile) {}

Tensor::Tensor(HostBuffer buffer, const Shape& logical_shape, const Shape& padded_shape, DataType dtype, Layout layout,
               const std::optional<Tile>& tile)
    : Tensor(std::move(buffer), TensorSpec(logical_shape, padded_shape, {dtype, PageConfig(layout, tile), {}})) {}

Tensor Tensor::from_values(const void* values, size_t count, tilework::Element element, const TensorSpec& spec,
                           MeshDevice* device, std::optional<uint8_t> cq_id, Scalar pad_value) {
    const tilework::QueueScope queue(cq_id);
    const Shape& shape = spec.logical_shape();
    CARD_REQUIRES(count == shape.volume(), "from_vector: {} values were given, but {} holds {}", count, shape,
                  shape.volume());
    Tensor tensor = tilework::allocate_tensor(spec, device);
    tilework::write_array("from_vector", tilework::HostArray::dense(values, element, shape), tensor, pad_value);
    return tensor;
}

MeshDevice* Tensor::device_of_stand_in() const { return storage().in_op ? storage().in_op->device : nullptr; }

uint32_t Tensor::shard_count() const {
    return device() != nullptr ? storage().chips.count : static_cast<uint32_t>(storage().host_shards.size());
}

bool Tensor::is_allocated() const { return state_ != nullptr && (buffer() == nullptr || buffer()->is_allocated()); }

void Tensor::deallocate(bool force) const {
    if (!is_allocated() || buffer() == nullptr) {
        return;
    }
    if (force) {
        tilework::allocation_under(*this)->deallocate();
    } else if (state_.use_count() == 1 && storage().buffer.use_count() == 1) {
        buffer()->deallocate();
    }
}

Tensor Tensor::reshape(const Shape& logical_shape) const {
    std::optional<Tensor> view = tilework::reshaped_view(*this, logical_shape);
    CARD_REQUIRES(view.has_value(), "view: {} in {} cannot be seen as {} without moving its values; use ttnn.reshape",
                  this->logical_shape(), layout(), logical_shape);
    return *std::move(view);
}

Tensor Tensor::reshape(const Shape& logical_shape, const Shape& padded_shape) const {
    TensorSpec spec(logical_shape, padded_shape, tensor_spec().tensor_layout());
    CARD_REQUIRES(
        spec.padded_shape().volume() == physical_volume() && spec.padded_shape()[-1] == this->padded_shape()[-1],
        "view: the padded {} cannot be seen as {}: the volume and the last dimension must stay", this->padded_shape(),
        spec.padded_shape());
    return {std::move(spec), storage()};
}

Tensor create_device_tensor(const TensorSpec& spec, MeshDevice* device, const std::optional<TensorTopology>& topology) {
    CARD_REQUIRES(device != nullptr, "create_device_tensor: the device is null");
    Tensor tensor = tilework::allocate_tensor(spec, device);
    if (topology) {
        tensor.update_tensor_topology(*topology);
    }
    return tensor;
}

std::vector<Tensor> distributed::get_device_tensors(const Tensor& tensor) {
    const tilework::Storage& whole = tensor.storage();
    std::vector<Tensor> views;
    views.reserve(tensor.shard_count());
    for (uint32_t shard = 0; shard < tensor.shard_count(); ++shard) {
        views.emplace_back(tensor.tensor_spec(),
                           whole.buffer ? tilework::Storage{whole.buffer, {whole.chips.first + shard, 1}, {}}
                                        : tilework::Storage{nullptr, {}, {whole.host_shards[shard]}});
    }
    return views;
}

}  // namespace ttnn

namespace tilework {

void Spread::require_same_places(std::string_view op, uint32_t shards, const MeshShape& device) const {
    CARD_REQUIRES(mesh[-1] == device[-1] || shards <= std::min(mesh[-1], device[-1]),
                  "{}: the tensor's parts are for the chips of a {}, but the device is a {}", op, mesh, device);
}

Tensor allocate_placed(MeshDevice& device, ChipRange chips, TensorSpec spec, Placement placement) {
    CARD_REQUIRES(spec.data_type() != DataType::FP8_E4M3 || device.arch() == ARCH::BLACKHOLE,
                  "FP8_E4M3 is not supported on arch {}", device.arch());
    auto buffer = std::make_shared<Buffer>(device, spec.memory_config().buffer_type(), std::move(placement),
                                           BufferOptions{.shape = &spec.logical_shape()});
    Tensor tensor(std::move(spec), {std::move(buffer), chips});
    device.state().notify(
        [&](Listener& listener) { listener.buffer_holds_tensor(*tensor.buffer(), page_layout(tensor)); });
    return tensor;
}

Tensor allocate_on(MeshDevice* device, ChipRange chips, TensorSpec spec) {
    if (device != nullptr) {
        Placement placement(spec.page_grid(), device->chip_spec(), spec.memory_config().buffer_type(), spec.sharding());
        return allocate_placed(*device, chips, std::move(spec), std::move(placement));
    }
    Storage storage{nullptr, chips};
    while (storage.host_shards.size() < chips.count) {
        storage.host_shards.push_back(HostBuffer::zeroed(spec.compute_packed_buffer_size_bytes()));
    }
    return {std::move(spec), std::move(storage)};
}

Tensor allocate_tensor(TensorSpec spec, MeshDevice* device) {
    return allocate_on(device, {0, device != nullptr ? static_cast<uint32_t>(device->num_devices()) : 1},
                       std::move(spec));
}

Tensor allocate_beside(const Tensor& neighbour, TensorSpec spec) {
    if (const auto& in_op = neighbour.storage().in_op) {
        return in_op->context->allocate(std::move(spec));
    }
    Tensor tensor =
        allocate_on(neighbour.device(), {neighbour.storage().chips.first, neighbour.shard_count()}, std::move(spec));
    if (neighbour.device() != nullptr || !neighbour.storage().spread) {
        return tensor;
    }
    // On the host, nothing else says which mesh the shards are for.
    return with_spread(tensor, neighbour.storage().spread);
}

Tensor with_spread(const Tensor& tensor, std::shared_ptr<const Spread> spread) {
    Storage storage = tensor.storage();
    storage.spread = std::move(spread);
    return {tensor.tensor_spec(), std::move(storage)};
}

std::optional<Tensor> reshaped_view(const Tensor& tensor, const Shape& shape) {
    const Shape& old = tensor.logical_shape();
    if (shape == old) {
        return tensor;
    }
    const uint32_t page_height = tensor.tensor_spec().page_height();
    const bool rows_stay = tensor.layout() == Layout::ROW_MAJOR || shape.from_end(2) == old.from_end(2) ||
                           (shape.from_end(2) % page_height == 0 && old.from_end(2) % page_height == 0);
    if (shape.volume() != old.volume() || shape.from_end(1) != old.from_end(1) || !rows_stay ||
        tensor.tensor_spec().has_extra_padding() || tensor.memory_config().nd_shard_spec()) {
        return std::nullopt;
    }
    return Tensor(TensorSpec(shape, tensor.tensor_spec().tensor_layout()), tensor.storage());
}

}  // namespace tilework
