#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tilework/device/buffer.hpp"
#include "tilework/device/mesh_device.hpp"
#include "tilework/queue/dispatcher.hpp"
#include "tilework/tensor/host_array.hpp"
#include "tilework/tensor/host_buffer.hpp"
#include "tilework/tensor/tensor_spec.hpp"
#include "tilework/tensor/tensor_topology.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// How a mapper spread a tensor over a mesh. As upstream's, ops hand it on without following what they do to a
/// dimension.
struct Spread {
    MeshShape mesh;
    MeshShape distribution;
    std::vector<std::optional<uint32_t>> dims;  // the one that is cut along each axis of the distribution

    bool operator==(const Spread&) const = default;
    /// Throws unless each of the first `shards` chips has the same coordinate in the device.
    void require_same_places(std::string_view op, uint32_t shards, const MeshShape& device) const;
};

struct OpStorage;

/// On a device, a buffer and the chips whose part of it belongs to the tensor; on the host, one buffer per chip.
struct Storage {
    std::shared_ptr<Buffer> buffer{};
    ChipRange chips{};
    std::vector<HostBuffer> host_shards{};
    std::shared_ptr<const Spread> spread{};
    std::shared_ptr<OpStorage> in_op{};  // of a stand-in, which has neither
};

}  // namespace tilework

namespace tt::tt_metal {

namespace distributed {
class MeshBuffer;
}

/// Which chips hold a tensor.
class DeviceStorage {
public:
    DeviceStorage(std::vector<distributed::MeshCoordinate> chips, bool is_whole_mesh)
        : chips_(std::move(chips)), is_whole_mesh_(is_whole_mesh) {}
    std::span<const distributed::MeshCoordinate> get_coords() const { return chips_; }
    bool is_uniform_storage() const { return is_whole_mesh_; }

private:
    std::vector<distributed::MeshCoordinate> chips_;
    bool is_whole_mesh_;
};

/// Metalium's owner of a device tensor. It is also what the copies of a `Tensor` share, wherever that is.
class MeshTensor {
public:
    static MeshTensor allocate_on_device(distributed::MeshDevice& device, TensorSpec spec);
    MeshTensor(TensorSpec spec, tilework::Storage storage) : spec_(std::move(spec)), storage_(std::move(storage)) {}
    MeshTensor(MeshTensor&&) = default;
    MeshTensor& operator=(MeshTensor&&) = default;

    const TensorSpec& tensor_spec() const { return spec_; }
    const Shape& logical_shape() const { return spec_.logical_shape(); }
    const Shape& padded_shape() const { return spec_.padded_shape(); }
    DataType dtype() const { return spec_.data_type(); }
    Layout layout() const { return spec_.layout(); }
    const MemoryConfig& memory_config() const { return spec_.memory_config(); }
    const std::optional<ShardSpec>& shard_spec() const { return memory_config().shard_spec(); }
    const std::optional<NdShardSpec>& nd_shard_spec() const { return memory_config().nd_shard_spec(); }
    uint64_t logical_volume() const { return logical_shape().volume(); }
    uint64_t physical_volume() const { return padded_shape().volume(); }
    uint32_t element_size() const;
    Strides strides() const { return spec_.compute_strides(); }
    bool is_sharded() const { return memory_config().is_sharded(); }

    // These throw if it was moved from or deallocated.
    Buffer& buffer() const;
    uint32_t address() const { return buffer().address(); }
    distributed::MeshDevice& device() const { return *buffer().device(); }
    distributed::MeshDevice& mutable_device() const { return device(); }
    const distributed::MeshBuffer& mesh_buffer() const;

    const tilework::Storage& storage() const { return storage_; }

private:
    friend class ttnn::Tensor;
    /// What only users' ops ask for, and keep references to.
    struct Described;
    const Described& described() const;

    TensorSpec spec_;
    tilework::Storage storage_;
    mutable std::shared_ptr<const Described> described_;
};

}  // namespace tt::tt_metal

namespace ttnn {

using tt::tt_metal::Buffer;
using tt::tt_metal::BufferType;
using tt::tt_metal::CoreCoord;
using tt::tt_metal::CoreRange;
using tt::tt_metal::CoreRangeSet;
using tt::tt_metal::DataType;
using tt::tt_metal::DeviceStorage;
using tt::tt_metal::HostBuffer;
using tt::tt_metal::IDevice;
using tt::tt_metal::Layout;
using tt::tt_metal::MemoryConfig;
using tt::tt_metal::MeshTensor;
using tt::tt_metal::NdShardSpec;
using tt::tt_metal::PadValue;
using tt::tt_metal::PageConfig;
using tt::tt_metal::Scalar;
using tt::tt_metal::Shape;
using tt::tt_metal::ShardDistributionStrategy;
using tt::tt_metal::ShardOrientation;
using tt::tt_metal::ShardShapeAlignment;
using tt::tt_metal::ShardSpec;
using tt::tt_metal::StorageType;
using tt::tt_metal::TensorLayout;
using tt::tt_metal::TensorMemoryLayout;
using tt::tt_metal::TensorSpec;
using tt::tt_metal::TensorTopology;
using tt::tt_metal::Tile;
using tt::tt_metal::distributed::MeshDevice;
using tt::tt_metal::distributed::MeshShape;

/// A shared handle: copies and views refer to the same memory, which lives until the last of them goes.
class Tensor {
public:
    /// Holds nothing; any use but assignment and `is_allocated` throws.
    Tensor() = default;
    Tensor(TensorSpec spec, tilework::Storage storage);
    explicit Tensor(MeshTensor&& tensor) : state_(std::make_shared<const MeshTensor>(std::move(tensor))) {}

    /// These take physical bytes: padded, tiled and packed as the spec says.
    Tensor(HostBuffer buffer, TensorSpec spec);
    Tensor(HostBuffer buffer, const Shape& shape, DataType dtype, Layout layout,
           const std::optional<Tile>& tile = std::nullopt);
    Tensor(HostBuffer buffer, const Shape& logical_shape, const Shape& padded_shape, DataType dtype, Layout layout,
           const std::optional<Tile>& tile = std::nullopt);

    /// These take and give logical values in row-major order.
    template <class T>
    static Tensor from_span(std::span<const T> values, const TensorSpec& spec, MeshDevice* device = nullptr,
                            std::optional<uint8_t> cq_id = std::nullopt, Scalar pad_value = 0) {
        return from_values(values.data(), values.size(), tilework::element_of<T>(), spec, device, cq_id, pad_value);
    }
    template <class T>
    static Tensor from_vector(const std::vector<T>& values, const TensorSpec& spec, MeshDevice* device = nullptr,
                              std::optional<uint8_t> cq_id = std::nullopt, Scalar pad_value = 0) {
        return from_span<T>(values, spec, device, cq_id, pad_value);
    }
    template <class T>
    std::vector<T> to_vector(std::optional<uint8_t> cq_id = std::nullopt) const {
        const tilework::QueueScope queue(cq_id);
        std::vector<T> values(logical_volume());
        tilework::read_array("to_vector", *this, values.data(), tilework::element_of<T>());
        return values;
    }

    const TensorSpec& tensor_spec() const { return state().tensor_spec(); }
    const Shape& logical_shape() const { return tensor_spec().logical_shape(); }
    const Shape& padded_shape() const { return tensor_spec().padded_shape(); }
    DataType dtype() const { return tensor_spec().data_type(); }
    Layout layout() const { return tensor_spec().layout(); }
    const MemoryConfig& memory_config() const { return tensor_spec().memory_config(); }
    const std::optional<ShardSpec>& shard_spec() const { return memory_config().shard_spec(); }
    uint64_t logical_volume() const { return logical_shape().volume(); }
    uint64_t physical_volume() const { return padded_shape().volume(); }
    const std::optional<NdShardSpec>& nd_shard_spec() const { return memory_config().nd_shard_spec(); }
    uint32_t element_size() const { return state().element_size(); }
    Shape strides() const { return Shape(state().strides()); }
    bool is_scalar() const { return logical_volume() == 1; }
    bool is_sharded() const { return memory_config().is_sharded() && device() != nullptr; }
    bool has_2d_shards() const { return memory_config().has_2d_shards() && device() != nullptr; }

    // Upstream's earlier spellings.
    const TensorSpec& get_tensor_spec() const { return tensor_spec(); }
    const Shape& get_logical_shape() const { return logical_shape(); }
    const Shape& get_padded_shape() const { return padded_shape(); }
    DataType get_dtype() const { return dtype(); }
    Layout get_layout() const { return layout(); }
    uint64_t get_logical_volume() const { return logical_volume(); }

    const tilework::Storage& storage() const { return state().storage(); }
    StorageType storage_type() const { return device() != nullptr ? StorageType::DEVICE : StorageType::HOST; }
    /// Null on the host.
    Buffer* buffer() const { return storage().buffer.get(); }
    MeshDevice* device() const { return buffer() != nullptr ? buffer()->device() : device_of_stand_in(); }
    /// How many chips' values it holds.
    uint32_t shard_count() const;

    // These throw on the host.
    const MeshTensor& mesh_tensor() const;
    const tt::tt_metal::distributed::MeshBuffer& mesh_buffer() const { return mesh_tensor().mesh_buffer(); }
    const DeviceStorage& device_storage() const;
    const TensorTopology& tensor_topology() const;
    void update_tensor_topology(const TensorTopology& topology);

    bool is_allocated() const;
    /// Frees device memory if nothing else refers to it or, with `force`, in any case: its aliases die with it.
    void deallocate(bool force = false) const;

    Tensor to_device(MeshDevice* device, const std::optional<MemoryConfig>& memory_config = std::nullopt) const;
    Tensor cpu(bool blocking = true) const;

    /// For host tensors. `pad` and `pad_to_tile` keep the logical shape, and `end` is exclusive.
    Tensor to_layout(Layout target) const;
    Tensor pad(const Shape& padded_shape, const Shape& start, Scalar pad_value) const;
    Tensor pad_to_tile(Scalar pad_value) const;
    Tensor unpad(const Shape& start, const Shape& end) const;
    Tensor unpad_from_tile(const Shape& shape) const;

    /// Views. They throw where the values would have to move.
    Tensor reshape(const Shape& logical_shape) const;
    Tensor reshape(const Shape& logical_shape, const Shape& padded_shape) const;

    std::string write_to_string() const;
    void print() const;

private:
    const MeshTensor& state() const {
        CARD_REQUIRES(state_ != nullptr, "Tensor is not allocated: it was default-constructed or moved from");
        return *state_;
    }
    MeshDevice* device_of_stand_in() const;
    static Tensor from_values(const void* values, size_t count, tilework::Element element, const TensorSpec& spec,
                              MeshDevice* device, std::optional<uint8_t> cq_id, Scalar pad_value);

    std::shared_ptr<const MeshTensor> state_;
};

/// Its contents are whatever the memory last held.
Tensor create_device_tensor(const TensorSpec& spec, MeshDevice* device,
                            const std::optional<TensorTopology>& topology = std::nullopt);

/// These keep the destination's address. The two tensors must agree in shape, dtype and layout.
void copy_to_device(const Tensor& host_tensor, const Tensor& device_tensor);
void copy_to_host(const Tensor& device_tensor, const Tensor& host_tensor, bool blocking = true);

namespace distributed {
/// One view per chip.
std::vector<Tensor> get_device_tensors(const Tensor& tensor);
}  // namespace distributed

}  // namespace ttnn

// Where they were before.
namespace tt::tt_metal {
using ttnn::copy_to_device;
using ttnn::copy_to_host;
using ttnn::create_device_tensor;
namespace distributed {
using ttnn::distributed::get_device_tensors;
}
}  // namespace tt::tt_metal

namespace tilework {

/// On every chip of `device` or, if that is null, on the host.
Tensor allocate_tensor(TensorSpec spec, MeshDevice* device);

/// On some of its chips, or on the host with as many shards.
Tensor allocate_on(MeshDevice* device, ChipRange chips, TensorSpec spec);

/// The same on a device, for a caller that has worked out where the pages go.
Tensor allocate_placed(MeshDevice& device, ChipRange chips, TensorSpec spec, Placement placement);

/// Wherever `neighbour` is: on the same chips, or on the host with as many shards.
Tensor allocate_beside(const Tensor& neighbour, TensorSpec spec);

/// The same memory.
Tensor with_spread(const Tensor& tensor, std::shared_ptr<const Spread> spread);

/// The view of a tensor that has another shape of the same volume, where upstream's rule gives one.
std::optional<Tensor> reshaped_view(const Tensor& tensor, const Shape& shape);

}  // namespace tilework

#pragma GCC visibility pop
