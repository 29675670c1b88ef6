#include <algorithm>
#include <cctype>

#include "tilework/base/debugging.hpp"
#include "tilework/base/process.hpp"
#include "tilework/base/settings.hpp"
#include "tilework/base/text.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/jit/diagnostics.hpp"
#include "tilework/tensix/abi.h"
#include "tilework/tensix/kernel_image.hpp"
#include "tilework/tensix/meter.hpp"
#include "tilework/tile/target.hpp"

namespace tilework {
namespace {

namespace fs = std::filesystem;

std::atomic<bool> kernels_checked = false;
std::atomic<bool> kernels_metered = false;
std::atomic<bool> is_estimating = false;

fs::path kernel_api_folder() { return install_prefix() / "include/tilework/api/kernel"; }

/// Where relative kernel paths and kernels' own includes are looked for, in upstream's order.
std::vector<fs::path> kernel_roots() {
    std::vector<fs::path> roots{fs::current_path()};
    for (const char* name : {"TT_METAL_KERNEL_PATH", "TT_METAL_RUNTIME_ROOT", "TT_METAL_HOME"}) {
        if (const auto root = environment_variable(name)) {
            roots.push_back(fs::absolute(*root));
        }
    }
    return roots;
}

/// Where upstream's tree has the kernels that we have our own of. Elsewhere, its files of those names do other things.
constexpr auto kStockFolders = std::to_array<std::string_view>({
    "ttnn/cpp/ttnn/kernel/dataflow",
    "ttnn/cpp/ttnn/operations/data_movement/sharded/device/kernels/dataflow",
    "ttnn/cpp/ttnn/operations/eltwise/binary/device/kernels/dataflow",
    "ttnn/cpp/ttnn/operations/eltwise/unary/device/kernels/dataflow",
});

bool is_in_a_stock_folder(const fs::path& path) {
    return std::ranges::any_of(kernel_roots(), [&](const fs::path& root) {
        const fs::path below = (root / path).lexically_normal().lexically_relative(root.lexically_normal());
        return std::ranges::count(kStockFolders, below.parent_path().native()) != 0;
    });
}

/// What upstream's build searches below the root of a tt-metal tree, in its order.
std::vector<fs::path> include_folders_below(const fs::path& root, ARCH arch, bool computes) {
    std::vector<fs::path> folders{root, root / "ttnn", root / "ttnn/cpp"};
    const fs::path metal = root / "tt_metal";
    if (std::error_code ignored; !fs::is_directory(metal, ignored)) {
        return folders;
    }
    const std::string chip = describe(arch);
    const fs::path kernels = metal / "hw/ckernels" / chip / "metal";
    const fs::path family = metal / "hw/inc/internal/tt-1xx";
    const fs::path registers = family / (arch == ARCH::WORMHOLE_B0 ? "wormhole" : chip);
    const fs::path llk = metal / "tt-llk" / ("tt_llk_" + chip);
    folders.insert(folders.end(), {metal / "hw/inc", metal / "tt-llk/common", metal / "tt-llk/tools/include",
                                   metal / "hostdevcommon/api", metal / "api"});
    if (computes) {
        folders.push_back(root / "runtime/sfpi/include");
    }
    folders.insert(folders.end(),
                   {kernels / "common", kernels / "llk_io", family, registers, registers / (chip + "_defines"),
                    registers / "noc", llk / "common/inc", llk / "llk_lib"});
    if (arch == ARCH::BLACKHOLE) {
        folders.push_back(llk / "llk_lib/hal");
    }
    if (computes) {
        folders.insert(folders.end(), {kernels / "llk_api", kernels / "llk_api/llk_sfpu"});
    }
    folders.push_back(metal / "hw/firmware/src/tt-1xx");
    return folders;
}

std::vector<std::string> common_kernel_flags() {
    const std::string include = install_prefix() / "include";
    std::vector<std::string> flags{
        "-std=c++20", "-fPIC", "-DTILEWORK_KERNEL", "-I" + include, "-fno-exceptions", "-fno-rtti",
        "-fno-threadsafe-statics", "-fno-c++-static-destructors", "-fno-math-errno", "-ffp-contract=off", "-fwrapv",
        // As on the card: a pointer fits 32 bits, address 0 is memory, char is unsigned, and loops may be endless.
        "-fms-extensions", "-fno-delete-null-pointer-checks", "-fno-strict-aliasing", "-funsigned-char",
        "-fno-finite-loops",
        // So that every fault and call has a line.
        "-fno-optimize-sibling-calls", "-fstack-clash-protection",
        // What upstream's GCC lets pass.
        "-Wno-c++11-narrowing", "-Wno-register", "-Wno-invalid-constexpr", "-Wno-enum-constexpr-conversion",
        "-Wno-missing-template-arg-list-after-template-kw"};
    if (are_kernels_checked()) {
        // The names tell the pass an SFPI expression's temporaries from variables.
        flags.insert(flags.end(), {"-DTILEWORK_CHECKED", "-fno-discard-value-names"});
    }
    if (is_being_debugged()) {
        flags.insert(flags.end(), {"-O0", "-g"});
    } else {
        flags.insert(flags.end(), {"-O2", "-gline-tables-only"});
    }
    const std::vector<std::string> targets = simd_targets();
    if (std::ranges::find(targets, "AVX2") != targets.end()) {
        flags.insert(flags.end(), {"-mavx2", "-mfma", "-mbmi2"});
    }
    return flags;
}

std::string string_literal(std::string_view text) {
    std::string literal = "\"";
    for (const unsigned char letter : text) {
        literal += fmt::format("\\{:03o}", letter);
    }
    return literal + '"';
}

using Defines = std::map<std::string, std::string>;

void define_chip(Defines& defines, const ChipSpec& chip) {
    defines[chip.arch == ARCH::GRAYSKULL   ? "ARCH_GRAYSKULL"
            : chip.arch == ARCH::BLACKHOLE ? "ARCH_BLACKHOLE"
                                           : "ARCH_WORMHOLE"] = "1";
    defines["NUM_DRAM_BANKS"] = std::to_string(chip.dram_banks);
    defines["NUM_L1_BANKS"] = std::to_string(chip.cores());
    defines["DRAM_ALIGNMENT"] = std::to_string(chip.dram_alignment);
    defines["MEM_L1_SIZE"] = std::to_string(chip.l1_bytes);
    if (is_2d_fabric(tt::tt_fabric::GetFabricConfig())) {
        defines["FABRIC_2D"] = "1";
    }
    if (const size_t payload = tt::tt_fabric::get_tt_fabric_max_payload_size_bytes(); payload != kPacketPayload) {
        defines["TILEWORK_PACKET_PAYLOAD"] = std::to_string(payload);
    }
}

void define_processor(Defines& defines, const KernelSource& source) {
    defines["NOC_INDEX"] = std::to_string(source.noc);
    if (are_kernels_metered()) {
        defines["TILEWORK_ZONES"] = "1";
    }
    if (source.kind != ProcessorKind::Compute) {
        defines[source.kind == ProcessorKind::DataMovement0 ? "COMPILE_FOR_BRISC" : "COMPILE_FOR_NCRISC"] = "1";
        return;
    }
    for (const char* name : {"COMPILE_FOR_TRISC", "TRISC_UNPACK", "TRISC_MATH", "TRISC_PACK"}) {
        defines[name] = "1";
    }
    defines["TILEWORK_FP32_DEST"] = source.compute.fp32_dest_acc_en ? "1" : "0";
    defines["TILEWORK_FULL_SYNC"] = source.compute.dst_full_sync_en ? "1" : "0";
    defines["TILEWORK_APPROX"] = source.compute.math_approx_mode ? "1" : "0";
    defines["TILEWORK_FIDELITY"] = std::to_string(source.compute.math_fidelity);
}

void define_constants(Defines& defines, const KernelSource& source, std::span<const CbIndexSpec> cbs) {
    defines["KERNEL_COMPILE_TIME_ARGS"] = join(source.compile_args, ",");
    std::string& named = defines["TILEWORK_NAMED_ARGS"];
    for (const auto& [name, value] : source.named_compile_args) {
        named += fmt::format("{{{},{}}},", string_literal(name), value);
    }
    std::string& formats = defines["TILEWORK_CB_FORMATS"];
    for (const CbIndexSpec& cb : cbs) {
        formats +=
            fmt::format("{{{},{},{},{}}},", cb.index, static_cast<int>(cb.format), cb.tile_height, cb.tile_width);
    }
}

/// The formats of the buffers on any of a kernel's cores.
std::vector<CbIndexSpec> cbs_seen_by(const KernelSpec& kernel, const ProgramSpec& program) {
    std::vector<CbIndexSpec> seen;
    for (const CbSpec& cb : program.cbs) {
        const bool shares_a_core = std::ranges::any_of(cb.cores.ranges(), [&](const CoreRange& range) {
            return std::ranges::any_of(kernel.cores.ranges(),
                                       [&](const CoreRange& other) { return range.intersects(other); });
        });
        if (shares_a_core) {
            seen.insert(seen.end(), cb.indices.begin(), cb.indices.end());
        }
    }

    return seen;
}

}  // namespace

void set_kernels_checked(bool checked) { kernels_checked = checked; }
bool are_kernels_checked() { return kernels_checked; }
void set_kernels_metered(bool metered) { kernels_metered = metered; }
bool are_kernels_metered() { return kernels_metered; }
void set_estimating(bool estimating) { is_estimating = estimating; }
bool are_host_sites_wanted() { return kernels_checked || kernels_metered || is_estimating; }

fs::path find_kernel_file(const fs::path& path) {
    std::vector<fs::path> places{path};
    if (path.is_relative()) {
        places = kernel_roots();
        std::ranges::for_each(places, [&](fs::path& root) { root /= path; });
    }
    if (is_in_a_stock_folder(path)) {
        places.push_back(kernel_api_folder() / "stock" / path.filename());
    }
    std::string looked;
    for (const fs::path& place : places) {
        if (std::error_code ignored; fs::is_regular_file(place, ignored)) {
            return place;
        }
        looked += "\n  " + place.string();
    }
    TT_THROW("Kernel file {} doesn't exist in any of the searched paths! TT_METAL_KERNEL_PATH adds one to these:{}",
             path.string(), looked);
}

Compilation compilation_of(const KernelSource& source, const ChipSpec& chip, std::span<const CbIndexSpec> cbs) {
    const bool computes = source.kind == ProcessorKind::Compute;
    Compilation compilation{source.file.empty() ? fs::path() : fs::absolute(source.file), source.text,
                            kernel_api_folder() / (computes ? "for_compute.h" : "for_dataflow.h"),
                            common_kernel_flags(), warning_flags()};
    std::vector<std::string>& flags = compilation.flags;

    Defines defines;
    define_chip(defines, chip);
    define_processor(defines, source);
    define_constants(defines, source, cbs);
    for (auto [name, value] : source.defines) {
        const bool is_a_name =
            !name.empty() && (std::isalpha(static_cast<unsigned char>(name.front())) != 0 || name.front() == '_');
        TT_FATAL(is_a_name && name.find_first_of("=\n\r") == std::string::npos,
                 "a kernel cannot have a define called '{}'", name);
        std::ranges::replace_if(value, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
        defines[name] = value;
    }
    for (const auto& [name, value] : defines) {
        flags.push_back(fmt::format("-D{}={}", name, value));
    }
    flags.insert(flags.end(), {"-include", "tilework/api/kernel/configured.h"});

    // Ours come first, so that a real tt-metal tree at a root does not supply its own API.
    flags.push_back("-I" + (install_prefix() / "include/tilework/upstream_kernel").string());
    if (!source.file.empty()) {
        flags.push_back("-I" + compilation.file.parent_path().string());
    }
    for (const fs::path& folder : source.include_folders) {
        flags.push_back("-I" + fs::absolute(folder).string());
    }
    for (const fs::path& root : kernel_roots()) {
        for (const fs::path& folder : include_folders_below(root, chip.arch, computes)) {
            flags.push_back("-idirafter" + folder.string());
        }
    }
    return compilation;
}

void compile_program(ProgramSpec& program, const ChipSpec& chip) {
    if (program.images.size() == program.kernels.size() &&
        (program.images.empty() || program.images.front()->is_checked() == are_kernels_checked())) {
        return;
    }
    std::vector<std::shared_ptr<const KernelImage>> images(program.kernels.size());
    run_tasks(images.size(), [&](size_t i) {
        const KernelSpec& kernel = program.kernels[i];
        images[i] = std::make_shared<KernelImage>(compilation_of(kernel.source, chip, cbs_seen_by(kernel, program)));
    });
    program.images = std::move(images);
}

}  // namespace tilework
