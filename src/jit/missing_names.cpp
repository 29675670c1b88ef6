#include "tilework/jit/missing_names.hpp"

#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "tilework/base/process.hpp"

namespace tilework {

std::string reasons_for_missing_names(std::string_view compiler_output) {
    const auto is_missed = [&](const std::string& name) {
        for (const char* complaint : {"identifier", "named", "type name"}) {
            if (compiler_output.find(fmt::format("{} '{}'", complaint, name)) != std::string_view::npos) {
                return true;
            }
        }
        return false;
    };
    std::ifstream table(install_prefix() / "include/tilework/api/kernel/missing.txt");
    std::string reasons;
    std::string reason;
    for (std::string line; std::getline(table, line);) {
        if (line.starts_with('[')) {
            reason = line.substr(1, line.size() - 2);
        } else if (!line.starts_with('#')) {
            std::istringstream names(line);
            for (std::string name; names >> name;) {
                reasons += is_missed(name) ? fmt::format("Tilework lacks upstream's {}: {}.\n", name, reason) : "";
            }
        }
    }
    return reasons;
}

}  // namespace tilework
