#include "tilework/triton/ir/blocks.hpp"

#include <algorithm>
#include <unordered_set>

namespace tilework::triton {
namespace {

template <class AnyBlock>
std::vector<AnyBlock*> reverse_postorder(AnyBlock& entry) {
    if (successors_of(entry).empty()) {
        return {&entry};
    }
    std::vector<AnyBlock*> order;
    std::unordered_set<const Block*> seen{&entry};
    for (std::vector<std::pair<AnyBlock*, size_t>> path{{&entry, 0}}; !path.empty();) {
        const std::span<const Successor> successors = successors_of(*path.back().first);
        const size_t next = path.back().second++;
        if (next == successors.size()) {
            order.push_back(path.back().first);
            path.pop_back();
        } else if (seen.insert(successors[next].block).second) {
            path.emplace_back(successors[next].block, 0);
        }
    }
    std::ranges::reverse(order);
    return order;
}

}  // namespace

std::span<const Successor> successors_of(const Block& block) {
    return block.operations.empty() ? std::span<const Successor>() : block.operations.back().successors;
}

std::vector<Block*> reachable_blocks(Region& region) {
    return region.empty() ? std::vector<Block*>() : reverse_postorder(region.front());
}

std::vector<const Block*> reachable_blocks(const Region& region) {
    return region.empty() ? std::vector<const Block*>() : reverse_postorder(region.front());
}

}  // namespace tilework::triton
