#include "tilework/ops/conv/halo.hpp"

#include <map>

#include "tilework/base/math.hpp"

namespace tilework {
namespace {

/// Which of the input's pixels is at a place along an axis. None in the padding.
std::optional<int64_t> source_of(const SweepAxis& axis, int64_t place) {
    const int64_t offset = place - axis.before;
    const bool is_pixel = offset >= 0 && offset % axis.spacing == 0 && offset / axis.spacing < axis.size;
    return is_pixel ? std::optional(offset / axis.spacing) : std::nullopt;
}

/// A core's two processors each have a table of the runs of padding that they fill, and one of the runs of pixels that
/// they send. Every core's table is as long as the longest.
class HaloTables {
public:
    HaloTables(const Sweep& sweep, uint64_t results, uint32_t shard_pixels, Layout layout)
        : sweep_(sweep), shard_pixels_(shard_pixels), is_tiled_(layout == Layout::TILE) {
        for (uint64_t core = 0; core * results < sweep.output_pixels(); ++core) {
            const auto [start, end] = sweep.halo_span(core * results, results);
            add_halo(core, start, end);
        }
    }

    /// In entries.
    std::array<uint64_t, 4> lengths() {
        std::array<uint64_t, 2> longest{};
        for (auto& [core, runs] : sent_) {
            if (is_tiled_) {
                std::ranges::sort(runs);
            }
            std::array<uint64_t, 2> entries{1, 1};
            std::array<uint64_t, 2> last_core{UINT64_MAX, UINT64_MAX};
            for (size_t i = 0; i < runs.size(); ++i) {
                const auto [first, to] = runs[i];
                const size_t sender = (is_tiled_ ? static_cast<size_t>(first / kTileSide) : i) % 2;
                entries[sender] += std::exchange(last_core[sender], to) == to ? 3 : 6;
                longest[sender] = std::max(longest[sender], entries[sender]);
            }
        }
        return {most_gaps_ / 2 * 2 + 2, round_up(most_gaps_, 2U) + 2, std::max<uint64_t>(longest[0], 1),
                std::max<uint64_t>(longest[1], 1)};
    }

private:
    void add_halo(uint64_t core, int64_t start, int64_t end) {
        constexpr int64_t kPadding = -1;
        const SweepAxis& cols = sweep_.cols;
        const int64_t height = sweep_.rows.padded_size();
        uint64_t gaps = 0;
        int64_t expected = kPadding - 1;
        for (int64_t at = start; at < end;) {
            const int64_t line = at / cols.padded_size();
            const int64_t place = at % cols.padded_size();
            const std::optional<int64_t> y = source_of(sweep_.rows, line % height);
            const std::optional<int64_t> x = source_of(cols, place);
            if (!y || !x) {
                gaps += std::exchange(expected, kPadding) != kPadding ? 1 : 0;
                at += y ? 1 : cols.padded_size() - place;
                continue;
            }
            const int64_t pixel = (line / height * sweep_.rows.size + *y) * cols.size + *x;
            const int64_t held = pixel % shard_pixels_;
            // Tiles are sent a row of them at a time.
            const int64_t piece = is_tiled_ ? kTileSide : shard_pixels_;
            if (pixel != expected || held % piece == 0) {
                sent_[pixel / shard_pixels_].emplace_back(held, core);
            }
            const int64_t count = std::min(cols.spacing == 1 ? cols.size - *x : 1, piece - held % piece);
            expected = pixel + count;
            at += count;
        }
        most_gaps_ = std::max(most_gaps_, gaps);
    }

    const Sweep& sweep_;
    int64_t shard_pixels_;
    bool is_tiled_;
    uint64_t most_gaps_ = 0;
    std::map<int64_t, std::vector<std::pair<int64_t, uint64_t>>> sent_;  // by each core: from where, and to which
};

}  // namespace

SweepAxis sweep_axis(const WindowAxis& window, uint32_t places) {
    const int64_t reach = int64_t{places - 1} * window.stride + window.extent() - window.before - window.size;
    return {window.size,     window.kernel, window.stride,
            window.dilation, window.before, std::max<int64_t>(window.after, reach)};
}

std::array<int64_t, 2> Sweep::halo_span(uint64_t first, uint64_t count) const {
    const int64_t width = cols.padded_size();
    const auto corner_of = [&](uint64_t result) {
        const int64_t line = static_cast<int64_t>(result) / cols.places();
        return (line / rows.places() * rows.padded_size() + line % rows.places() * rows.stride) * width +
               static_cast<int64_t>(result) % cols.places() * cols.stride;
    };
    return {corner_of(first),
            corner_of(std::min(first + count, output_pixels()) - 1) + (rows.extent() - 1) * width + cols.extent()};
}

uint64_t Sweep::halo_pixels(uint64_t results) const {
    int64_t most = 0;
    for (uint64_t first = 0; first < output_pixels(); first += results) {
        const auto [start, end] = halo_span(first, results);
        most = std::max(most, end - start);
    }
    return static_cast<uint64_t>(most);
}

uint64_t Sweep::lines_of(uint64_t results) const {
    return div_up(std::min(results, output_pixels()), static_cast<uint64_t>(cols.places()));
}

uint64_t halo_buffer_bytes(uint32_t channels, DataType dtype, Layout layout) {
    const uint64_t row = uint64_t{channels} * halo_value_bytes(dtype);
    return 2 * round_up(row, kL1Alignment) + (layout == Layout::TILE ? 4 * row * kTileSide : 0);
}

namespace {

/// Each core untilizes its shard and copies it into place. The rest of its halo comes from its neighbours.
Work halo_work(const Tensor& shards, const Tensor& halo) {
    const HeightWidth given = shard_shape_of(shards);
    const uint64_t cores = split_of(shards).cores.num_cores();
    const uint64_t pixel = uint64_t{given[1]} * halo.element_size();
    const uint64_t gathered = shard_shape_of(halo)[0];
    const uint64_t own = std::min<uint64_t>(given[0], gathered);
    const uint64_t rows_of_tiles = shards.layout() == Layout::TILE ? div_up(given[0], kTileSide) : 0;
    const Stream copy{.memory = Stream::Memory::OwnL1, .writes = true, .batch = Stream::kAllAtOnce};
    Stream fetched = copy.of(cores * (gathered - own) * pixel, cores);
    fetched.memory = Stream::Memory::L1;
    return {.packed_bytes = rows_of_tiles * kTileSide * pixel,
            .stalls = rows_of_tiles,
            .write_steps = std::max<uint64_t>(rows_of_tiles, 1),
            .streams = {copy.of(cores * gathered * pixel, cores), fetched}};
}

}  // namespace

Tensor gather_halo(Planner& card, const Tensor& shards, const Sweep& sweep, uint64_t results, bool tables_in_dram) {
    const uint64_t halo_pixels = sweep.halo_pixels(results);
    const ImageSplit split = split_of(shards);
    const HeightWidth given = shard_shape_of(shards);
    const uint64_t pixels = halo_pixels * split.down();
    CARD_REQUIRES(std::in_range<uint32_t>(pixels), "a halo of {} pixels is too large", pixels);
    Tensor halo = card.allocate(split.spec({1, 1, static_cast<uint32_t>(pixels), given[1] * split.across()},
                                           {static_cast<uint32_t>(halo_pixels), given[1]},
                                           regrouping_dtype(shards.dtype()), Layout::ROW_MAJOR));
    CardProgram& program = card.program("HaloDeviceOperation", split.cores)
                               .buffer(halo_buffer_bytes(given[1], shards.dtype(), shards.layout()))
                               .keyed_by(shards, sweep, tables_in_dram)
                               .maps({shards}, halo)
                               .does(halo_work(shards, halo));

    // A halo that is larger than L1 is refused before its tables matter.
    if (halo_pixels * given[1] * halo_value_bytes(shards.dtype()) <= card.chip().l1_bytes) {
        for (const uint64_t entries : HaloTables(sweep, results, given[0], shards.layout()).lengths()) {
            add_index_table(card, program, entries, tables_in_dram);
        }
    }
    return halo;
}

void add_index_table(const Planner& card, CardProgram& program, uint64_t entries, bool in_dram) {
    if (in_dram) {
        program.buffer(2 * entries);
    } else {
        CARD_REQUIRES(
            card.options().l1_small_size != 0,
            "Out of Memory: Not enough space to allocate the window's tables in L1_SMALL, whose bank size is "
            "0 B; open the device with an l1_small_size such as 24576, or ask for the config tensors in DRAM");
        program.keeps_in_l1_small(round_up(2 * entries, card.chip().dram_alignment));
    }
}

}  // namespace tilework
