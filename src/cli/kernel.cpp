#include <charconv>

#include "commands.hpp"
#include "tilework/base/text.hpp"
#include "tilework/runtime/system.hpp"
#include "tilework/tensix/kernel_image.hpp"
#include "tilework/tensix/metal2/kernel_names.hpp"

namespace tilework::cli {
namespace {

std::pair<std::string, uint32_t> named_arg_from(const std::string& text) {
    const size_t equals = text.find('=');
    std::string_view digits = std::string_view(text).substr(equals == std::string::npos ? text.size() : equals + 1);
    const bool hexadecimal = digits.starts_with("0x");
    digits.remove_prefix(hexadecimal ? 2 : 0);
    uint32_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, hexadecimal ? 16 : 10);
    TT_FATAL(equals != 0 && error == std::errc() && end == digits.end(),
             "kernel: --named-args takes NAME=VALUE with values from 0 to 4294967295, not '{}'", text);
    return {text.substr(0, equals), value};
}

}  // namespace

int compile_kernel(const KernelRequest& request) {
    TT_FATAL(!request.file.empty() || request.print_flags, "kernel: name the FILE to compile");
    KernelSource source;
    source.file = request.file.empty() ? std::filesystem::path() : find_kernel_file(request.file);
    source.kind = request.type == "compute" ? ProcessorKind::Compute : ProcessorKind::DataMovement0;
    source.compile_args = request.compile_args;
    for (const std::string& text : request.named_args) {
        const auto [name, value] = named_arg_from(text);
        TT_FATAL(source.named_compile_args.emplace(name, value).second, "kernel: --named-args has '{}' twice", name);
    }
    source.include_folders.assign(request.include_folders.begin(), request.include_folders.end());
    for (const std::string& define : request.defines) {
        const size_t equals = define.find('=');
        source.defines[define.substr(0, equals)] = equals == std::string::npos ? "1" : define.substr(equals + 1);
    }
    if (request.is_metal2) {
        define_names(source, names_made_up_for(source, request.bindings));
    }

    const Compilation compilation = compilation_of(source, System::from_settings().board.chip, {});
    if (request.print_flags) {
        fmt::print("{}\n-include\n{}\n{}\n", join(compilation.common_flags, "\n"), compilation.common_header,
                   join(compilation.flags, "\n"));
    } else {
        // Loading it shows whether everything that it calls exists.
        const KernelImage loaded(compilation);
    }
    return 0;
}

}  // namespace tilework::cli
