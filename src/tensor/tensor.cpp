#include "tilework/tensor/tensor.hpp"

#include "tilework/device/mesh_state.hpp"
#include "tilework/tensor/launch.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {

Tensor::Tensor(TensorSpec spec, tilework::Storage storage)
    : state_(std::make_shared<const State>(State{std::move(spec), std::move(storage)})) {}

Tensor::Tensor(HostBuffer buffer, TensorSpec spec) : Tensor(std::move(spec), {nullptr, {}, {std::move(buffer)}}) {
    const size_t given = storage().host_shards.front().view_bytes().size();
    const size_t needed = tensor_spec().compute_packed_buffer_size_bytes();
    TT_FATAL(given == needed, "Tensor: the host buffer has {} B, but {} takes {} B", given, tensor_spec(), needed);
}

Tensor::Tensor(HostBuffer buffer, const Shape& shape, DataType dtype, Layout layout, const std::optional<Tile>& tile)
    : Tensor(std::move(buffer), shape, shape, dtype, layout, tile) {}

Tensor::Tensor(HostBuffer buffer, const Shape& logical_shape, const Shape& padded_shape, DataType dtype, Layout layout,
               const std::optional<Tile>& tile)
    : Tensor(std::move(buffer), TensorSpec(logical_shape, padded_shape, {dtype, PageConfig(layout, tile), {}})) {}

Tensor Tensor::from_values(const void* values, size_t count, tilework::Element element, const TensorSpec& spec,
                           distributed::MeshDevice* device, std::optional<uint8_t> cq_id, Scalar pad_value) {
    const tilework::QueueScope queue(cq_id);
    const Shape& shape = spec.logical_shape();
    TT_FATAL(count == shape.volume(), "from_vector: {} values were given, but {} holds {}", count, shape,
             shape.volume());
    Tensor tensor = tilework::allocate_tensor(spec, device);
    tilework::write_array("from_vector", tilework::HostArray::dense(values, element, shape), tensor, pad_value);
    return tensor;
}

uint32_t Tensor::element_size() const {
    return is_block_float(dtype()) ? 1 : datum_size(datatype_to_dataformat_converter(dtype()));
}

uint32_t Tensor::shard_count() const {
    return buffer() != nullptr ? storage().chips.count : static_cast<uint32_t>(storage().host_shards.size());
}

bool Tensor::is_allocated() const { return state_ != nullptr && (buffer() == nullptr || buffer()->is_allocated()); }

void Tensor::deallocate(bool force) const {
    if (is_allocated() && buffer() != nullptr &&
        (force || (state_.use_count() == 1 && storage().buffer.use_count() == 1))) {
        buffer()->deallocate();
    }
}

Tensor Tensor::reshape(const Shape& logical_shape) const {
    std::optional<Tensor> view = tilework::reshaped_view(*this, logical_shape);
    TT_FATAL(view.has_value(), "view: {} in {} cannot be seen as {} without moving its values; use ttnn.reshape",
             this->logical_shape(), layout(), logical_shape);
    return *std::move(view);
}

Tensor Tensor::reshape(const Shape& logical_shape, const Shape& padded_shape) const {
    TensorSpec spec(logical_shape, padded_shape, tensor_spec().tensor_layout());
    TT_FATAL(spec.padded_shape().volume() == physical_volume() && spec.padded_shape()[-1] == this->padded_shape()[-1],
             "view: the padded {} cannot be seen as {}: the volume and the last dimension must stay",
             this->padded_shape(), spec.padded_shape());
    return {std::move(spec), storage()};
}

Tensor create_device_tensor(const TensorSpec& spec, distributed::MeshDevice* device) {
    TT_FATAL(device != nullptr, "create_device_tensor: the device is null");
    return tilework::allocate_tensor(spec, device);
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

}  // namespace tt::tt_metal::TILEWORK_CURRENT

namespace tilework {
Tensor allocate_on(MeshDevice* device, ChipRange chips, TensorSpec spec) {
    Storage storage{nullptr, chips, {}};
    if (device != nullptr) {
        const BufferType type = spec.memory_config().buffer_type();
        storage.buffer = std::make_shared<Buffer>(
            *device, type, Placement(spec.page_grid(), device->chip_spec(), type, spec.sharding()));
    }
    while (device == nullptr && storage.host_shards.size() < chips.count) {
        storage.host_shards.push_back(HostBuffer::zeroed(spec.compute_packed_buffer_size_bytes()));
    }
    Tensor tensor(std::move(spec), std::move(storage));
    if (device != nullptr) {
        device->state().notify(
            [&](Listener& listener) { listener.buffer_holds_tensor(*tensor.buffer(), page_layout(tensor)); });
    }
    return tensor;
}

Tensor allocate_tensor(TensorSpec spec, MeshDevice* device) {
    return allocate_on(device, {0, device != nullptr ? static_cast<uint32_t>(device->num_devices()) : 1},
                       std::move(spec));
}

Tensor allocate_beside(const Tensor& neighbour, TensorSpec spec) {
    return allocate_on(neighbour.device(), {neighbour.storage().chips.first, neighbour.shard_count()}, std::move(spec));
}

std::optional<Tensor> reshaped_view(const Tensor& tensor, const Shape& shape) {
    const Shape& old = tensor.logical_shape();
    if (shape == old) {
        return tensor;
    }
    const bool rows_stay = tensor.layout() == Layout::ROW_MAJOR || shape.from_end(2) == old.from_end(2) ||
                           (shape.from_end(2) % kTileSide == 0 && old.from_end(2) % kTileSide == 0);
    if (shape.volume() != old.volume() || shape.from_end(1) != old.from_end(1) || !rows_stay ||
        tensor.tensor_spec().has_extra_padding()) {
        return std::nullopt;
    }
    return Tensor(TensorSpec(shape, tensor.tensor_spec().tensor_layout()), tensor.storage());
}

}  // namespace tilework
