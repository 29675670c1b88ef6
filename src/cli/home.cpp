#include <array>
#include <fstream>

#include "commands.hpp"
#include "tilework/base/error.hpp"
#include "tilework/base/process.hpp"
#include "tilework/jit/subprocess.hpp"

namespace tilework::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMarker = ".tilework-home";

/// Where upstream keeps each part of our include paths.
struct HeaderPlace {
    const char* part;
    const char* place;
};
constexpr std::array kHeaderPlaces{
    HeaderPlace{"", "build/include"},
    HeaderPlace{"", "tt_metal/api"},
    HeaderPlace{"hostdevcommon", "tt_metal/hostdevcommon/api/hostdevcommon"},
    HeaderPlace{"umd", "tt_metal/third_party/umd/device/api/umd"},
    HeaderPlace{"tt_stl", "tt_stl/tt_stl"},
    HeaderPlace{"ttnn", "ttnn/api/ttnn"},
    HeaderPlace{"ttnn", "ttnn/cpp/ttnn"},
};

// A build may name any one of these, so each leads on to our own headers.
constexpr std::array kIncludeFolders{
    ".", "build/include", "tt_metal", "tt_metal/api", "tt_metal/api/tt-metalium", "ttnn/api", "ttnn/cpp"};

// CMake turns the path of a library with no soname, as these are, into -lNAME: hence the last two.
constexpr std::array kLibraries{"libtt_metal.so", "libdevice.so", "libtt-umd.so", "libtt_stl.so",  "libttnn.so",
                                "_ttnn.so",       "_ttnncpp.so",  "lib_ttnn.so",  "lib_ttnncpp.so"};

void write_file(const fs::path& path, const std::string& text) {
    fs::create_directories(path.parent_path());
    fs::remove(path);
    std::ofstream file(path);
    TT_FATAL(file << text << std::flush, "home: cannot write {}", path.string());
}

void link(const fs::path& target, const fs::path& name) {
    fs::create_directories(name.parent_path());
    fs::remove(name);
    fs::create_symlink(target, name);
}

void copy_headers(const fs::path& from, const fs::path& to) {
    fs::create_directories(to);
    fs::copy(from, to, fs::copy_options::recursive | fs::copy_options::overwrite_existing);
}

void write_headers(const fs::path& home, bool api_2024) {
    const fs::path ours = install_prefix() / "include/tilework";
    for (const auto& [part, place] : kHeaderPlaces) {
        copy_headers(ours / "upstream" / part, home / place);
    }
    if (api_2024) {
        for (const char* place : {".", "build/include", "tt_metal/api", "ttnn/api", "ttnn/cpp"}) {
            copy_headers(ours / "upstream_2024", home / place);
        }
    }
    for (const char* folder : kIncludeFolders) {
        link(ours, home / folder / "tilework");
        for (const char* part : {"carried/fmt", "upstream/fmt"}) {
            if (fs::exists(ours / part)) {
                copy_headers(ours / part, home / folder / "fmt");
            }
        }
    }
    for (const char* library : {"xtensor", "xtl"}) {
        if (fs::exists(ours / "carried" / library)) {
            copy_headers(ours / "carried" / library, home / "build/include" / library);
        }
    }
}

void write_libraries(const fs::path& home) {
    const fs::path ours = install_prefix() / "lib";
    const fs::path lib = home / "build/lib";
    for (const fs::path& name : {library_path().filename(), fs::path("libtilework.so")}) {
        link(library_path(), lib / name);
    }
    if (fs::exists(ours / "tilework")) {
        link(ours / "tilework", lib / "tilework");
        for (const char* name : {TILEWORK_FMT_LIBRARY, "libfmt.so"}) {
            link(ours / "tilework" / TILEWORK_FMT_LIBRARY, lib / name);
        }
    }
    // Linker scripts, since one name has to bring both libraries.
    const fs::path fmt_library = lib / TILEWORK_FMT_LIBRARY;
    const std::string script =
        fmt::format("INPUT(\"{}\" {})\n", (lib / "libtilework.so").string(),
                    fs::exists(fmt_library) ? '"' + fmt_library.string() + '"' : TILEWORK_FMT_LIBRARY);
    for (const char* name : kLibraries) {
        write_file(lib / name, script);
    }
    for (const char* package : {"tt-metalium", "tt-nn"}) {
        write_file(lib / "cmake" / package / fmt::format("{}-config.cmake", package),
                   fmt::format("include([==[{}]==])\n", (ours / "cmake/Tilework/TileworkConfig.cmake").string()));
    }
    for (const char* sibling : {"lib64", "tt_metal", "ttnn"}) {
        link("lib", home / "build" / sibling);
    }
    for (const char* sibling : {"build_Release", "build_Debug"}) {
        link("build", home / sibling);
    }
}

}  // namespace

int write_home(const std::string& folder, bool api_2024) {
    const fs::path home = fs::weakly_canonical(fs::absolute(folder));
    TT_FATAL(home.string().find('"') == std::string::npos,
             "home: a linker script cannot name {}, which has a double quote", home.string());
    // Each API has a marker of its own, since the other's headers would stay behind.
    const fs::path marker = home / fmt::format("{}{}", kMarker, api_2024 ? "-2024" : "");
    TT_FATAL(!fs::exists(home) || (fs::is_directory(home) && (fs::is_empty(home) || fs::exists(marker))),
             "home: {} exists, and is neither an empty folder nor one that this command wrote for the same API",
             home.string());
    write_file(marker, "Written by `tilework home`, which may overwrite anything here.\n");
    write_headers(home, api_2024);
    write_libraries(home);

    fmt::print(
        "export TT_METAL_HOME={0}\nexport TT_METAL_LIB={1}\nexport "
        "LD_LIBRARY_PATH={1}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}\n",
        quoted_for_shell(home.string()), quoted_for_shell((home / "build/lib").string()));
    return 0;
}

}  // namespace tilework::cli
