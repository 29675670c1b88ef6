#include "tilework/train/checkpoints/stored_tensors.hpp"

#include "tilework/base/workers.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/tensor/access.hpp"
#include "tilework/tensor/copy.hpp"
#include "tilework/train/core/tt_tensor_utils.hpp"

namespace tilework {
namespace {

using tt::tt_metal::distributed::get_device_tensors;

constexpr std::string_view kCheckpoint = "checkpoint";

struct ChipParts {
    Shape whole;
    std::vector<Index> starts;  // for each chip
};

ChipParts chip_parts_of(const Tensor& tensor) {
    const Shape& part = tensor.logical_shape();
    ChipParts cut{part, std::vector<Index>(tensor.shard_count())};
    const auto& spread = tensor.storage().spread;
    if (spread == nullptr || spread->distribution.mesh_size() != tensor.shard_count()) {
        return cut;
    }
    size_t run = 1;
    for (size_t axis = spread->dims.size(); axis-- > 0;) {
        const uint32_t count = spread->distribution[static_cast<int64_t>(axis)];
        if (const std::optional<uint32_t> dim = spread->dims[axis]; dim && *dim < part.rank()) {
            for (size_t chip = 0; chip < cut.starts.size(); ++chip) {
                cut.starts[chip][*dim] += static_cast<int64_t>(chip / run % count * cut.whole[*dim]);
            }
            cut.whole[*dim] *= count;
        }
        run *= count;
    }
    return cut;
}

Shape stacked_shape(const Tensor& tensor) {
    Shape shape{tensor.shard_count()};
    for (const uint32_t dim : tensor.logical_shape()) {
        shape.push_back(dim);
    }
    return shape;
}

StoredArray values_on_one_chip(const Tensor& tensor) {
    const Element element = natural_element(tensor.dtype());
    StoredArray array{element, tensor.logical_shape(),
                      std::vector<std::byte>(tensor.logical_volume() * stored_size_of(element))};
    read_array(kCheckpoint, tensor, array.bytes.data(), element);
    return array;
}

bool is_stack_for(const Tensor& tensor, const Shape& stored) {
    return tensor.shard_count() > 1 && tensor.logical_shape().rank() < kMaxRank && stored == stacked_shape(tensor);
}

/// For an element that fits `own`.
DataType dtype_of(Element element, DataType own) {
    if (!is_floating_point(own)) {
        return own;
    }
    return element == Element::Float32 ? DataType::FLOAT32 : DataType::BFLOAT16;
}

/// Which of the whole's matrices is the part's `matrix`.
uint64_t matrix_in_whole(const Shape& whole, const Shape& part, const Index& start, uint64_t matrix) {
    uint64_t place = 0;
    uint64_t step = 1;
    for (int64_t dim = static_cast<int64_t>(part.rank()) - 3; dim >= 0; --dim) {
        place += (matrix % part[dim] + start[dim]) * step;
        matrix /= part[dim];
        step *= whole[dim];
    }
    return place;
}

/// Fills one chip's pages with the part at `start` of a `whole` that begins `offset` bytes into the array.
void fill_part(const SafetensorsFile& file, const SafetensorsFile::Array& array, uint64_t offset, const Shape& whole,
               const Index& start, DataType dtype, const Pages& pages) {
    const Shape& part = pages.shape();
    const auto first = [&](size_t back) {
        return part.rank() >= back ? static_cast<uint32_t>(start[part.rank() - back]) : 0;
    };
    const uint32_t band_rows = std::min(pages.height(), constants::TILE_HEIGHT);
    const Tensor band = allocate_tensor({Shape{band_rows, whole.from_end(1)}, {dtype, Layout::ROW_MAJOR, {}}}, nullptr);
    const std::span<std::byte> bytes = band.storage().host_shards.front().view_bytes();
    const PageLayout layout = page_layout(band);
    const Pages rows(layout, bytes.data());
    const uint64_t row_bytes = whole.from_end(1) * stored_size_of(array.element);

    const BlockGrid grid(part, band_rows, kBlockLanes / constants::TILE_HEIGHT);
    const Scratch lanes(grid.lanes());
    for (size_t index = 0; index < grid.size(); ++index) {
        const Block block = grid[index];
        if (block.col == 0) {
            const uint64_t row =
                matrix_in_whole(whole, part, start, block.matrix) * whole.from_end(2) + first(2) + block.row;
            file.read(array, offset + row * row_bytes, bytes.first(block.rows * row_bytes));
        }
        rows.read({0, 0, first(1) + block.col, block.rows, block.cols}, lanes.data(), grid.stride());
        pages.write(block, lanes.data(), grid.stride());
    }
}

}  // namespace

StoredArray stored_form(const Tensor& tensor) {
    const ChipParts cut = chip_parts_of(tensor);
    const std::vector<Tensor> views = get_device_tensors(tensor);
    std::vector<StoredArray> parts;
    std::map<Index, size_t> first_chip_at;
    bool replicas_agree = true;
    for (size_t chip = 0; chip < views.size(); ++chip) {
        parts.push_back(values_on_one_chip(views[chip]));
        const size_t first = first_chip_at.emplace(cut.starts[chip], chip).first->second;
        replicas_agree = replicas_agree && (first == chip || parts[first].bytes == parts[chip].bytes);
    }
    if (!replicas_agree) {
        StoredArray stack{parts.front().element, stacked_shape(tensor), {}};
        for (const StoredArray& part : parts) {
            stack.bytes.insert(stack.bytes.end(), part.bytes.begin(), part.bytes.end());
        }
        return stack;
    }
    if (first_chip_at.size() == 1) {
        return std::move(parts.front());
    }

    std::vector<Tensor> sources;
    std::vector<Window> windows;
    for (const auto& [start, chip] : first_chip_at) {
        sources.push_back(views[chip].cpu());
        std::ranges::transform(start, windows.emplace_back().start.begin(), std::negate());
    }
    const DataType dtype = is_block_float(tensor.dtype()) ? DataType::FLOAT32 : tensor.dtype();
    const Tensor whole = allocate_tensor({cut.whole, {dtype, Layout::ROW_MAJOR, {}}}, nullptr);
    copy_on_host(kCheckpoint, sources, windows, whole, std::nullopt);
    return values_on_one_chip(whole);
}

void require_fit(const Tensor& tensor, const SafetensorsFile::Array& array) {
    require_allocated(kCheckpoint, tensor);
    const Shape whole = chip_parts_of(tensor).whole;
    TT_FATAL(is_stack_for(tensor, array.shape) || array.shape == whole, "it is {} there, but {} here", array.shape,
             whole);
    const bool is_float = array.element == Element::Float32 || array.element == Element::Bfloat16;
    TT_FATAL(is_floating_point(tensor.dtype()) ? is_float : array.element == natural_element(tensor.dtype()),
             "it is {} there, but {} here", stored_name_of(array.element), tensor.dtype());
}

void fill_from(const SafetensorsFile& file, const SafetensorsFile::Array& array, const Tensor& tensor) {
    if (array.size == 0) {
        return;
    }
    const ChipParts cut = chip_parts_of(tensor);
    const DataType dtype = dtype_of(array.element, tensor.dtype());
    access_pages(kCheckpoint, tensor, Access::Write, [&](const Pages& pages, uint32_t chip) {
        if (is_stack_for(tensor, array.shape)) {
            fill_part(file, array, array.size / tensor.shard_count() * chip, pages.shape(), {}, dtype, pages);
        } else {
            fill_part(file, array, 0, cut.whole, cut.starts[chip], dtype, pages);
        }
    });
}

Tensor restored_like(const Tensor& like, const SafetensorsFile& file, const SafetensorsFile::Array& array) {
    const DataType dtype = is_block_float(like.dtype()) ? like.dtype() : dtype_of(array.element, like.dtype());
    const Tensor tensor =
        spread_as(like, allocate_beside(like, {like.logical_shape(), {dtype, like.layout(), like.memory_config()}}));
    fill_from(file, array, tensor);
    return tensor;
}

}  // namespace tilework
