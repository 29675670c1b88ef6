#pragma once

#include <array>
#include <memory>
#include <vector>

#include "tilework/format/constants.hpp"
#include "tilework/tensix/processor.hpp"
#include "tilework/tile/lanes.hpp"

namespace tilework::compute {

inline constexpr uint32_t kTileLanes = kTileSide * kTileSide;
inline constexpr uint32_t kMostDstTiles = 16;

/// A tile's values, row by row.
struct alignas(64) TileLanes : std::array<Lane, kTileLanes> {};

/// The tile register file. On a card the math thread fills one section while the packer drains another. Here one
/// fiber plays both, so neither ever waits: committed sections queue, and `finish` reports what would have hung.
class Dst {
public:
    explicit Dst(Processor& processor);

    uint32_t capacity() const { return capacity_; }

    void acquire() { sections_needed_ = commits_ + 1; }
    void commit();
    void wait() { commits_needed_ = releases_ + 1; }
    void release();
    void finish() const;

    /// Whether nothing was put in the tile since its section was released.
    bool is_clear(uint32_t index);
    /// A tile to read or update. A clear one holds zeros.
    Lane* tile(uint32_t index);
    /// A tile that the caller will fill completely.
    Lane* overwrite(uint32_t index);

private:
    struct Section {
        std::array<TileLanes, kMostDstTiles> tiles;
        uint32_t written;  // a bit for each tile, so that clearing costs nothing
    };
    struct ReturnToPool {
        void operator()(Section* section) const;
    };
    struct Pool;

    static Pool& pool();
    Section& section_of(uint32_t index);

    Processor& processor_;
    uint32_t capacity_;
    int64_t sections_on_card_;
    std::vector<std::unique_ptr<Section, ReturnToPool>> sections_;  // the packer's comes first
    int64_t commits_ = 0;
    int64_t releases_ = 0;
    int64_t sections_needed_ = 0;
    int64_t commits_needed_ = 0;
};

}  // namespace tilework::compute
