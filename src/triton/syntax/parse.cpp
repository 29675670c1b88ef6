#include "tilework/triton/syntax/parse.hpp"

#include "tilework/base/text_file.hpp"
#include "tilework/triton/ir/diagnostic.hpp"
#include "tilework/triton/ir/verify.hpp"
#include "tilework/triton/syntax/module_reader.hpp"

namespace tilework::triton {
namespace {

constexpr size_t kMaxTextBytes = size_t{1} << 30;

void refuse_unless_text(const Source& source) {
    const std::string_view text = source.text;
    if (text.size() > kMaxTextBytes) {
        throw Diagnostic(source, 0, "this text is longer than 1 GiB");
    }
    if (text.starts_with("ML\xEFR")) {
        throw Diagnostic(source, 0, "this is MLIR bytecode, and only text can be read");
    }
    if (text.substr(0, 4).find('\0') != std::string_view::npos) {
        throw Diagnostic(source, 0, "this is UTF-32, UTF-16 with no byte order mark, or not text; save it as UTF-8");
    }
}

}  // namespace

Module parse(std::string_view text, std::string name) { return parse(Source{std::move(name), std::string(text)}); }

Module parse(Source source) {
    source.text = decode_text(std::move(source.text));
    Module module{nullptr, std::make_shared<const Source>(std::move(source))};
    refuse_unless_text(*module.source);
    module.root = ModuleReader(*module.source).read();
    verify(module);
    return module;
}

}  // namespace tilework::triton
