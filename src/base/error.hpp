#pragma once

#include <fmt/core.h>

#include <iosfwd>
#include <stdexcept>
#include <string>
#include <string_view>

#include "tilework/base/api.hpp"

namespace tilework {

/// Throws std::runtime_error in upstream's form: `headline`, a line "info:", then the message.
[[noreturn]] void throw_error(std::string_view headline, const std::string& message);

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const char* headline, fmt::format_string<const Args&...> format,
                                                 const Args&... args) {
    throw_error(headline, fmt::vformat(format, fmt::make_format_args(args...)));
}

/// What an error says, without the headline.
std::string_view message_of(const std::exception& error);

[[noreturn]] void rethrow_naming(std::string_view op, const std::runtime_error& error);

/// Runs `step`. If a lower layer refuses it, the refusal is passed on with the op's name before its message.
template <class Step>
auto on_behalf_of(std::string_view op, const Step& step) {
    try {
        return step();
    } catch (const std::runtime_error& error) {
        rethrow_naming(op, error);
    }
}

/// Formats a value through its `describe` overload.
struct DescribedFormatter {
    static constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }
    template <class T>
    auto format(const T& value, fmt::format_context& context) const {
        // Not format_to: clang 19 and a libfmt 9 built by GCC disagree on the name of what that calls.
        auto out = context.out();
        for (const char letter : describe(value)) {
            *out++ = letter;
        }
        return out;
    }
};

}  // namespace tilework

#define TILEWORK_QUOTE_EXPANDED(x) #x
#define TILEWORK_QUOTE(x) TILEWORK_QUOTE_EXPANDED(x)
#define TILEWORK_HERE __FILE__ ":" TILEWORK_QUOTE(__LINE__)

#define TT_THROW(...) ::tilework::fail("TT_THROW @ " TILEWORK_HERE ": tt::exception", __VA_ARGS__)
#define TT_FATAL(condition, ...) \
    (static_cast<bool>(condition) ? void() : ::tilework::fail("TT_FATAL @ " TILEWORK_HERE ": " #condition, __VA_ARGS__))

/// Declares `describe` and `<<` for a type; use it in the type's namespace.
#define TILEWORK_DESCRIBED(Type)                                                                             \
    std::string describe(const Type& value);                                                                 \
    template <class Traits>                                                                                  \
    std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Type& value) { \
        return out << describe(value);                                                                       \
    }

/// Lets fmt print a described type; use it in the global namespace.
#define TILEWORK_FORMATTED(Type) \
    template <>                  \
    struct fmt::formatter<Type> : tilework::DescribedFormatter {}
