#include "commands.hpp"
#include "tilework/base/text.hpp"
#include "tilework/runtime/system.hpp"
#include "tilework/tensix/kernel_image.hpp"

namespace tilework::cli {

int compile_kernel(const KernelRequest& request) {
    TT_FATAL(!request.file.empty() || request.print_flags, "kernel: name the FILE to compile");
    KernelSource source;
    source.file = request.file.empty() ? std::filesystem::path() : find_kernel_file(request.file);
    source.kind = request.type == "compute" ? ProcessorKind::Compute : ProcessorKind::DataMovement0;
    source.compile_args = request.compile_args;
    source.include_folders.assign(request.include_folders.begin(), request.include_folders.end());
    for (const std::string& define : request.defines) {
        const size_t equals = define.find('=');
        source.defines[define.substr(0, equals)] = equals == std::string::npos ? "1" : define.substr(equals + 1);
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
