#include "tilework/jit/source_text.hpp"

#include <algorithm>
#include <stdexcept>

#include "tilework/base/text_file.hpp"

namespace tilework {
namespace {

constexpr size_t kLongestLineShown = 200;

bool continues_a_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

std::string quoted_line(std::string_view source, uint32_t line) {
    for (uint32_t skipped = 1; skipped < line && !source.empty(); ++skipped) {
        source.remove_prefix(std::min(source.find('\n'), source.size() - 1) + 1);
    }
    std::string_view text = source.substr(0, line != 0 ? source.find('\n') : 0);
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    text = text.substr(0, text.find_last_not_of(" \t") + 1);
    if (text.size() <= kLongestLineShown) {
        return std::string(text);
    }
    size_t shown = kLongestLineShown;
    while (shown != 0 && continues_a_character(text[shown])) {
        --shown;
    }
    return std::string(text.substr(0, shown)) + "...";
}

}  // namespace

std::string line_of_source(std::string_view source, uint32_t line) {
    return quoted_line(decode_text(std::string(source)), line);
}

std::string line_of_file(const std::filesystem::path& file, uint32_t line) {
    try {
        return line != 0 && std::filesystem::is_regular_file(file) ? quoted_line(read_text_file(file), line) : "";
    } catch (const std::runtime_error&) {
        return {};
    }
}

}  // namespace tilework
