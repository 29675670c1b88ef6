#include "tilework/device/command_queue.hpp"
#include "tilework/tensor/host_tensor.hpp"

namespace tt::tt_metal {
namespace {

using Mapping = distributed::MeshMapperConfig;

TensorTopology topology_of(const tilework::Spread* spread, const std::vector<tilework::MeshCoordinate>& chips,
                           const tilework::MeshShape& mesh) {
    if (spread == nullptr) {
        const auto shape =
            chips.size() == mesh.mesh_size() ? mesh : tilework::MeshShape(static_cast<uint32_t>(chips.size()));
        return {shape, TensorTopology::Placements(shape.dims()), chips};
    }
    TensorTopology::Placements placements;
    for (const std::optional<uint32_t>& dim : spread->dims) {
        placements.push_back(dim ? Mapping::Placement(Mapping::Shard{static_cast<int>(*dim)}) : Mapping::Replicate());
    }
    return {spread->distribution, placements, chips};
}

}  // namespace

struct MeshTensor::Described {
    distributed::MeshBuffer buffer;
    DeviceStorage chips;
    TensorTopology topology;
};

MeshTensor MeshTensor::allocate_on_device(distributed::MeshDevice& device, TensorSpec spec) {
    const Tensor tensor = tilework::allocate_tensor(std::move(spec), &device);
    return {tensor.tensor_spec(), tensor.storage()};
}

uint32_t MeshTensor::element_size() const {
    return is_block_float(dtype()) ? 1 : datum_size(datatype_to_dataformat_converter(dtype()));
}

Buffer& MeshTensor::buffer() const {
    CARD_REQUIRES(storage_.buffer != nullptr && storage_.buffer->is_allocated(),
                  "the tensor is not allocated on a device: it is on the host, or was moved from or deallocated");
    return *storage_.buffer;
}

const MeshTensor::Described& MeshTensor::described() const {
    static std::mutex mutex;
    const tilework::MeshShape& mesh = device().shape();
    const std::scoped_lock lock(mutex);
    if (!described_) {
        const auto chips = tilework::coordinates_of(storage_.chips, mesh).coords();
        described_ = std::make_shared<Described>(Described{distributed::MeshBuffer(buffer()),
                                                           {chips, chips.size() == mesh.mesh_size()},
                                                           topology_of(storage_.spread.get(), chips, mesh)});
    }
    return *described_;
}

const distributed::MeshBuffer& MeshTensor::mesh_buffer() const { return described().buffer; }

namespace distributed {

void MeshCommandQueue::enqueue_write_tensor(const HostTensor& from, const MeshTensor& to) const {
    own(__func__, to.buffer());
    const tilework::QueueScope scope(id());
    copy_to_device(Tensor(from), Tensor(to.tensor_spec(), to.storage()));
}

MeshTensor MeshCommandQueue::enqueue_write_tensor(const HostTensor& from, const MemoryConfig& memory_config) const {
    const tilework::QueueScope scope(id());
    const Tensor written = Tensor(from).to_device(device(), memory_config);
    return {written.tensor_spec(), written.storage()};
}

MeshTensor MeshCommandQueue::enqueue_write_tensor(const HostTensor& from) const {
    return enqueue_write_tensor(from, from.memory_config());
}

HostTensor MeshCommandQueue::enqueue_read_tensor(const MeshTensor& from, bool blocking) const {
    own(__func__, from.buffer());
    const tilework::QueueScope scope(id());
    return HostTensor(Tensor(from.tensor_spec(), from.storage()).cpu(blocking));
}

}  // namespace distributed
}  // namespace tt::tt_metal

namespace ttnn {

const MeshTensor& Tensor::mesh_tensor() const {
    CARD_REQUIRES(buffer() != nullptr, "mesh_tensor: expected a tensor on a device, but {} is on the host",
                  logical_shape());
    return state();
}

const DeviceStorage& Tensor::device_storage() const { return mesh_tensor().described().chips; }
const TensorTopology& Tensor::tensor_topology() const { return mesh_tensor().described().topology; }

void Tensor::update_tensor_topology(const TensorTopology& topology) {
    tilework::Spread spread{mesh_tensor().device().shape(), topology.distribution_shape(), {}};
    for (const auto& placement : topology.placements()) {
        const auto* cut = std::get_if<tt::tt_metal::distributed::MeshMapperConfig::Shard>(&placement);
        const int rank = static_cast<int>(logical_shape().rank());
        spread.dims.push_back(cut != nullptr ? std::optional<uint32_t>(cut->dim < 0 ? cut->dim + rank : cut->dim)
                                             : std::nullopt);
    }
    *this = tilework::with_spread(*this, std::make_shared<tilework::Spread>(std::move(spread)));
}

}  // namespace ttnn
