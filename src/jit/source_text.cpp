#include "tilework/jit/source_text.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace tilework {
namespace {

constexpr size_t kLongestLineShown = 200;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// As clang and Python count them, a line ends in LF, CR LF or CR.
bool ends_a_line(char byte) { return byte == '\n' || byte == '\r'; }

bool continues_a_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

}  // namespace

std::string line_of_source(std::string_view source, uint32_t line) {
    source.remove_prefix(source.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
    const auto length_of_first = [&] {
        return static_cast<size_t>(std::ranges::find_if(source, ends_a_line) - source.begin());
    };
    for (uint32_t skipped = 1; skipped < line && !source.empty(); ++skipped) {
        source.remove_prefix(length_of_first());
        source.remove_prefix(std::min<size_t>(source.starts_with("\r\n") ? 2 : 1, source.size()));
    }
    std::string_view text = source.substr(0, line != 0 ? length_of_first() : 0);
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

std::string line_of_file(const std::filesystem::path& file, uint32_t line) {
    if (std::error_code ignored; line == 0 || !std::filesystem::is_regular_file(file, ignored)) {
        return {};
    }
    std::ostringstream source;
    source << std::ifstream(file, std::ios::binary).rdbuf();
    return line_of_source(source.view(), line);
}

}  // namespace tilework
