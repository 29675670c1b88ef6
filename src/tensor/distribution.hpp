#pragma once

#include <variant>

#include "tilework/tensor/tensor.hpp"

// Cutting a tensor into a part for each chip of a mesh, and joining the parts again.

#pragma GCC visibility push(default)

namespace tt::tt_metal::distributed {

struct MeshComposerConfig {
    /// The dimension to join along, for each axis of the mesh or of the override.
    std::vector<int> dims{};
    std::optional<MeshShape> mesh_shape_override{};
};

}  // namespace tt::tt_metal::distributed

namespace ttnn::distributed {

using tt::tt_metal::distributed::MeshComposerConfig;
using tt::tt_metal::distributed::MeshCoordinate;
using tt::tt_metal::distributed::MeshCoordinateRange;
using tt::tt_metal::distributed::MeshDevice;
using tt::tt_metal::distributed::MeshMapperConfig;
using tt::tt_metal::distributed::MeshShape;

/// It keeps only the mesh's shape, so it may outlive the mesh.
class TensorToMesh {
public:
    TensorToMesh(const MeshShape& mesh, MeshMapperConfig config);
    static TensorToMesh create(const MeshDevice& mesh, const MeshMapperConfig& config) {
        return {mesh.shape(), config};
    }

    const MeshMapperConfig& config() const { return config_; }

    /// From one host tensor to a host tensor with a part for each chip.
    Tensor operator()(const Tensor& tensor) const;

    /// The parts of an array, each converted on its own. They go to `device`, or with none stay on the host.
    Tensor distribute(std::string_view op, const tilework::HostArray& array, const tt::tt_metal::TensorLayout& layout,
                      MeshDevice* device, tt::tt_metal::Scalar pad_value = 0) const;

    /// Whether it would cut a `whole` into parts of this tensor's shape, for the same chips.
    bool would_give(const tilework::Shape& whole, const Tensor& tensor) const;

private:
    struct Parts;
    Parts cut(std::string_view op, const tilework::Shape& whole) const;
    Tensor allocate(std::string_view op, const Parts& parts, const tt::tt_metal::TensorLayout& layout,
                    MeshDevice* device) const;

    MeshShape mesh_;
    MeshMapperConfig config_;
};

class MeshToTensor {
public:
    MeshToTensor(const MeshShape& mesh, MeshComposerConfig config);
    static MeshToTensor create(const MeshDevice& mesh, const MeshComposerConfig& config) {
        return {mesh.shape(), config};
    }

    /// One host tensor, of the parts' dtype and layout.
    Tensor compose(const Tensor& tensor) const;

    /// One row-major host tensor, in which block floats are float32 so that joining rounds nothing.
    Tensor compose_exactly(const Tensor& tensor) const;

    template <class T>
    std::pair<std::vector<T>, tilework::Shape> compose(const Tensor& tensor) const {
        const Tensor whole = compose_exactly(tensor);
        return {whole.to_vector<T>(), whole.logical_shape()};
    }

private:
    Tensor join(const Tensor& tensor, tt::tt_metal::DataType dtype, tt::tt_metal::Layout layout) const;

    MeshShape mesh_;
    MeshComposerConfig config_;
};

std::unique_ptr<TensorToMesh> create_mesh_mapper(const MeshDevice& mesh_device, const MeshMapperConfig& config);
std::unique_ptr<TensorToMesh> replicate_tensor_to_mesh_mapper(const MeshDevice& mesh_device);
/// Over all the chips in row-major order; or over one axis of the mesh, with replicas along the other.
std::unique_ptr<TensorToMesh> shard_tensor_to_mesh_mapper(const MeshDevice& mesh_device, int dim,
                                                          std::optional<int> cluster_axis = std::nullopt);

std::unique_ptr<MeshToTensor> create_mesh_composer(const MeshDevice& mesh_device, const MeshComposerConfig& config);
std::unique_ptr<MeshToTensor> concat_mesh_to_tensor_composer(const MeshDevice& mesh_device, int dim);

Tensor distribute_tensor(const Tensor& tensor, const TensorToMesh& mapper,
                         std::optional<std::reference_wrapper<MeshDevice>> mesh_device = std::nullopt);
inline Tensor aggregate_tensor(const Tensor& tensor, const MeshToTensor& composer) { return composer.compose(tensor); }

/// One host tensor of several that are alike, in the row-major order of the chips. It shares their memory.
Tensor from_host_shards(const std::vector<Tensor>& tensors, const MeshShape& mesh_shape);

/// Undoes `get_device_tensors`, for all the views or a run of them.
Tensor combine_device_tensors(const std::vector<Tensor>& tensors);

}  // namespace ttnn::distributed

#pragma GCC visibility pop
