#pragma once

#include <cstdint>

#include "tilework/base/error.hpp"

// clang-format off
#define TILEWORK_LOG_TYPES(X)                                                                                     \
    X(Always)                                                                                                     \
    X(Test)                                                                                                       \
    X(Timer)                                                                                                      \
    X(Device) X(Distributed) X(LLRuntime) X(Loader) X(BuildKernels) X(Verif) X(Op) X(Dispatch) X(Fabric) X(Metal) \
        X(TTNN) X(MetalTrace) X(SiliconDriver)
// clang-format on

#pragma GCC visibility push(default)

namespace tt {

#define TILEWORK_LOG_TYPE(name) Log##name,
enum LogType : uint8_t { TILEWORK_LOG_TYPES(TILEWORK_LOG_TYPE) };
#undef TILEWORK_LOG_TYPE

}  // namespace tt

namespace tilework {

enum class LogLevel : uint8_t { Trace, Debug, Info, Warning, Error, Critical, Off };

/// Follows TT_LOGGER_LEVEL, or the older TT_METAL_LOGGER_LEVEL; info by default.
bool is_logged(LogLevel level);

/// One line on standard output.
void write_log(LogLevel level, LogType type, std::string_view message);

}  // namespace tilework

namespace tt {

#define TILEWORK_LOG_FUNCTION(name, level)                                                    \
    template <class... Args>                                                                  \
    void name(LogType type, fmt::format_string<const Args&...> format, const Args&... args) { \
        if (tilework::is_logged(tilework::LogLevel::level)) {                                 \
            tilework::write_log(tilework::LogLevel::level, type,                              \
                                fmt::vformat(format, fmt::make_format_args(args...)));        \
        }                                                                                     \
    }                                                                                         \
    template <class... Args>                                                                  \
    void name(fmt::format_string<const Args&...> format, const Args&... args) {               \
        name(LogAlways, format, args...);                                                     \
    }

TILEWORK_LOG_FUNCTION(log_trace, Trace)
TILEWORK_LOG_FUNCTION(log_debug, Debug)
TILEWORK_LOG_FUNCTION(log_info, Info)
TILEWORK_LOG_FUNCTION(log_warning, Warning)
TILEWORK_LOG_FUNCTION(log_error, Error)
TILEWORK_LOG_FUNCTION(log_critical, Critical)
TILEWORK_LOG_FUNCTION(log_fatal, Critical)
#undef TILEWORK_LOG_FUNCTION

}  // namespace tt

#pragma GCC visibility pop
