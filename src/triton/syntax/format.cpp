#include "tilework/triton/syntax/format.hpp"

#include <algorithm>

#include "tilework/triton/ir/op_table.hpp"
#include "tilework/triton/ir/own_attributes.hpp"

namespace tilework::triton {

Format format_of(OpKind kind) {
    static const auto& formats = *[] {
        std::vector<std::vector<std::string_view>> made(static_cast<size_t>(OpKind::Unknown) + 1);
        for (size_t i = 0; i < made.size(); ++i) {
            made[i] = words_of(row_of(static_cast<OpKind>(i)).syntax);
        }
        return new auto(std::move(made));
    }();
    return formats[static_cast<size_t>(kind)];
}

Format group_at(Format format) { return {format.begin() + 1, std::ranges::find(format, ")?")}; }

std::string_view flags_keyword(std::string_view attribute) {
    return attribute == "fastmath" ? "fastmath" : attribute == "overflowFlags" ? "overflow" : "";
}

}  // namespace tilework::triton
