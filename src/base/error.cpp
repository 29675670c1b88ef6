#include "tilework/base/error.hpp"

namespace tilework {
namespace {

constexpr std::string_view kBeforeMessage = "\ninfo:\n";

[[noreturn]] void throw_as(ErrorKind kind, const std::string& text) {
    switch (kind) {
        case ErrorKind::CardRefusal: throw CardRefusal(text);
        case ErrorKind::NotSupported: throw NotSupported(text);
        case ErrorKind::Internal: throw InternalError(text);
        case ErrorKind::Plain: break;
    }
    throw std::runtime_error(text);
}

}  // namespace

ErrorKind kind_of(const std::exception& error) {
    if (dynamic_cast<const CardRefusal*>(&error) != nullptr) {
        return ErrorKind::CardRefusal;
    }
    if (dynamic_cast<const NotSupported*>(&error) != nullptr) {
        return ErrorKind::NotSupported;
    }
    return dynamic_cast<const InternalError*>(&error) != nullptr ? ErrorKind::Internal : ErrorKind::Plain;
}

void throw_error(std::string_view headline, const std::string& message, ErrorKind kind) {
    throw_as(kind, fmt::format("{}{}{}{}", headline, kBeforeMessage, message,
                               kind == ErrorKind::Internal ? ". This is a bug in Tilework" : ""));
}

std::string_view message_of(const std::exception& error) {
    const std::string_view text = error.what();
    const size_t marker = text.find(kBeforeMessage);
    return marker == std::string_view::npos ? text : text.substr(marker + kBeforeMessage.size());
}

void rethrow_naming(std::string_view op, const std::runtime_error& error) {
    std::string text = error.what();
    const std::string name = fmt::format("{}: ", op);
    if (const std::string_view message = message_of(error); !message.starts_with(name)) {
        text.insert(text.size() - message.size(), name);
    }
    throw_as(kind_of(error), text);
}

}  // namespace tilework
