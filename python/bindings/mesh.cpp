#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>

#include "bindings.hpp"
#include "tilework/tensor/distribution.hpp"

namespace tilework::python {
namespace {

namespace spreading = ttnn::distributed;
using spreading::MeshComposerConfig;
using spreading::MeshMapperConfig;

MeshMapperConfig::Placement placement_of(std::optional<int> dim) {
    return dim ? MeshMapperConfig::Placement(MeshMapperConfig::Shard{*dim}) : MeshMapperConfig::Replicate{};
}

void bind_mappers(nb::module_& module) {
    using Override = const std::optional<MeshShape>&;
    nb::class_<MeshMapperConfig::Replicate>(module, "PlacementReplicate",
                                            "Every chip along an axis gets the same values.")
        .def(nb::init<>())
        .def("__repr__", [](const MeshMapperConfig::Replicate&) { return "PlacementReplicate()"; });
    nb::class_<MeshMapperConfig::Shard>(module, "PlacementShard", "A dimension is cut among the chips along an axis.")
        .def(nb::init<int>())
        .def_ro("dim", &MeshMapperConfig::Shard::dim)
        .def("__repr__",
             [](const MeshMapperConfig::Shard& self) { return fmt::format("PlacementShard({})", self.dim); });
    nb::class_<MeshMapperConfig>(module, "MeshMapperConfig", "A placement for each axis of a mesh.")
        .def(nb::init<std::vector<MeshMapperConfig::Placement>, Override>(), "placements"_a,
             optional_arg("mesh_shape_override"))
        .def(
            "__init__",
            [](MeshMapperConfig* self, std::optional<int> row_dim, std::optional<int> col_dim, Override shape) {
                new (self) MeshMapperConfig{{placement_of(row_dim), placement_of(col_dim)}, shape};
            },
            optional_arg("row_dim"), optional_arg("col_dim"), optional_arg("mesh_shape_override"))
        .def_ro("placements", &MeshMapperConfig::placements);
    nb::class_<MeshComposerConfig>(module, "MeshComposerConfig",
                                   "The dimension to join along, for each axis of a mesh.")
        .def(nb::init<std::vector<int>, Override>(), "dims"_a, optional_arg("mesh_shape_override"))
        .def(
            "__init__",
            [](MeshComposerConfig* self, int row_dim, int col_dim, Override shape) {
                new (self) MeshComposerConfig{{row_dim, col_dim}, shape};
            },
            "row_dim"_a, "col_dim"_a, optional_arg("mesh_shape_override"));
    nb::class_<spreading::TensorToMesh>(module, "CppTensorToMesh", "Cuts a tensor into a part for each chip.")
        .def(nb::init<const spreading::TensorToMesh&>())
        .def("config", &spreading::TensorToMesh::config);
    const nb::class_<spreading::MeshToTensor> composer_class(module, "CppMeshToTensor",
                                                             "Joins the chips' parts of a tensor.");

    module.def("create_mesh_mapper", &spreading::create_mesh_mapper, "mesh_device"_a, "config"_a,
               "A mapper with a placement for each axis of the mesh.");
    module.def(
        "create_mesh_mapper",
        [](const MeshShape& shape, const MeshMapperConfig& config) { return spreading::TensorToMesh(shape, config); },
        "mesh_shape"_a, "config"_a);
    module.def("replicate_tensor_to_mesh_mapper", &spreading::replicate_tensor_to_mesh_mapper, "mesh_device"_a,
               "A mapper that gives every chip all of a tensor.");
    module.def("shard_tensor_to_mesh_mapper", &spreading::shard_tensor_to_mesh_mapper, "mesh_device"_a, "dim"_a,
               optional_arg("cluster_axis"),
               "A mapper that cuts one dimension among all the chips, or along one axis.");
    module.def("create_mesh_composer", &spreading::create_mesh_composer, "mesh_device"_a, "config"_a,
               "A composer with a dimension for each axis of the mesh.");
    module.def("concat_mesh_to_tensor_composer", &spreading::concat_mesh_to_tensor_composer, "mesh_device"_a, "dim"_a,
               "A composer that joins all the chips' parts along one dimension.");
}

/// What `TensorTopology` is made of: the mesh, the tensor's chips in it, their arrangement, and the dimensions cut.
void bind_topology(nb::module_& module) {
    using Cuts = std::vector<std::optional<uint32_t>>;
    module.def("_topology", [](const Tensor& tensor) {
        const uint32_t count = tensor.shard_count();
        const auto& known = tensor.storage().spread;
        const Spread spread = known ? *known : Spread{MeshShape(1, count), MeshShape(count), {std::nullopt}};
        return std::tuple(tensor.device() != nullptr ? tensor.device()->shape() : spread.mesh,
                          tensor.storage().chips.first, count, spread.distribution, spread.dims);
    });
    module.def("_set_topology",
               [](Tensor& tensor, const MeshShape& mesh, const MeshShape& distribution, const Cuts& dims) {
                   tensor = with_spread(tensor, std::make_shared<Spread>(Spread{mesh, distribution, dims}));
               });
}

void bind_mesh(nb::module_& module) {
    bind_mappers(module);
    bind_topology(module);
    module.def(
        "distribute_tensor",
        [](const Tensor& tensor, const spreading::TensorToMesh& mapper, MeshDevice* device) {
            const Tensor parts = mapper(tensor);
            return device != nullptr ? parts.to_device(device) : parts;
        },
        "tensor"_a, "mapper"_a, optional_arg("mesh_device"), WithoutGil(),
        "Cuts a host tensor into parts, which go to the mesh if one is given.");
    module.def("aggregate_tensor", &spreading::aggregate_tensor, "tensor"_a, "composer"_a, WithoutGil(),
               "Joins a tensor's parts into one on the host.");
    module.def("from_host_shards", &spreading::from_host_shards, "tensors"_a, "mesh_shape"_a,
               "One host tensor with these as its parts, in the row-major order of the chips.");
    module.def("combine_device_tensors", &spreading::combine_device_tensors, nb::kw_only(), "tensors"_a,
               "One tensor of the views that `get_device_tensors` gave.");
}

const Family kMeshFamily(bind_mesh);

}  // namespace
}  // namespace tilework::python
