// A file is a 64-bit length, a FlatBuffer of that length, and the shards' physical bytes.

#include "tilework/tensor/serialization.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>

#include "tensorbin_generated.h"
#include "tilework/base/atomic_file.hpp"
#include "tilework/base/dry_run.hpp"
#include "tilework/base/math.hpp"

namespace tilework {
namespace {

constexpr uint64_t kFileAlignment = 64;
constexpr uint64_t kLargestHeader = uint64_t{16} << 20;
constexpr uint32_t kNewestSchema = 1;
constexpr int32_t kFarthestCore = 255;
constexpr uint32_t kMostCoreRanges = 1024;

/// Upstream keeps no padded shape. It keeps what each dimension is rounded up to, counting rows from the third last on.
std::vector<uint32_t> alignment_of(const TensorSpec& spec) {
    const Shape& padded = spec.padded_shape();
    if (!spec.has_extra_padding()) {
        const bool is_padded_to_shards = padded.from_end(1) != spec.logical_shape().from_end(1);
        return spec.layout() == Layout::TILE ? std::vector{spec.page_height(), spec.page_width()}
                                             : std::vector{is_padded_to_shards ? spec.page_width() : 1U};
    }
    std::vector<uint32_t> alignment(padded.begin(), padded.end());
    for (size_t n = 3; n <= alignment.size(); ++n) {
        alignment[alignment.size() - n] *= alignment[alignment.size() - n + 1];
    }
    return alignment;
}

Shape padded_by(const Shape& logical, const flatbuffers::Vector<uint32_t>* alignment, bool tiled) {
    Shape padded = logical.to_rank(std::max<size_t>(logical.rank(), tiled ? 2 : 1));
    uint64_t rows = 1;
    for (uint32_t n = 1; alignment != nullptr && n <= std::min<uint32_t>(alignment->size(), padded.rank()); ++n) {
        const uint64_t multiple = std::max(alignment->Get(alignment->size() - n), 1U);
        TT_FATAL(rows % multiple == 0 || multiple % rows == 0, "its alignment of {} rows does not suit its shape, {}",
                 multiple, logical);
        const uint64_t size = round_up(padded.from_end(n), rows % multiple == 0 ? 1 : multiple / rows);
        TT_FATAL(std::in_range<uint32_t>(size), "its padded shape overflows");
        padded[-static_cast<int>(n)] = static_cast<uint32_t>(size);
        TT_FATAL(n == 1 || !__builtin_mul_overflow(rows, std::max<uint64_t>(size, 1), &rows),
                 "its padded shape overflows");
    }
    return padded;
}

flatbuffers::Offset<stored::Cores> store(flatbuffers::FlatBufferBuilder& builder, const CoreRangeSet& cores) {
    const auto core = [&](const CoreCoord& at) {
        return stored::CreateCore(builder, static_cast<int32_t>(at.x), static_cast<int32_t>(at.y));
    };
    std::vector<flatbuffers::Offset<stored::CoreRange>> ranges;
    for (const CoreRange& range : cores.ranges()) {
        const auto start = core(range.start_coord);
        ranges.push_back(stored::CreateCoreRange(builder, start, core(range.end_coord)));
    }
    return stored::CreateCoresDirect(builder, &ranges);
}

flatbuffers::Offset<stored::MemoryConfig> store(flatbuffers::FlatBufferBuilder& builder, const MemoryConfig& memory) {
    flatbuffers::Offset<stored::ShardSpec> shards;
    if (const auto& spec = memory.shard_spec()) {
        shards = stored::CreateShardSpec(builder, store(builder, spec->grid), spec->shape[0], spec->shape[1],
                                         static_cast<uint8_t>(spec->orientation));
    }
    flatbuffers::Offset<stored::NdShardSpec> nd_shards;
    if (const auto& spec = memory.nd_shard_spec()) {
        const std::vector<uint32_t> shape(spec->shard_shape.begin(), spec->shard_shape.end());
        nd_shards = stored::CreateNdShardSpecDirect(builder, &shape, store(builder, spec->grid),
                                                    static_cast<uint8_t>(spec->orientation),
                                                    static_cast<uint8_t>(spec->shard_distribution_strategy));
    }
    return stored::CreateMemoryConfig(builder, static_cast<uint16_t>(memory.memory_layout()),
                                      static_cast<uint16_t>(memory.buffer_type()), shards, nd_shards,
                                      !nd_shards.IsNull());
}

flatbuffers::Offset<stored::TensorSpec> store(flatbuffers::FlatBufferBuilder& builder, const TensorSpec& spec) {
    const bool tiled = spec.layout() == Layout::TILE;
    const auto pages =
        tiled ? stored::CreateTilePages(builder, stored::CreateTile(builder, spec.page_height(), spec.page_width()))
                    .Union()
              : stored::CreateRowPages(builder).Union();
    const auto memory = store(builder, spec.memory_config());
    const std::vector<uint32_t> alignment = alignment_of(spec);
    const std::vector<uint32_t> shape(spec.logical_shape().begin(), spec.logical_shape().end());
    const auto layout = stored::CreateTensorLayoutDirect(builder, static_cast<uint8_t>(spec.data_type()),
                                                         tiled ? stored::Pages_TilePages : stored::Pages_RowPages,
                                                         pages, memory, &alignment);
    return stored::CreateTensorSpecDirect(builder, &shape, layout);
}

/// Each shard's place among the different ones, which are all that a file holds.
std::vector<uint32_t> distinct_places(const std::vector<HostBuffer>& shards, std::vector<HostBuffer>& distinct) {
    std::vector<uint32_t> places;
    for (const HostBuffer& shard : shards) {
        const auto same = std::ranges::find_if(distinct, [&](const HostBuffer& other) {
            return std::ranges::equal(other.view_as<uint8_t>(), shard.view_as<uint8_t>());
        });
        places.push_back(static_cast<uint32_t>(same - distinct.begin()));
        if (same == distinct.end()) {
            distinct.push_back(shard);
        }
    }
    return places;
}

/// What a file says of shards that no mapper made.
Spread unknown_spread(uint32_t shards) { return {MeshShape(1, shards), MeshShape(shards), {std::nullopt}}; }

void store_header(flatbuffers::FlatBufferBuilder& builder, const Tensor& tensor, const std::vector<uint32_t>& places) {
    const auto numbers = [&](const auto& range) {
        const std::vector<uint32_t> values(range.begin(), range.end());
        return stored::CreateNumbersDirect(builder, &values);
    };
    const uint64_t bytes = tensor.tensor_spec().compute_packed_buffer_size_bytes();
    const uint32_t count = tensor.shard_count();
    const Spread spread = tensor.storage().spread ? *tensor.storage().spread : unknown_spread(count);
    const MeshCoordinateRange chips(spread.mesh);
    std::vector<flatbuffers::Offset<stored::Shard>> shards;
    std::vector<flatbuffers::Offset<stored::Numbers>> coordinates;
    for (uint32_t i = 0; i < count; ++i) {
        coordinates.push_back(numbers(chips.begin()[i].coords()));
        const auto range = builder.CreateStruct(stored::FileRange(places[i] * round_up(bytes, kFileAlignment), bytes));
        shards.push_back(stored::CreateShard(builder, stored::ShardData_FileRange, range.Union(), coordinates.back()));
    }
    std::vector<flatbuffers::Offset<stored::Placement>> placements;
    placements.reserve(spread.dims.size());
    for (const std::optional<uint32_t>& dim : spread.dims) {
        placements.push_back(stored::CreatePlacement(builder, dim ? 1 : 0, dim ? static_cast<int32_t>(*dim) : -1));
    }
    const auto topology =
        stored::CreateTopologyDirect(builder, numbers(spread.distribution), &placements, &coordinates);
    const auto spec = store(builder, tensor.tensor_spec());
    builder.Finish(stored::CreateTensorDirect(builder, spec, numbers(spread.mesh), &shards, topology));
}

template <class T>
const T& required(const T* field, std::string_view name) {
    TT_FATAL(field != nullptr, "its header has no {}", name);
    return *field;
}

CoreRangeSet cores_in(const stored::Cores* cores) {
    const auto core = [](const stored::Core* at) {
        TT_FATAL(at != nullptr && std::min(at->x(), at->y()) >= 0 && std::max(at->x(), at->y()) <= kFarthestCore,
                 "a core of its shards is missing or impossible");
        return CoreCoord(at->x(), at->y());
    };
    const auto& stored_ranges = required(required(cores, "shard grid").ranges(), "shard grid");
    TT_FATAL(stored_ranges.size() <= kMostCoreRanges, "its shard spec is impossible");
    std::vector<CoreRange> ranges;
    for (const stored::CoreRange* range : stored_ranges) {
        ranges.emplace_back(core(range->start()), core(range->end()));
    }
    return {ranges};
}

/// Of an enum with two values.
template <class Enum>
Enum either_of(uint8_t stored) {
    TT_FATAL(stored <= 1, "its shard spec is impossible");
    return static_cast<Enum>(stored);
}

MemoryConfig memory_config_in(const stored::MemoryConfig& memory) {
    TT_FATAL(memory.memory_layout() <= 5 && memory.memory_layout() != 1 && memory.buffer_type() <= 4,
             "its memory layout, {}, or its buffer type, {}, is unknown", memory.memory_layout(), memory.buffer_type());
    const auto layout = static_cast<TensorMemoryLayout>(memory.memory_layout());
    const auto type = static_cast<BufferType>(memory.buffer_type());
    if (memory.was_given_in_nd() || layout == TensorMemoryLayout::ND_SHARDED) {
        const stored::NdShardSpec& spec = required(memory.nd_shard_spec(), "shard spec");
        const auto& dims = required(spec.shape(), "shard shape");
        return {type, tt::tt_metal::NdShardSpec{Shape(std::vector<uint32_t>(dims.begin(), dims.end())),
                                                cores_in(spec.cores()), either_of<ShardOrientation>(spec.orientation()),
                                                either_of<tt::tt_metal::ShardDistributionStrategy>(spec.strategy())}};
    }
    std::optional<ShardSpec> shards;
    if (const stored::ShardSpec* spec = memory.shard_spec()) {
        shards = ShardSpec(cores_in(spec->cores()), {spec->height(), spec->width()},
                           either_of<ShardOrientation>(spec->orientation()));
    }
    return {layout, type, shards};
}

TensorSpec spec_in(const stored::TensorSpec& spec) {
    const stored::TensorLayout& layout = required(spec.layout(), "layout");
    TILEWORK_REQUIRES(layout.data_type() < static_cast<uint8_t>(DataType::INVALID),
                      "its dtype, number {}, is unknown or not implemented", layout.data_type());
    const stored::TilePages* tiles = layout.pages_as_TilePages();
    TT_FATAL(tiles != nullptr || layout.pages_type() == stored::Pages_RowPages, "its pages are neither rows nor tiles");
    PageConfig pages(Layout::ROW_MAJOR);
    if (tiles != nullptr) {
        const stored::Tile& tile = required(tiles->tile(), "tile");
        pages = {Layout::TILE, Tile({tile.height(), tile.width()}, tile.transposed())};
    }
    const auto& dims = required(spec.shape(), "shape");
    const Shape logical(std::vector<uint32_t>(dims.begin(), dims.end()));
    return {logical,
            padded_by(logical, layout.alignment(), tiles != nullptr),
            {static_cast<DataType>(layout.data_type()), pages,
             memory_config_in(required(layout.memory_config(), "memory config"))}};
}

std::optional<MeshShape> mesh_shape_in(const stored::Numbers* stored) {
    const auto* sizes = stored != nullptr ? stored->values() : nullptr;
    if (sizes == nullptr || sizes->size() == 0 || sizes->size() > 2) {
        return std::nullopt;
    }
    return sizes->size() == 1 ? MeshShape(sizes->Get(0)) : MeshShape(sizes->Get(0), sizes->Get(1));
}

/// Null where the file does not say.
std::shared_ptr<const Spread> spread_in(const stored::Tensor& root, const Shape& shape, size_t shards) {
    const std::optional<MeshShape> mesh = mesh_shape_in(root.mesh_shape());
    if (!mesh || mesh->mesh_size() < shards) {
        return nullptr;
    }
    Spread spread = unknown_spread(static_cast<uint32_t>(shards));
    const stored::Topology* topology = root.topology();
    const auto distribution = topology != nullptr ? mesh_shape_in(topology->shape()) : std::nullopt;
    if (distribution && topology->placements() != nullptr) {
        spread.distribution = *distribution;
        spread.dims.clear();
        for (const stored::Placement* placement : *topology->placements()) {
            const int32_t dim = placement->dimension();
            const auto counted = static_cast<uint32_t>(dim < 0 ? dim + static_cast<int64_t>(shape.rank()) : dim);
            spread.dims.push_back(placement->is_sharded() != 0 ? std::optional(counted) : std::nullopt);
        }
    }
    spread.mesh = *mesh;
    return spread == unknown_spread(static_cast<uint32_t>(shards)) ? nullptr : std::make_shared<Spread>(spread);
}

/// Nothing is allocated that the file's own size does not account for.
Tensor read_tensor(const std::string& file_name) {
    std::error_code error;
    const uint64_t file_bytes = std::filesystem::file_size(file_name, error);
    TT_FATAL(!error, "{}", error == std::errc::no_such_file_or_directory ? "The file does not exist" : error.message());
    std::ifstream file(file_name, std::ios::binary);
    TT_FATAL(file, "{}", std::strerror(errno));
    const auto read = [&](uint64_t at, void* to, uint64_t bytes) {
        TT_FATAL(file.seekg(static_cast<std::streamoff>(at))
                     .read(static_cast<char*>(to), static_cast<std::streamsize>(bytes)),
                 "it is truncated, at {} B", file_bytes);
    };
    uint64_t header_bytes = 0;
    read(0, &header_bytes, sizeof(header_bytes));
    TT_FATAL(header_bytes <= std::min(kLargestHeader, file_bytes - sizeof(header_bytes)),
             "it is truncated, or no .tensorbin file: it has {} B, and announces a header of {} B", file_bytes,
             header_bytes);
    std::vector<uint8_t> header(header_bytes);
    read(sizeof(header_bytes), header.data(), header_bytes);
    flatbuffers::Verifier verifier(header.data(), header.size());
    TT_FATAL(header_bytes >= sizeof(uint64_t) && stored::VerifyTensorBuffer(verifier), "its header is corrupt");
    const stored::Tensor& root = *stored::GetTensor(header.data());
    TT_FATAL(root.schema_version() <= kNewestSchema,
             "it has version {} of the format, and this Tilework reads up to {}", root.schema_version(), kNewestSchema);

    TensorSpec spec = spec_in(required(root.spec(), "tensor spec"));
    const uint64_t bytes = spec.compute_packed_buffer_size_bytes();
    const uint64_t data_start = sizeof(header_bytes) + header_bytes;
    const uint64_t data_bytes = file_bytes - data_start;
    std::map<uint64_t, HostBuffer> by_offset;  // replicas share their bytes
    std::multimap<std::vector<uint32_t>, HostBuffer> by_coordinate;
    for (const stored::Shard* shard : required(root.shards(), "shards")) {
        const stored::FileRange& range = required(shard->data_as_FileRange(), "place for a shard");
        TT_FATAL(range.size() == bytes, "a shard has {} B, but {} takes {} B", range.size(), spec, bytes);
        const auto [held, is_new] = by_offset.try_emplace(range.offset());
        TT_FATAL(range.offset() <= data_bytes && bytes <= data_bytes - range.offset() &&
                     bytes <= data_bytes / by_offset.size(),
                 "it is truncated: it has {} B of values, and a shard of {} B starts at {}", data_bytes, bytes,
                 range.offset());
        if (is_new) {
            held->second = HostBuffer::zeroed(bytes);
            read(data_start + range.offset(), held->second.view_bytes().data(), bytes);
        }
        const auto& at =
            required(required(shard->coordinate(), "coordinate for a shard").values(), "coordinate for a shard");
        TT_FATAL(at.size() <= 8, "a shard's coordinate has {} dimensions", at.size());
        by_coordinate.emplace(std::vector<uint32_t>(at.begin(), at.end()), held->second);
    }
    TT_FATAL(!by_coordinate.empty(), "it has no shard");
    Storage storage;
    for (const auto& [coordinate, values] : by_coordinate) {
        storage.host_shards.push_back(values);
    }
    storage.spread = spread_in(root, spec.logical_shape(), storage.host_shards.size());
    return {std::move(spec), std::move(storage)};
}

}  // namespace
}  // namespace tilework

namespace tt::tt_metal {

void dump_tensor_flatbuffer(const std::string& file_name, const Tensor& tensor) {
    using tilework::kFileAlignment;
    if (tilework::skips_saving(file_name)) {
        return;
    }
    const Tensor on_host = tensor.cpu();
    flatbuffers::FlatBufferBuilder builder;
    std::vector<HostBuffer> distinct;
    tilework::store_header(builder, on_host, tilework::distinct_places(on_host.storage().host_shards, distinct));
    const uint64_t header_bytes = round_up(sizeof(uint64_t) + builder.GetSize(), kFileAlignment) - sizeof(uint64_t);

    static constexpr std::array<std::byte, kFileAlignment> kZeros{};
    std::vector<std::span<const std::byte>> parts{
        std::as_bytes(std::span(&header_bytes, 1)),
        std::as_bytes(std::span(builder.GetBufferPointer(), builder.GetSize()))};
    uint64_t written = parts[0].size() + parts[1].size();
    for (const HostBuffer& shard : distinct) {
        parts.push_back(std::span(kZeros).first(round_up(written, kFileAlignment) - written));
        parts.emplace_back(shard.view_bytes());
        written = shard.view_bytes().size();
    }
    tilework::on_behalf_of("dump_tensor", [&] { tilework::replace_file(file_name, parts); });
}

Tensor load_tensor_flatbuffer(const std::string& file_name, distributed::MeshDevice* device) {
    const Tensor tensor = tilework::on_behalf_of("Unable to load the tensor from " + file_name,
                                                 [&] { return tilework::read_tensor(file_name); });
    return device != nullptr ? tensor.to_device(device) : tensor;
}

}  // namespace tt::tt_metal
