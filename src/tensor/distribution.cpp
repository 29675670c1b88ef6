#include "tilework/tensor/distribution.hpp"

#include <numeric>

#include "tilework/base/math.hpp"
#include "tilework/tensor/copy.hpp"

namespace ttnn::distributed {

using namespace tilework;
using tt::tt_metal::distributed::get_device_tensors;

namespace {

/// The chip at each place of a distribution, in row-major order.
std::vector<uint32_t> chips_of(std::string_view op, const MeshShape& distribution, const MeshShape& mesh) {
    CARD_REQUIRES(distribution.mesh_size() != 0 && distribution.mesh_size() <= mesh.mesh_size(),
                  "{}: the mesh shape override {} needs {} chips, but the mesh is a {}", op, distribution,
                  distribution.mesh_size(), mesh);
    std::vector<uint32_t> chips(distribution.mesh_size());
    std::iota(chips.begin(), chips.end(), 0);
    if (distribution.dims() == 2 && mesh.dims() == 2 && distribution[0] <= mesh[0] && distribution[1] <= mesh[1]) {
        for (uint32_t& chip : chips) {
            chip = chip / distribution[1] * mesh[1] + chip % distribution[1];
        }
    }
    return chips;
}

uint32_t dimension_of(std::string_view op, int dim, const Shape& shape) {
    const auto rank = static_cast<int>(shape.rank());
    CARD_REQUIRES(dim >= -rank && dim < rank, "{}: dimension {} is out of range for {}", op, dim, shape);
    return static_cast<uint32_t>(dim < 0 ? dim + rank : dim);
}

MeshShape line_of(size_t chips) { return MeshShape(static_cast<uint32_t>(chips)); }

}  // namespace

struct TensorToMesh::Parts {
    Shape shape;
    std::vector<Index> starts;  // for each chip
    Spread spread;
};

TensorToMesh::TensorToMesh(const MeshShape& mesh, MeshMapperConfig config) : mesh_(mesh), config_(std::move(config)) {
    const MeshShape distribution = config_.mesh_shape_override.value_or(mesh_);
    CARD_REQUIRES(config_.placements.size() == distribution.dims(),
                  "create_mesh_mapper: a {} needs {} placements, one for each axis, but {} were given", distribution,
                  distribution.dims(), config_.placements.size());
    TILEWORK_REQUIRES(chips_of("create_mesh_mapper", distribution, mesh_).back() + 1 == distribution.mesh_size(),
                      "create_mesh_mapper: a tensor on a {} part of a {} is not implemented, since those chips are not "
                      "consecutive; use create_submesh",
                      distribution, mesh_);
}

TensorToMesh::Parts TensorToMesh::cut(std::string_view op, const Shape& whole) const {
    const MeshShape distribution = config_.mesh_shape_override.value_or(mesh_);
    Parts parts{whole, {Index{}}, {mesh_, distribution, {}}};
    std::vector<std::optional<uint32_t>>& dims = parts.spread.dims;
    for (uint32_t axis = 0; axis < distribution.dims(); ++axis) {
        uint32_t count = distribution[axis];
        std::optional<uint32_t> dim;
        if (const auto* shard = std::get_if<MeshMapperConfig::Shard>(&config_.placements[axis])) {
            dim = dimension_of(op, shard->dim, whole);
            CARD_REQUIRES(std::ranges::count(dims, dim) == 0,
                          "{}: dims must be unique, but {} is sharded over both axes", op, *dim);
            const uint32_t size = whole[*dim];
            const uint32_t length = div_up(size, count);
            // As upstream's, a line of chips may be left partly empty.
            CARD_REQUIRES(size % count == 0 || (distribution.dims() == 1 && size % length == 0),
                          "{}: dimension {} of {} does not divide evenly among {} chips", op, *dim, whole, count);
            count = size == 0 ? count : size / length;
            parts.shape[static_cast<int>(*dim)] = length;
        }
        dims.push_back(dim);
        std::vector<Index> starts;
        for (Index start : parts.starts) {
            for (uint32_t place = 0; place < count; ++place) {
                if (dim) {
                    start[*dim] = int64_t{place} * parts.shape[*dim];
                }
                starts.push_back(start);
            }
        }
        parts.starts = std::move(starts);
    }
    if (distribution.dims() == 1) {
        parts.spread.distribution = line_of(parts.starts.size());
    }
    return parts;
}

Tensor TensorToMesh::allocate(std::string_view op, const Parts& parts, const TensorLayout& layout,
                              MeshDevice* device) const {
    const auto count = static_cast<uint32_t>(parts.starts.size());
    CARD_REQUIRES(device == nullptr || device->num_devices() == mesh_.mesh_size(),
                  "{}: the mapper was made for a {}, but the device is a {}", op, mesh_, device->shape());
    if (device != nullptr) {
        parts.spread.require_same_places(op, count, device->shape());
    }
    const Tensor tensor = on_behalf_of(op, [&] { return allocate_on(device, {0, count}, {parts.shape, layout}); });
    Storage storage = tensor.storage();
    storage.spread = std::make_shared<Spread>(parts.spread);
    return {tensor.tensor_spec(), std::move(storage)};
}

bool TensorToMesh::would_give(const Shape& whole, const Tensor& tensor) const {
    const Parts parts = cut("as_tensor", whole);
    const auto& spread = tensor.storage().spread;
    const bool is_replicated = std::ranges::none_of(parts.spread.dims, &std::optional<uint32_t>::has_value);
    return parts.shape == tensor.logical_shape() && parts.starts.size() == tensor.shard_count() &&
           (spread ? *spread == parts.spread : is_replicated || tensor.shard_count() == 1);
}

Tensor TensorToMesh::operator()(const Tensor& tensor) const {
    constexpr std::string_view kOp = "distribute_tensor";
    CARD_REQUIRES(tensor.device() == nullptr && tensor.shard_count() == 1,
                  "{}: needs a host tensor that is not yet distributed, but this {} is on {} chip(s) of {}", kOp,
                  tensor.logical_shape(), tensor.shard_count(), tensor.device() != nullptr ? "a device" : "the host");
    const Parts parts = cut(kOp, tensor.logical_shape());
    Tensor result = allocate(kOp, parts, tensor.tensor_spec().tensor_layout(), nullptr);
    const std::vector<Tensor> views = get_device_tensors(result);
    for (size_t chip = 0; chip < views.size(); ++chip) {
        const Window part{parts.starts[chip]};
        copy_on_host(kOp, {&tensor, 1}, {&part, 1}, views[chip], std::nullopt);
    }
    return result;
}

Tensor TensorToMesh::distribute(std::string_view op, const HostArray& array, const TensorLayout& layout,
                                MeshDevice* device, Scalar pad_value) const {
    const Parts parts = cut(op, array.shape);
    Tensor result = allocate(op, parts, layout, device);
    const std::vector<Tensor> views = get_device_tensors(result);
    for (size_t chip = 0; chip < views.size(); ++chip) {
        write_array(op, array.part(parts.starts[chip], parts.shape), views[chip], pad_value);
    }
    return result;
}

MeshToTensor::MeshToTensor(const MeshShape& mesh, MeshComposerConfig config) : mesh_(mesh), config_(std::move(config)) {
    const MeshShape distribution = config_.mesh_shape_override.value_or(mesh_);
    CARD_REQUIRES(config_.dims.size() == distribution.dims(),
                  "create_mesh_composer: a {} needs {} dims, one for each axis, but {} were given", distribution,
                  distribution.dims(), config_.dims.size());
    chips_of("create_mesh_composer", distribution, mesh_);
}

Tensor MeshToTensor::join(const Tensor& tensor, DataType dtype, Layout layout) const {
    constexpr std::string_view kOp = "mesh_composer";
    require_allocated(kOp, tensor);
    CARD_REQUIRES(tensor.shard_count() <= mesh_.mesh_size(), "{}: it was made for a {}, but the tensor is on {} chips",
                  kOp, mesh_, tensor.shard_count());
    MeshShape distribution = config_.mesh_shape_override.value_or(mesh_);
    if (distribution.dims() == 1) {
        distribution = line_of(std::min<size_t>(distribution.mesh_size(), tensor.shard_count()));
    }
    const std::vector<Tensor> views = get_device_tensors(tensor);
    std::vector<Tensor> parts;
    for (const uint32_t chip : chips_of(kOp, distribution, mesh_)) {
        CARD_REQUIRES(chip < views.size(), "{}: it joins a {}, but the tensor is on only {} chip(s)", kOp, distribution,
                      views.size());
        parts.push_back(views[chip].cpu());
    }

    Shape whole = tensor.logical_shape();
    std::vector<Window> windows(parts.size());
    size_t run = 1;
    for (size_t axis = distribution.dims(); axis-- > 0;) {
        const uint32_t count = distribution[static_cast<int64_t>(axis)];
        if (count == 1) {
            continue;
        }
        const uint32_t dim = dimension_of(kOp, config_.dims[axis], whole);
        for (size_t i = 0; i < windows.size(); ++i) {
            windows[i].start[dim] -= static_cast<int64_t>(i / run % count * whole[dim]);
        }
        CARD_REQUIRES(std::in_range<uint32_t>(uint64_t{whole[dim]} * count), "{}: joining {} of {} overflows", kOp,
                      count, whole);
        whole[static_cast<int>(dim)] *= count;
        run *= count;
    }
    Tensor result = allocate_tensor({whole, {dtype, layout, {}}}, nullptr);
    copy_on_host(kOp, parts, windows, result, std::nullopt);
    return result;
}

Tensor MeshToTensor::compose(const Tensor& tensor) const { return join(tensor, tensor.dtype(), tensor.layout()); }

Tensor MeshToTensor::compose_exactly(const Tensor& tensor) const {
    return join(tensor, is_block_float(tensor.dtype()) ? DataType::FLOAT32 : tensor.dtype(), Layout::ROW_MAJOR);
}

std::unique_ptr<TensorToMesh> create_mesh_mapper(const MeshDevice& mesh_device, const MeshMapperConfig& config) {
    return std::make_unique<TensorToMesh>(mesh_device.shape(), config);
}

std::unique_ptr<TensorToMesh> replicate_tensor_to_mesh_mapper(const MeshDevice& mesh_device) {
    return create_mesh_mapper(mesh_device, {{MeshMapperConfig::Replicate{}}, line_of(mesh_device.num_devices())});
}

std::unique_ptr<TensorToMesh> shard_tensor_to_mesh_mapper(const MeshDevice& mesh_device, int dim,
                                                          std::optional<int> cluster_axis) {
    if (!cluster_axis) {
        return create_mesh_mapper(mesh_device, {{MeshMapperConfig::Shard{dim}}, line_of(mesh_device.num_devices())});
    }
    std::vector<MeshMapperConfig::Placement> placements(mesh_device.shape().dims());
    CARD_REQUIRES(*cluster_axis >= 0 && std::cmp_less(*cluster_axis, placements.size()),
                  "shard_tensor_to_mesh_mapper: cluster_axis is {}, but a {} has no such axis", *cluster_axis,
                  mesh_device.shape());
    placements[*cluster_axis] = MeshMapperConfig::Shard{dim};
    return create_mesh_mapper(mesh_device, {placements});
}

std::unique_ptr<MeshToTensor> create_mesh_composer(const MeshDevice& mesh_device, const MeshComposerConfig& config) {
    return std::make_unique<MeshToTensor>(mesh_device.shape(), config);
}

std::unique_ptr<MeshToTensor> concat_mesh_to_tensor_composer(const MeshDevice& mesh_device, int dim) {
    return create_mesh_composer(mesh_device, {{dim}, line_of(mesh_device.num_devices())});
}

Tensor distribute_tensor(const Tensor& tensor, const TensorToMesh& mapper,
                         std::optional<std::reference_wrapper<MeshDevice>> mesh_device) {
    const Tensor parts = mapper(tensor);
    return mesh_device ? parts.to_device(&mesh_device->get()) : parts;
}

Tensor from_host_shards(const std::vector<Tensor>& tensors, const MeshShape& mesh_shape) {
    CARD_REQUIRES(!tensors.empty() && tensors.size() == mesh_shape.mesh_size(),
                  "from_host_shards: Number of tensor shards must match mesh size, but there are {} for a {}",
                  tensors.size(), mesh_shape);
    Storage storage;
    storage.spread = std::make_shared<Spread>(Spread{mesh_shape, line_of(tensors.size()), {std::nullopt}});
    for (const Tensor& tensor : tensors) {
        CARD_REQUIRES(tensor.device() == nullptr && tensor.shard_count() == 1,
                      "from_host_shards: each must be on the host and not distributed, but this {} is not",
                      tensor.logical_shape());
        CARD_REQUIRES(tensor.tensor_spec() == tensors.front().tensor_spec(),
                      "from_host_shards: All tensor shards must have the same tensor spec, but there are {} and {}",
                      tensors.front().tensor_spec(), tensor.tensor_spec());
        storage.host_shards.push_back(tensor.storage().host_shards.front());
    }
    return {tensors.front().tensor_spec(), std::move(storage)};
}

Tensor combine_device_tensors(const std::vector<Tensor>& tensors) {
    CARD_REQUIRES(!tensors.empty(), "combine_device_tensors: At least one tensor shard must be provided");
    std::vector<ChipRange> runs;
    for (const Tensor& tensor : tensors) {
        CARD_REQUIRES(tensor.buffer() != nullptr && tensor.buffer() == tensors.front().buffer() &&
                          tensor.tensor_spec() == tensors.front().tensor_spec(),
                      "combine_device_tensors: tensor shards must be allocated on the same mesh buffer, with one spec");
        runs.push_back(tensor.storage().chips);
    }
    std::ranges::sort(runs, {}, &ChipRange::first);
    ChipRange chips{runs.front().first, 0};
    for (const ChipRange& run : runs) {
        CARD_REQUIRES(run.first >= chips.first + chips.count,
                      "combine_device_tensors: Found a tensor shard at duplicate coordinate: chip {} is given twice",
                      run.first);
        TILEWORK_REQUIRES(run.first == chips.first + chips.count,
                          "combine_device_tensors: a tensor on chips that are not consecutive is not implemented");
        chips.count += run.count;
    }
    return {tensors.front().tensor_spec(), Storage{tensors.front().storage().buffer, chips, {}}};
}

}  // namespace ttnn::distributed
