#pragma once

// tt-train as it was from late 2024 to early 2025: its mappers of arrays, over today's, and the rest re-exported.

// clang-format off: today's headers are read before the old names exist
#include "tilework/api/2024/metalium.hpp"
#include "tilework/api/2024/leave.hpp"
#include "tilework/api/ttml/ttml.hpp"
#include "tilework/api/2024/enter.hpp"
#include "tilework/api/2024/ttnn.hpp"
// clang-format on

namespace tt::tt_metal::distributed {
using current::distributed::MeshDevice;
using current::distributed::MeshShape;
}  // namespace tt::tt_metal::distributed

namespace ttnn {

namespace distributed {
using tt::tt_metal::distributed::MeshDevice;
using tt::tt_metal::distributed::MeshShape;
}  // namespace distributed

namespace ccl {
using current::ccl::Topology;
}

namespace operations::reduction {
/// No other was implemented.
enum class ReduceType : uint8_t { Sum };
}  // namespace operations::reduction

namespace experimental {
inline Tensor all_reduce(const Tensor& input, operations::reduction::ReduceType /*sum*/, uint32_t num_links = 1,
                         const current::OptionalMemoryConfig& config = std::nullopt,
                         ccl::Topology topology = ccl::Topology::Ring) {
    const tilework::Route route{.num_links = num_links, .topology = topology, .form = tilework::Route::Form::Of2024};
    return tilework::launch(tilework::AllReduce{input, route, config});
}
}  // namespace experimental

}  // namespace ttnn

namespace ttml {

// clang-format off
namespace checkpoints { using namespace current::checkpoints; }
namespace datasets { using namespace current::datasets; }
namespace init { using namespace current::init; }
namespace models { using namespace current::models; }
namespace modules { using namespace current::modules; }
namespace ops { using namespace current::ops; }
namespace optimizers { using namespace current::optimizers; }
namespace schedulers { using namespace current::schedulers; }
namespace serialization { using namespace current::serialization; }
namespace tokenizers { using namespace current::tokenizers; }
namespace ttnn_fixed { using namespace current::ttnn_fixed; }
// clang-format on

namespace autograd {

using namespace current::autograd;

// A tensor required a gradient unless it said otherwise.
inline TensorPtr create_tensor(const ttnn::current::Tensor& value = {}, bool requires_grad = true) {
    const TensorPtr tensor =
        value.is_allocated() ? current::autograd::create_tensor(value) : current::autograd::create_tensor();
    tensor->set_requires_grad(requires_grad);
    return tensor;
}

}  // namespace autograd

namespace core {

using namespace current::core;

template <class T = float, ttnn::DataType Dtype = ttnn::DataType::BFLOAT16>
ttnn::Tensor from_vector(const std::vector<T>& values, const ttnn::Shape& shape, tilework::MeshDevice* device,
                         ttnn::Layout layout = ttnn::Layout::TILE) {
    return current::core::from_vector<T, Dtype>(values, shape.logical_shape(), device, layout);
}

#define TILEWORK_ADAPT_FILL(name) \
    inline constexpr tilework::AdaptedOp name{[](auto&&... args) { return current::core::name(args...); }};
TILEWORK_ADAPT_FILL(empty)
TILEWORK_ADAPT_FILL(full)
TILEWORK_ADAPT_FILL(ones)
TILEWORK_ADAPT_FILL(ones_like)
TILEWORK_ADAPT_FILL(zeros)
TILEWORK_ADAPT_FILL(zeros_like)
#undef TILEWORK_ADAPT_FILL

template <class T>
struct ReplicateXTensorToMesh : ttnn::current::distributed::TensorToMesh {
    ReplicateXTensorToMesh(const tilework::MeshShape& mesh)
        : TensorToMesh(mesh, {{Config::Replicate{}}, tilework::MeshShape(mesh.mesh_size())}) {}

private:
    using Config = ttnn::current::distributed::MeshMapperConfig;
};

template <class T>
struct ShardXTensorToMesh : ttnn::current::distributed::TensorToMesh {
    ShardXTensorToMesh(const tilework::MeshShape& mesh, int dim)
        : TensorToMesh(mesh, {{Config::Shard{dim}}, tilework::MeshShape(mesh.mesh_size())}) {}

private:
    using Config = ttnn::current::distributed::MeshMapperConfig;
};

template <class T>
struct ShardTensor2dMesh : ttnn::current::distributed::TensorToMesh {
    ShardTensor2dMesh(const tilework::MeshShape& mesh, const std::pair<std::optional<int>, std::optional<int>>& dims)
        : TensorToMesh(mesh, {{placement(dims.first), placement(dims.second)}}) {}

private:
    using Config = ttnn::current::distributed::MeshMapperConfig;
    static Config::Placement placement(std::optional<int> dim) {
        return dim ? Config::Placement(Config::Shard{*dim}) : Config::Replicate{};
    }
};

template <class T>
struct ConcatMeshToXTensor : ttnn::current::distributed::MeshToTensor {
    ConcatMeshToXTensor(const tilework::MeshShape& mesh, int dim)
        : MeshToTensor(mesh, {{dim}, tilework::MeshShape(mesh.mesh_size())}) {}
};

template <class T>
struct ConcatMesh2dToTensor : ttnn::current::distributed::MeshToTensor {
    /// The dimensions to join along came as a mesh's shape.
    ConcatMesh2dToTensor(const tilework::MeshShape& mesh, const tilework::MeshShape& dims)
        : MeshToTensor(mesh, {{static_cast<int>(dims[0]), static_cast<int>(dims[1])}}) {}
};

template <class T>
struct VectorMeshToXTensor : IdentityComposer {
    VectorMeshToXTensor(const tilework::MeshShape& /*mesh*/) {}
};

template <class T>
using XTensorToMeshVariant = std::variant<ShardXTensorToMesh<T>, ShardTensor2dMesh<T>, ReplicateXTensorToMesh<T>>;
template <class T>
using MeshToXTensorVariant = std::variant<ConcatMeshToXTensor<T>, ConcatMesh2dToTensor<T>, VectorMeshToXTensor<T>>;

template <class T = float, ttnn::DataType Dtype = ttnn::DataType::BFLOAT16>
ttnn::Tensor from_xtensor(const xt::xarray<T>& array, tilework::MeshDevice* device,
                          ttnn::Layout layout = ttnn::Layout::TILE) {
    return current::core::from_xtensor<T, Dtype>(array, device, layout);
}

template <class T = float, ttnn::DataType Dtype = ttnn::DataType::BFLOAT16>
ttnn::Tensor from_xtensor(const xt::xarray<T>& array, tilework::MeshDevice* device,
                          const std::type_identity_t<XTensorToMeshVariant<T>>& mapper,
                          ttnn::Layout layout = ttnn::Layout::TILE) {
    return std::visit(
        [&](const auto& chosen) { return current::core::from_xtensor<T, Dtype>(array, device, layout, &chosen); },
        mapper);
}

template <class T = float>
xt::xarray<T> to_xtensor(const ttnn::current::Tensor& tensor) {
    return current::core::to_xtensor<T>(tensor);
}

/// Composers that join give one array.
template <class T = float>
std::vector<xt::xarray<T>> to_xtensor(const ttnn::current::Tensor& tensor, const MeshToXTensorVariant<T>& composer) {
    return std::visit(
        [&](const auto& chosen) { return std::vector<xt::xarray<T>>{current::core::to_xtensor<T>(tensor, chosen)}; },
        composer);
}

}  // namespace core
}  // namespace ttml
