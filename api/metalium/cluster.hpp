#pragma once

// What programs ask the driver about the machine: here, the board that the settings describe.

#include "tilework/api/metalium/fabric_routes.hpp"
#include "tilework/api/metalium/metalium.hpp"

namespace tt {

enum class BoardType : uint8_t { E75, E150, E300, N150, N300, P100, P150, P300, GALAXY, UBB, UBB_BLACKHOLE, UNKNOWN };

}  // namespace tt

namespace tt::umd {

class ClusterDescriptor {
public:
    size_t get_number_of_chips() const { return board_.chips(); }

    std::unordered_set<int> get_all_chips() const {
        std::unordered_set<int> chips;
        for (uint32_t chip = 0; chip < board_.chips(); ++chip) {
            chips.insert(static_cast<int>(chip));
        }
        return chips;
    }

    tt::BoardType get_board_type(int chip) const {
        using enum tt::BoardType;
        static const std::map<std::string_view, tt::BoardType> kCards{
            {"e75", E75},   {"e150", E150}, {"n150", N150}, {"n300", N300},  {"t3000", N300},
            {"p100", P100}, {"p150", P150}, {"p300", P300}, {"galaxy", UBB}, {"blackhole_galaxy", UBB_BLACKHOLE}};
        TT_FATAL(std::cmp_less(chip, board_.chips()) && chip >= 0, "get_board_type: there is no chip {}", chip);
        const auto found = kCards.find(board_.name.substr(0, board_.name.find("_x")));
        return found != kCards.end() ? found->second : UNKNOWN;
    }

private:
    tilework::Board board_ = tilework::System::from_settings().board;
};

struct Cluster {
    static std::unique_ptr<ClusterDescriptor> create_cluster_descriptor() {
        return std::make_unique<ClusterDescriptor>();
    }
};

}  // namespace tt::umd
