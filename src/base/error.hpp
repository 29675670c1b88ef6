#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "tilework/base/api.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// A card refuses this call too.
struct CardRefusal : std::runtime_error {
    using runtime_error::runtime_error;
};
/// A card may run this, and Tilework lacks it.
struct NotSupported : std::runtime_error {
    using runtime_error::runtime_error;
};
/// A bug in Tilework.
struct InternalError : std::runtime_error {
    using runtime_error::runtime_error;
};

/// `Plain` is a std::runtime_error: a bad file or setting, or a mistake that a card would not notice.
enum class ErrorKind : uint8_t { Plain, CardRefusal, NotSupported, Internal };

/// Throws in upstream's form: `headline`, a line "info:", then the message.
[[noreturn]] void throw_error(std::string_view headline, const std::string& message, ErrorKind kind = ErrorKind::Plain);

template <class... Args>
[[noreturn, gnu::cold, gnu::noinline]] void fail(ErrorKind kind, const char* headline,
                                                 fmt::format_string<const Args&...> format, const Args&... args) {
    throw_error(headline, fmt::vformat(format, fmt::make_format_args(args...)), kind);
}

ErrorKind kind_of(const std::exception& error);

/// What an error says, without the headline.
std::string_view message_of(const std::exception& error);

[[noreturn]] void rethrow_naming(std::string_view op, const std::runtime_error& error);

/// Runs `step`. If a lower layer refuses it, the refusal is passed on with the op's name before its message,
/// and keeps its type.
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

#define TILEWORK_THROW(kind, ...) \
    ::tilework::fail(::tilework::ErrorKind::kind, "TT_THROW @ " TILEWORK_HERE ": tt::exception", __VA_ARGS__)
#define TILEWORK_THROW_UNLESS(kind, condition, text, ...) \
    (static_cast<bool>(condition)                         \
         ? void()                                         \
         : ::tilework::fail(::tilework::ErrorKind::kind, "TT_FATAL @ " TILEWORK_HERE ": " text, __VA_ARGS__))

#define TT_THROW(...) TILEWORK_THROW(Plain, __VA_ARGS__)
#define TT_FATAL(condition, ...) TILEWORK_THROW_UNLESS(Plain, condition, #condition, __VA_ARGS__)
#define CARD_REFUSES(...) TILEWORK_THROW(CardRefusal, __VA_ARGS__)
#define CARD_REQUIRES(condition, ...) TILEWORK_THROW_UNLESS(CardRefusal, condition, #condition, __VA_ARGS__)
#define TILEWORK_LACKS(...) TILEWORK_THROW(NotSupported, __VA_ARGS__)
#define TILEWORK_REQUIRES(condition, ...) TILEWORK_THROW_UNLESS(NotSupported, condition, #condition, __VA_ARGS__)
#define TILEWORK_ASSERT(condition, ...) TILEWORK_THROW_UNLESS(Internal, condition, #condition, __VA_ARGS__)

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

namespace tilework {

/// For an optional argument that another has made necessary.
template <class T>
const T& needed(const std::optional<T>& value, std::string_view name) {
    if (!value) {
        CARD_REFUSES("{} must be given", name);
    }
    return *value;
}

}  // namespace tilework

#pragma GCC visibility pop
