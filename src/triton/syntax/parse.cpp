#include "tilework/triton/syntax/parse.hpp"

#include "tilework/triton/ir/verify.hpp"
#include "tilework/triton/syntax/encoding.hpp"
#include "tilework/triton/syntax/module_reader.hpp"

namespace tilework::triton {

Module parse(std::string_view text, std::string name) { return parse(Source{std::move(name), std::string(text)}); }

Module parse(Source source) {
    make_plain(source);
    Module module{nullptr, std::make_shared<const Source>(std::move(source))};
    refuse_unless_text(*module.source);
    module.root = ModuleReader(*module.source).read();
    verify(module);
    return module;
}

}  // namespace tilework::triton
