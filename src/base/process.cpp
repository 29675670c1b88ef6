#include "tilework/base/process.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <sstream>

#include "tilework/base/error.hpp"
#include "tilework/base/settings.hpp"
#include "tilework/version.h"

namespace tilework {
namespace {

std::atomic<uint64_t> forks_so_far{0};

[[gnu::constructor]] void count_forks() {
    pthread_atfork(nullptr, nullptr, [] { forks_so_far.fetch_add(1, std::memory_order_relaxed); });
}

}  // namespace

uint64_t process_generation() { return forks_so_far.load(std::memory_order_relaxed); }

std::filesystem::path library_path() {
    Dl_info library{};
    TT_FATAL(dladdr(&forks_so_far, &library) != 0, "cannot find where libtilework.so was loaded from");
    return std::filesystem::canonical(library.dli_fname);
}

std::filesystem::path install_prefix() { return library_path().parent_path().parent_path(); }

std::optional<std::filesystem::path> find_program(std::initializer_list<const char*> names) {
    for (const char* name : names) {
        std::istringstream folders(environment_variable("PATH").value_or("/usr/bin:/bin"));
        for (std::string folder; std::getline(folders, folder, ':');) {
            if (auto program = std::filesystem::path(folder) / name; access(program.c_str(), X_OK) == 0) {
                return program;
            }
        }
    }
    return std::nullopt;
}

const char* version() { return TILEWORK_VERSION; }

}  // namespace tilework
