#include "tilework/memory/placement.hpp"

#include <limits>

#include "tilework/base/math.hpp"
#include "tilework/memory/memory.hpp"

namespace tilework {
namespace {

/// The core of each shard, shards in row-major order.
std::vector<CoreCoord> shard_cores(const Sharding& sharding, uint64_t down, uint64_t across) {
    const bool row_wise = sharding.orientation == ShardOrientation::ROW_MAJOR;
    if (sharding.layout != TensorMemoryLayout::BLOCK_SHARDED) {
        return corerange_to_cores(sharding.cores, static_cast<uint32_t>(down * across), row_wise);
    }
    const CoreCoord origin = sharding.cores.bounding_box().start_coord;
    std::vector<CoreCoord> cores;
    for (uint64_t row = 0; row < down; ++row) {
        for (uint64_t col = 0; col < across; ++col) {
            cores.emplace_back(origin.x + (row_wise ? col : row), origin.y + (row_wise ? row : col));
        }
    }
    return cores;
}

}  // namespace

void check_shards_fit(const PageGrid& grid, const Sharding& sharding) {
    if (sharding.layout == TensorMemoryLayout::ND_SHARDED) {
        return;
    }
    const uint64_t down = div_up(grid.rows, sharding.page_rows);
    const uint64_t across = div_up(grid.cols, sharding.page_cols);
    const uint32_t cores = sharding.cores.num_cores();

    if (sharding.layout != TensorMemoryLayout::BLOCK_SHARDED) {
        CARD_REQUIRES(down * across <= cores, "Number of shards along {} {} must not exceed number of cores {}",
                      sharding.layout == TensorMemoryLayout::HEIGHT_SHARDED ? "height" : "width", down * across, cores);
        return;
    }
    const CoreRange box = sharding.cores.bounding_box();
    CARD_REQUIRES(box.size() == cores, "Shard grid must be one full rectangular grid for block sharded, but is {}",
                  sharding.cores);
    const auto [x, y] = box.grid_size();
    const bool row_wise = sharding.orientation == ShardOrientation::ROW_MAJOR;
    CARD_REQUIRES(down <= (row_wise ? y : x), "Number of shards along height {} must not exceed number of {} {}", down,
                  row_wise ? "rows" : "columns", row_wise ? y : x);
    CARD_REQUIRES(across <= (row_wise ? x : y), "Number of shards along width {} must not exceed number of {} {}",
                  across, row_wise ? "columns" : "rows", row_wise ? x : y);
}

Placement::Placement(const PageGrid& grid) : grid_(grid), page_stride_(grid.page_bytes) {}

Placement::Placement(const PageGrid& grid, const ChipSpec& chip, BufferType type,
                     const std::optional<Sharding>& sharding)
    : grid_(grid),
      page_stride_(round_up(grid.page_bytes, is_in_l1(type) ? kL1Alignment : chip.dram_alignment)),
      bank_stride_(BankedMemory::stride_for(is_in_l1(type) ? chip.l1_bytes : chip.dram_bank_bytes)),
      banks_(is_in_l1(type) ? chip.cores() : chip.dram_banks),
      by_banks_(banks_) {
    if (!sharding) {
        return;
    }
    const CoreCoord banks = is_in_l1(type) ? chip.compute_grid : CoreCoord(chip.dram_banks, 1);
    CARD_REQUIRES(!sharding->cores.empty(), "a shard grid needs at least one core");
    const CoreCoord last = sharding->cores.bounding_box().end_coord;
    CARD_REQUIRES(last.x < banks.x && last.y < banks.y,
                  "the shard grid {} does not fit the device's {}x{} grid of {} banks", sharding->cores, banks.x,
                  banks.y, is_in_l1(type) ? "L1" : "DRAM");
    check_shards_fit(grid, *sharding);
    sharding_ = std::make_shared<Sharding>(*sharding);
    banks_ = sharding->cores.num_cores();
    shard_rows_ = sharding->page_rows;
    shard_cols_ = sharding->page_cols;
    shards_across_ = div_up(grid.cols, shard_cols_);
    uint64_t down = div_up(grid.rows, shard_rows_);
    if (sharding->layout == TensorMemoryLayout::ND_SHARDED) {
        is_nd_ = true;
        uint64_t shards = 1;
        for (uint32_t n = 1; n <= sharding_->whole.rank(); ++n) {
            shards *= div_up(sharding_->whole.from_end(n), sharding_->shard.from_end(n));
        }
        shard_rows_ *= div_up(shards, banks_);
        shards_across_ = 1;
        down = std::min<uint64_t>(shards, banks_);
    }
    by_banks_ = Divisor(banks_);
    by_shard_rows_ = Divisor(shard_rows_);
    by_shard_cols_ = Divisor(shard_cols_);
    for (const CoreCoord& core : shard_cores(*sharding, down, shards_across_)) {
        shard_banks_.push_back(static_cast<uint32_t>(core.y * banks.x + core.x));
    }
}

std::pair<uint64_t, uint64_t> place_in_shards(const Shape& whole, const Shape& shard_shape, uint64_t page) {
    uint64_t shard = 0;
    uint64_t within = 0;
    uint64_t shards_after = 1;
    uint64_t pages_after = 1;
    for (uint32_t n = 1; n <= whole.rank(); ++n) {
        const uint32_t size = whole.from_end(n);
        const uint32_t part = shard_shape.from_end(n);
        shard += page % size / part * shards_after;
        within += page % size % part * pages_after;
        shards_after *= div_up(size, part);
        pages_after *= part;
        page /= size;
    }
    return {shard, within};
}

Placement::Slot Placement::slot_in_nd(uint64_t page) const {
    const auto [shard, within] = place_in_shards(sharding_->whole, sharding_->shard, page);
    return {shard_banks_[shard % banks_], (shard / banks_ * sharding_->page_rows + within) * page_stride_};
}

bool Placement::has_slots_of(const Placement& other) const {
    const bool has_full_shards = shard_banks_.size() * shard_rows_ * shard_cols_ == grid_.pages();
    return !is_nd_ && !other.is_nd_ && banks_ == other.banks_ && grid_.rows == other.grid_.rows &&
           grid_.cols == other.grid_.cols && shard_banks_ == other.shard_banks_ && shard_rows_ == other.shard_rows_ &&
           shard_cols_ == other.shard_cols_ && (shard_banks_.empty() || has_full_shards);
}

uint64_t Placement::pages_in_bank(uint32_t n) const {
    if (shard_banks_.empty()) {
        return by_banks_.quotient(grid_.pages() + banks_ - 1 - n);
    }
    return n < shard_banks_.size() ? shard_rows_ * shard_cols_ : 0;
}

uint64_t Placement::bytes_per_bank() const {
    const uint64_t pages = shard_banks_.empty() ? div_up(grid_.pages(), banks_) : shard_rows_ * shard_cols_;
    uint64_t bytes = 0;
    return __builtin_mul_overflow(pages, page_stride_, &bytes) ? std::numeric_limits<uint64_t>::max() : bytes;
}

}  // namespace tilework
