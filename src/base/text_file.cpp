#include "tilework/base/text_file.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "tilework/base/error.hpp"

namespace tilework {
namespace {

constexpr size_t kLongestText = size_t{1} << 30;
constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

std::string from_utf16(std::string bytes) {
    std::string text(bytes.size() * 2, '\0');
    char* in = bytes.data();
    char* out = text.data();
    size_t in_left = bytes.size();
    size_t out_left = text.size();
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<intptr_t>(converter) != -1) {
        iconv(converter, &in, &in_left, &out, &out_left);
        iconv_close(converter);
    }
    TT_FATAL(in_left == 0, "it starts as UTF-16 but cannot be read as that; save it as UTF-8");
    text.resize(text.size() - out_left);
    return text;
}

std::string read_text_from(std::FILE* stream, const std::string& name) {
    return on_behalf_of("cannot read " + name, [&, cause = errno] {
        TT_FATAL(stream != nullptr, "{}", std::strerror(cause));
        std::string bytes;
        std::array<char, 65536> block{};
        while (std::feof(stream) == 0) {
            bytes.append(block.data(), std::fread(block.data(), 1, block.size(), stream));
            TT_FATAL(std::ferror(stream) == 0, "{}", std::strerror(errno));
            TT_FATAL(bytes.size() <= kLongestText, "it is longer than 1 GiB");
        }
        return decode_text(std::move(bytes));
    });
}

}  // namespace

std::string decode_text(std::string bytes) {
    const bool is_utf16 = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
    std::string text = is_utf16 ? from_utf16(std::move(bytes)) : std::move(bytes);
    size_t kept = 0;
    for (size_t i = text.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0; i < text.size(); ++i) {
        if (text[i] != '\r' || text[i + 1] != '\n') {
            text[kept++] = text[i] == '\r' ? '\n' : text[i];
        }
    }
    text.resize(kept);
    return text;
}

std::string read_text_file(const std::filesystem::path& file) {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(file.c_str(), "rbe"), std::fclose);
    return read_text_from(stream.get(), file.native());
}

std::string read_standard_input() { return read_text_from(stdin, "the standard input"); }

}  // namespace tilework
