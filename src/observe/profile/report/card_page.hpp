#pragma once

#include <nlohmann/json.hpp>

#include "tilework/observe/profile/report/run.hpp"

namespace tilework::profile {

/// What page/card.js shows. `row_of_op` gives each op's row in the page's table.
nlohmann::json card_data_of(const Run& run, std::span<const Id> row_of_op, size_t most_bars);

}  // namespace tilework::profile
