#include "tilework/base/error.hpp"

namespace tilework {
namespace {

constexpr std::string_view kBeforeMessage = "\ninfo:\n";

}  // namespace

void throw_error(std::string_view headline, const std::string& message) {
    throw std::runtime_error(fmt::format("{}{}{}", headline, kBeforeMessage, message));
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
    throw std::runtime_error(text);
}

}  // namespace tilework
