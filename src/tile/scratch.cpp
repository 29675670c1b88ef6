#include <memory>

#include "tilework/base/math.hpp"
#include "tilework/base/per_thread.hpp"
#include "tilework/tile/lanes.hpp"

namespace tilework {
namespace {

/// Scratch areas nest, so each depth keeps the largest area that it was asked for.
struct ScratchStack {
    std::vector<std::vector<Lane>> areas;
    size_t depth = 0;
};

/// A larger area is not kept.
constexpr size_t kMostKeptLanes = (size_t{16} << 20) / sizeof(Lane);

}  // namespace

Scratch::Scratch(size_t lanes) {
    auto& stack = per_thread<ScratchStack>();
    if (stack.depth == stack.areas.size()) {
        stack.areas.emplace_back();
    }
    std::vector<Lane>& area = stack.areas[stack.depth];
    const size_t needed = round_up(lanes, kLaneGroup) + kLaneGroup;
    if (area.size() < needed) {
        area = std::vector<Lane>(needed);
    }
    void* start = area.data();
    size_t room = area.size() * sizeof(Lane);
    data_ = static_cast<Lane*>(std::align(kLaneGroup * sizeof(Lane), 0, start, room));
    ++stack.depth;
}

Scratch::~Scratch() {
    auto& stack = per_thread<ScratchStack>();
    if (std::vector<Lane>& area = stack.areas[--stack.depth]; area.size() > kMostKeptLanes) {
        area = std::vector<Lane>();
    }
}

}  // namespace tilework
