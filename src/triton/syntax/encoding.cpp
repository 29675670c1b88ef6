#include "tilework/triton/syntax/encoding.hpp"

#include "tilework/triton/ir/diagnostic.hpp"

namespace tilework::triton {

void make_plain(Source& source) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    std::string& text = source.text;
    if (text.starts_with(kByteOrderMark)) {
        text.erase(0, kByteOrderMark.size());
    }
    for (size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
        text[at] = text[at + 1] == '\n' ? '\r' : '\n';
    }
}

void refuse_unless_text(const Source& source) {
    const std::string_view text = source.text;
    if (text.size() > kMaxTextBytes) {
        throw Diagnostic(source, 0, "this text is longer than 1 GiB");
    }
    if (text.starts_with("ML\xEFR")) {
        throw Diagnostic(source, 0, "this is MLIR bytecode, and only text can be read");
    }
    if (text.substr(0, 4).find('\0') != std::string_view::npos) {
        throw Diagnostic(source, 0, "this is UTF-16, UTF-32 or not text; save it as UTF-8");
    }
}

}  // namespace tilework::triton
