#include "tilework/base/log.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdio>

#include "tilework/base/settings.hpp"
#include "tilework/base/text.hpp"

namespace tilework {
namespace {

constexpr std::array<std::string_view, 7> kLevels{"trace", "debug", "info", "warning", "error", "critical", "off"};

LogLevel lowest_level() {
    for (const char* variable : {"TT_LOGGER_LEVEL", "TT_METAL_LOGGER_LEVEL"}) {
        if (auto name = environment_variable(variable)) {
            std::ranges::transform(*name, name->begin(), [](unsigned char letter) { return std::tolower(letter); });
            const auto* found = std::ranges::find(kLevels, *name == "fatal"  ? "critical"
                                                           : *name == "warn" ? "warning"
                                                                             : *name);
            TT_FATAL(found != kLevels.end(), "{} is '{}', but must be one of {}", variable, *name, join(kLevels));
            return static_cast<LogLevel>(found - kLevels.begin());
        }
    }
    return LogLevel::Info;
}

}  // namespace

bool is_logged(LogLevel level) { return level >= lowest_level(); }

void write_log(LogLevel level, LogType type, std::string_view message) {
#define TILEWORK_LOG_TYPE(name) #name,
    static constexpr std::array kTypes{TILEWORK_LOG_TYPES(TILEWORK_LOG_TYPE)};
#undef TILEWORK_LOG_TYPE
    fmt::print("{:<8} | {:>15} | {}\n", kLevels.at(static_cast<size_t>(level)), kTypes.at(type), message);
    std::fflush(stdout);
}

}  // namespace tilework
