#include "tilework/jit/toolchain.hpp"

#include <dlfcn.h>
#include <gnu/libc-version.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <mutex>

#include "tilework/base/error.hpp"
#include "tilework/base/process.hpp"
#include "tilework/base/settings.hpp"
#include "tilework/jit/compiler_inputs.hpp"
#include "tilework/jit/diagnostics.hpp"
#include "tilework/jit/disk_cache.hpp"
#include "tilework/jit/llvm_tools.hpp"
#include "tilework/jit/missing_names.hpp"
#include "tilework/jit/subprocess.hpp"

namespace tilework {
namespace {

namespace fs = std::filesystem;

DiskCache kernel_cache() { return DiskCache(Settings::from_environment().cache / "kernels"); }

void require_written(bool written, const fs::path& work_folder, int cause) {
    TT_FATAL(written, "cannot write in the cache folder {}: {}. TILEWORK_CACHE chooses another",
             work_folder.parent_path().string(), std::strerror(cause));
}

void write_work_file(const fs::path& file, std::string_view text) {
    const bool written = (std::ofstream(file, std::ios::binary) << text).flush().good();
    require_written(written, file.parent_path(), errno);
}

/// `command` ends with the file that it makes. Gives what it printed.
std::string run_step(const std::vector<std::string>& command, const fs::path& folder, const std::string& name) {
    const Finished finished = run_process(command, folder);
    const bool is_made = finished.succeeded && fs::exists(folder / command.back());
    // clang takes a full disk for a crash of its own.
    for (const int cause : {ENOSPC, EDQUOT}) {
        require_written(is_made || finished.output.find(std::strerror(cause)) == std::string::npos, folder, cause);
    }
    if (!is_made) {
        // With no headline of ours, so that the user's line comes first.
        throw std::runtime_error(fmt::format("{}{}{} does not compile", errors_in(finished.output),
                                             reasons_for_missing_names(finished.output), name));
    }
    return finished.output;
}

/// The paths of upstream's, one to a line, by which a compilation included our headers.
std::string upstream_includes_of(const fs::path& folder) {
    constexpr std::string_view kForwarded = "/include/tilework/upstream_kernel/";
    std::string paths;
    for (const fs::path& file : read_dependencies(folder)) {
        const std::string path = file.lexically_normal();
        if (const size_t at = path.rfind(kForwarded); at != std::string::npos) {
            paths += path.substr(at + kForwarded.size()) + '\n';
        }
    }
    return paths;
}

/// A kernel that did not link it would name no versions of its symbols, and so get the oldest: a memcpy with only SSE2.
std::string c_library() {
    Dl_info found{};
    TT_FATAL(dladdr(reinterpret_cast<const void*>(&gnu_get_libc_version), &found) != 0, "cannot find the C library");
    return found.dli_fname;
}

template <class... Lists>
std::vector<std::string> joined(std::vector<std::string> first, const Lists&... rest) {
    (first.insert(first.end(), rest.begin(), rest.end()), ...);
    return first;
}

std::vector<std::string> output_flags() {
    std::vector<std::string> flags{"-MD", "-MF", kDependencyFile, "-MT", "product", "-fdebug-compilation-dir=."};
#if defined(__aarch64__)
    flags.emplace_back("-mno-outline-atomics");  // they call the compiler's runtime, which kernels do not link
#endif
    return flags;
}

}  // namespace

Toolchain Toolchain::find() {
    Toolchain found;
    const auto compiler = find_llvm_tool("clang++");
    TT_FATAL(compiler.has_value(), "kernels are compiled by clang 19, which was not found. To get it\n{}",
             how_to_get_llvm());
    found.compiler_ = fs::absolute(compiler.value_or(""));
    found.tools_ = fs::canonical(found.compiler_).parent_path();
    TT_FATAL(fs::exists(found.tools_ / "ld.lld"), "kernels are linked by lld 19, which is not beside {}. To get it\n{}",
             found.compiler_.string(), how_to_get_llvm());
    found.plugin_ = install_prefix() / "lib/tilework_pass.so";
    TT_FATAL(fs::exists(found.plugin_),
             "this Tilework was built without LLVM 19's headers, so it cannot compile kernels. Install its wheel, or "
             "apt-get install llvm-19-dev and build it again");
    return found;
}

std::string Toolchain::key_of(const std::vector<std::string>& command) const {
    std::string key = stamp_of(compiler_) + stamp_of(plugin_) + version() + compiler_environment();
    for (const std::string& word : command) {
        key.append(1, '\0').append(word);
    }
    return key;
}

fs::path Toolchain::precompiled(const Compilation& compilation) const {
    const auto command =
        joined({compiler_}, compilation.common_flags, output_flags(),
               std::vector<std::string>{"-w", "-fpch-instantiate-templates", "-Xclang", "-fno-pch-timestamp",
                                        "-xc++-header", compilation.common_header, "-o", "product"});
    // A program's kernels all want it at once.
    struct OneAtATime {
        std::mutex mutex;
    };
    const std::scoped_lock lock(per_process<OneAtATime>().mutex);
    return kernel_cache().find_or_build(key_of(command), ".pch", [&](const fs::path& product) {
        run_step(command, product.parent_path(), compilation.common_header);
        return inputs_of_compilation(command, product.parent_path());
    });
}

fs::path Toolchain::build(const Compilation& compilation) const {
    const std::string source = compilation.file.empty() ? kTextFile : compilation.file.string();
    // Without the second, a function with hundreds of loops is gone over again after each change to one.
    const std::vector<std::string> for_a_card{"-fpass-plugin=" + plugin_.string(), "-mllvm", "-cgpp-huge-func=300"};
    // The cache has checked the header's inputs already.
    const auto compile =
        joined({compiler_}, compilation.common_flags, output_flags(),
               std::vector<std::string>{"-include-pch", precompiled(compilation), "-Xclang", "-fno-validate-pch"},
               compilation.is_for_a_card ? for_a_card : std::vector<std::string>(), compilation.flags,
               std::vector<std::string>{"-c", "-xc++", source, "-o", "kernel.o"});
    return kernel_cache().find_or_build(key_of(compile) + '\0' + compilation.text, ".so", [&](const fs::path& product) {
        const fs::path folder = product.parent_path();
        if (compilation.file.empty()) {
            write_work_file(folder / kTextFile, compilation.text);
        }
        write_work_file(folder / "warnings", warnings_in(run_step(compile, folder, source)));
        write_work_file(folder / "includes", upstream_includes_of(folder));
        run_step({tools_ / "ld.lld", "-shared", "--threads=1", "--eh-frame-hdr", "-z", "noexecstack", "kernel.o",
                  library_path(), c_library(), "--format=binary", "warnings", "includes", "-o", product},
                 folder, source);
        return inputs_of_compilation(compile, folder);
    });
}

}  // namespace tilework
