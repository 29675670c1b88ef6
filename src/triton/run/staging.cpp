#include "tilework/triton/run/staging.hpp"

#include <algorithm>

#include "tilework/tensor/access.hpp"

namespace tilework::triton {
namespace {

uint32_t staged_value_bytes(const Tensor& tensor) { return staged_type(tensor.dtype()).bits() / 8; }

Stage stage_for(const Tensor& tensor) {
    const Shape& shape = tensor.logical_shape();
    const uint64_t bytes = shape.volume() * staged_value_bytes(tensor);
    const uint32_t width = std::max<uint32_t>(shape.from_end(1), 1);
    const uint64_t rows = std::max<uint64_t>(shape.volume() / width, 1);
    const DataType dtype = is_block_float(tensor.dtype()) ? DataType::BFLOAT16 : tensor.dtype();
    return {{shape, shape, datatype_to_dataformat_converter(dtype), false, width, Placement({rows, 1, bytes / rows})},
            bytes};
}

/// In each of its banks, or in the host's memory.
std::pair<uint64_t, uint64_t> addresses_of(const Tensor& tensor) {
    if (const Buffer* buffer = tensor.buffer()) {
        return {buffer->address(), buffer->address() + buffer->aligned_size_per_bank()};
    }
    const std::span<std::byte> bytes = tensor.storage().host_shards.front().view_bytes();
    const auto begin = reinterpret_cast<uintptr_t>(bytes.data());
    return {begin, begin + bytes.size()};
}

bool may_overlap(const Tensor& a, const Tensor& b) {
    const auto is_l1 = [](const Tensor& tensor) { return tensor.buffer() && is_in_l1(tensor.buffer()->buffer_type()); };
    const auto [a_begin, a_end] = addresses_of(a);
    const auto [b_begin, b_end] = addresses_of(b);
    return is_l1(a) == is_l1(b) && a_begin < b_end && b_begin < a_end && a.logical_volume() != 0 &&
           b.logical_volume() != 0;
}

/// The logical values of one page.
struct PagePart {
    uint64_t address;
    uint64_t end;
    uint64_t staged;  // where the first one is in the stage
    uint32_t rows;
    uint64_t row_bytes;
};

/// In the order of their addresses.
std::vector<PagePart> parts_of(const Tensor& tensor) {
    const PageLayout layout = page_layout(tensor);
    const uint64_t base = addresses_of(tensor).first;
    const uint64_t value_bytes = staged_value_bytes(tensor);
    const uint32_t height = layout.logical.from_end(2);
    const uint32_t width = layout.logical.from_end(1);
    const uint32_t page_rows = layout.tiled ? kTileSide : 1;
    const uint32_t page_cols = layout.tiled ? kTileSide : layout.page_width;
    std::vector<PagePart> parts;
    for (uint64_t matrix = 0; matrix * height * width < tensor.logical_volume(); ++matrix) {
        const uint64_t top =
            matrix_at(layout.padded, matrix_position(layout.logical, matrix)) * layout.padded.from_end(2);
        for (uint32_t row = 0; row < height; row += page_rows) {
            for (uint32_t col = 0; col < width; col += page_cols) {
                const uint64_t address = base + layout.placement.offset((top + row) / page_rows, col / page_cols);
                const uint64_t row_bytes = std::min(page_cols, width - col) * value_bytes;
                parts.push_back({address, address + (layout.tiled ? layout.placement.grid().page_bytes : row_bytes),
                                 ((matrix * height + row) * width + col) * value_bytes,
                                 std::min(page_rows, height - row), row_bytes});
            }
        }
    }
    std::ranges::sort(parts, {}, &PagePart::address);
    return parts;
}

/// What two tensors have in common, in terms of their stages.
struct Overlap {
    uint64_t bytes = 0;
    /// From the first's start to the second's. Empty if it is not the same for all of those bytes.
    std::optional<int64_t> distance{};
};

Overlap overlap_of(const Tensor& a, const Tensor& b) {
    if (!may_overlap(a, b)) {
        return {};
    }
    const bool has_tiles = a.layout() == Layout::TILE || b.layout() == Layout::TILE;
    const bool are_tiles_alike = a.layout() == b.layout() && staged_value_bytes(a) == staged_value_bytes(b) &&
                                 (a.dtype() == b.dtype() || !(is_block_float(a.dtype()) || is_block_float(b.dtype())));
    const bool are_as_wide = a.logical_shape().from_end(1) == b.logical_shape().from_end(1);
    const std::vector<PagePart> firsts = parts_of(a);
    const std::vector<PagePart> seconds = parts_of(b);
    Overlap overlap;
    for (auto first = firsts.begin(), second = seconds.begin(); first != firsts.end() && second != seconds.end();
         ++(first->end < second->end ? first : second)) {
        const uint64_t begin = std::max(first->address, second->address);
        const uint64_t end = std::min(first->end, second->end);
        if (begin >= end) {
            continue;
        }
        const uint32_t rows = std::min(first->rows, second->rows);
        const auto distance = static_cast<int64_t>(first->staged - first->address - second->staged + second->address);
        overlap.bytes += has_tiles ? rows * first->row_bytes : end - begin;
        const bool are_alike = !has_tiles || (are_tiles_alike && first->address == second->address &&
                                              first->row_bytes == second->row_bytes && (rows == 1 || are_as_wide));
        if (!are_alike || overlap.distance.value_or(distance) != distance) {
            return {overlap.bytes};
        }
        overlap.distance = distance;
    }
    return overlap;
}

class StagePlanner {
public:
    StagePlanner(std::string_view kernel, std::span<const TensorUse> uses)
        : kernel_(kernel), uses_(uses), starts_(uses.size()), is_placed_(uses.size()) {
        for (const TensorUse& use : uses) {
            staging_.stages.push_back(stage_for(use.tensor));
        }
    }

    Staging run() && {
        for (size_t i = 0; i < uses_.size(); ++i) {
            if (!is_placed_[i]) {
                add_area(gather_from(i));
            }
        }
        return std::move(staging_);
    }

private:
    /// Places all that a chain of overlaps leads to. Two that are only read need not know of each other.
    std::vector<size_t> gather_from(size_t first) {
        std::vector<size_t> group{first};
        is_placed_[first] = true;
        for (size_t next = 0; next < group.size(); ++next) {
            const size_t known = group[next];
            for (size_t other = first + 1; other < uses_.size(); ++other) {
                if (is_placed_[other] || (!uses_[known].is_written && !uses_[other].is_written)) {
                    continue;
                }
                if (const Overlap overlap = overlap_of(uses_[known].tensor, uses_[other].tensor); overlap.bytes != 0) {
                    starts_[other] = starts_[known] + overlap.distance.value_or(0);
                    is_placed_[other] = true;
                    for (const size_t member : group) {
                        require_fit(member, other,
                                    member == known ? overlap : overlap_of(uses_[member].tensor, uses_[other].tensor));
                    }
                    group.push_back(other);
                }
            }
        }
        return group;
    }

    int64_t end_of(size_t i) const { return starts_[i] + static_cast<int64_t>(staging_.stages[i].bytes); }

    /// Their stages must share exactly what their memory does.
    void require_fit(size_t a, size_t b, const Overlap& overlap) const {
        const int64_t shared = std::max<int64_t>(std::min(end_of(a), end_of(b)) - std::max(starts_[a], starts_[b]), 0);
        TT_FATAL(std::cmp_equal(shared, overlap.bytes) && (shared == 0 || overlap.distance == starts_[b] - starts_[a]),
                 "{}: the arguments {} and {} share memory that the kernel may store to, but {} and {} do not have "
                 "those values in the same row-major order; clone one of them",
                 kernel_, uses_[a].name, uses_[b].name, uses_[a].tensor.logical_shape(),
                 uses_[b].tensor.logical_shape());
    }

    void add_area(const std::vector<size_t>& group) {
        const int64_t lowest = starts_[std::ranges::min(group, {}, [&](size_t i) { return starts_[i]; })];
        uint64_t bytes = 0;
        for (const size_t member : group) {
            staging_.stages[member].area = staging_.area_bytes.size();
            staging_.stages[member].offset = starts_[member] - lowest;
            bytes = std::max<uint64_t>(bytes, end_of(member) - lowest);
        }
        staging_.area_bytes.push_back(bytes);
    }

    std::string_view kernel_;
    std::span<const TensorUse> uses_;
    std::vector<int64_t> starts_;  // from that of the first in its group
    std::vector<bool> is_placed_;
    Staging staging_;
};

}  // namespace

Type staged_type(DataType dtype) {
    if (is_floating_point(dtype)) {
        return Type::floating(dtype == DataType::FLOAT32 ? FloatFormat::F32 : FloatFormat::BF16);
    }
    return Type::integer(8 * datum_size(tilework::row_of(dtype).format));
}

bool are_one_tensor(const Tensor& a, const Tensor& b) {
    return addresses_of(a) == addresses_of(b) && a.tensor_spec() == b.tensor_spec();
}

Staging plan_staging(std::string_view kernel, std::span<const TensorUse> uses) {
    return StagePlanner(kernel, uses).run();
}

}  // namespace tilework::triton
