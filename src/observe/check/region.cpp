#include "tilework/observe/check/region.hpp"

#include <cstring>

#include "tilework/base/math.hpp"
#include "tilework/base/random.hpp"

namespace tilework::check {
namespace {

/// The logical values of a tile with `rows` by `cols` of them. A block float's count by whole rows of a face.
void for_each_extent_of_tile(const Extent& page, DataFormat format, uint32_t rows, uint32_t cols,
                             FunctionRef<void(const Extent&)> visit) {
    constexpr uint32_t kFaceRows = constants::TILE_HW / kFaceSide;
    const uint32_t exponents = page.length % constants::TILE_HW != 0 || format == DataFormat::Bfp4_b ? kFaceRows : 0;
    const uint32_t row_bytes = (page.length - exponents) / kFaceRows;
    for (uint32_t row = 0; row < rows; ++row) {
        for (uint32_t half = 0; half * kFaceSide < cols; ++half) {
            const uint32_t values = std::min(cols - half * kFaceSide, kFaceSide);
            visit({page.bank, page.offset + exponents + face_row_index(row, half) * row_bytes,
                   values * row_bytes / kFaceSide, page.page});
        }
    }
}

/// How many logical rows there are from a row of the stack of padded matrices to the end of its matrix.
uint32_t logical_rows_from(const PageLayout& layout, uint64_t row) {
    uint64_t matrix = row / layout.padded.from_end(2);
    for (uint32_t n = 3; n <= layout.padded.rank(); matrix /= layout.padded.from_end(n++)) {
        if (matrix % layout.padded.from_end(n) >= layout.logical.from_end(n)) {
            return 0;
        }
    }
    const uint64_t height = matrix == 0 ? layout.logical.from_end(2) : 0;
    return static_cast<uint32_t>(height - std::min(height, row % layout.padded.from_end(2)));
}

}  // namespace

Region::Region(std::string description, bool is_in_l1, uint64_t start, uint64_t size, uint64_t page_bytes,
               const ChipSpec& chip)
    : name(std::move(description)),
      in_l1(is_in_l1),
      address(start),
      bytes(static_cast<uint32_t>(size)),
      full_banks(in_l1 ? chip.cores() : chip.dram_banks),
      granules(full_banks, size, page_bytes) {}

void Region::track_writes(uint32_t chips, bool is_written) {
    fresh = is_written ? 0 : origin_for({fmt::format("they come from {}, which was made here", name), made_at});
    written.assign(chips, WrittenBytes(granules, fresh));
}

void Region::set_written(const BufferUse& use, uint32_t chip, Origin origin) {
    if (!placement || use.placement->grid().pages() * use.placement->page_stride() >=
                          placement->grid().pages() * placement->page_stride()) {
        written[chip].set_all(origin);
        return;
    }
    for_each_extent(*use.placement, nullptr, [&](const Extent& page) {
        written[chip].set(page.bank, offset_of(use.address) + page.offset, page.length, origin);
    });
}

Note Region::note_on_making() const {
    if (is_firmwares) {
        return {fmt::format("{} is firmware's", name), {}};
    }
    return {fmt::format("{} was made {}", name, made_at != nullptr ? "here" : "before checking began"),
            place_of(made_at)};
}

void for_each_extent(const Placement& placement, const PageLayout* layout, FunctionRef<void(const Extent&)> visit) {
    if (layout != nullptr && layout->small_tile_height != 0) {
        layout = nullptr;  // their padding counts as values
    }
    const PageGrid& grid = placement.grid();
    const auto page_bytes = static_cast<uint32_t>(grid.page_bytes);
    for (uint64_t row = 0; row < grid.rows; ++row) {
        const uint32_t page_rows = layout != nullptr && layout->tiled ? kTileSide : 1;
        const uint32_t rows = layout != nullptr ? std::min(logical_rows_from(*layout, row * page_rows), page_rows) : 1;
        for (uint64_t col = 0; col < grid.cols && rows != 0; ++col) {
            const auto [bank, offset] = placement.slot(row, col);
            const Extent page{bank, static_cast<uint32_t>(offset), page_bytes, row * grid.cols + col};
            if (layout == nullptr) {
                visit(page);
                continue;
            }
            const uint32_t page_cols = layout->tiled ? kTileSide : layout->page_width;
            const uint64_t width = layout->logical.from_end(1);
            const auto cols =
                static_cast<uint32_t>(std::min<uint64_t>(width - std::min(width, col * page_cols), page_cols));
            if (rows == page_rows && cols == page_cols) {
                visit(page);
            } else if (layout->tiled) {
                for_each_extent_of_tile(page, layout->format, rows, cols, visit);
            } else {
                visit({bank, page.offset, page_bytes / page_cols * cols, page.page});
            }
        }
    }
}

void fill_with_garbage(std::span<std::byte> memory, uint64_t seed) {
    for (size_t at = 0; at < memory.size(); at += sizeof(uint64_t)) {
        // As bfloat16, from 2 to 512; as a block float's exponent, at most 1.
        const uint64_t word = (scrambled(seed * kGoldenStep + at) & 0x0307030703070307) | 0x4078407840784078;
        std::memcpy(&memory[at], &word, std::min(sizeof(word), memory.size() - at));
    }
}

}  // namespace tilework::check
