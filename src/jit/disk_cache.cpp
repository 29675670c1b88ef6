#include "tilework/jit/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <iomanip>
#include <map>
#include <sstream>

#include "tilework/base/error.hpp"
#include "tilework/base/temporary_folder.hpp"

namespace tilework {
namespace {

namespace fs = std::filesystem;

// Anything used this lately may be about to be opened by another process.
constexpr std::chrono::minutes kKeptAtLeast{2};
constexpr std::chrono::hours kAbandonedAfter{1};
constexpr std::string_view kWorkPrefix = "building-";
constexpr std::string_view kLacks = "lacks";

std::string hash_of_file(const fs::path& file) {
    std::ostringstream contents;
    contents << std::ifstream(file, std::ios::binary).rdbuf();
    return hash_of(contents.view());
}

/// Marks a file as used through its access time, which its stamp leaves out.
void mark_used(const fs::path& file) {
    const std::array<timespec, 2> times{{{0, UTIME_NOW}, {0, UTIME_OMIT}}};
    utimensat(AT_FDCWD, file.c_str(), times.data(), 0);
}

/// One line for each folder, with the names that it lacks. There are thousands of those, and a folder whose stamp
/// is the same still lacks them all.
void write_absent(std::ostream& lines, const std::vector<fs::path>& absent, fs::file_time_type started) {
    std::map<fs::path, std::vector<fs::path>> by_folder;
    for (const fs::path& file : absent) {
        by_folder[file.parent_path()].push_back(file);
    }
    for (const auto& [folder, files] : by_folder) {
        const std::string stamp = stamp_of(folder);
        std::error_code error;
        bool is_stamp_enough = fs::last_write_time(folder, error) < started && !error;
        std::string names;
        for (const fs::path& file : files) {
            names += file.filename().string() + '/';
            // A dangling link can gain its target with no change to its folder.
            is_stamp_enough = is_stamp_enough && !fs::exists(fs::symlink_status(file, error));
        }
        lines << kLacks << ' ' << std::quoted(is_stamp_enough ? stamp : "unknown") << ' ' << folder << ' '
              << std::quoted(names) << '\n';
    }
}

bool lacks_all(const fs::path& folder, const std::string& names) {
    std::istringstream list(names);
    for (std::string name; std::getline(list, name, '/');) {
        if (!stamp_of(folder / name).empty()) {
            return false;
        }
    }
    return true;
}

/// A manifest has a line for each input and then for the product, and ends with "end". A line starts with
/// the hash of the file, or with "lacks".
std::optional<fs::path> product_if_current(const fs::path& manifest) {
    std::ifstream lines(manifest);
    std::string hash;
    std::string stamp;
    std::string names;
    fs::path file;
    while (lines >> hash && hash != "end" && lines >> std::quoted(stamp) >> file) {
        if (hash == kLacks) {
            if (!(lines >> std::quoted(names)) || (stamp_of(file) != stamp && !lacks_all(file, names))) {
                return std::nullopt;
            }
            continue;
        }
        // The product's own status changes when it is marked, so only its size and modification time are compared.
        const bool is_product = file.is_relative();
        if (is_product) {
            file = manifest.parent_path() / file;
        }
        const std::string now = stamp_of(file);
        const bool untouched = is_product ? now.starts_with(stamp.substr(0, stamp.rfind(' ') + 1)) : now == stamp;
        if (now.empty() || (!untouched && hash_of_file(file) != hash)) {
            return std::nullopt;
        }
    }
    return hash == "end" && !file.empty() ? std::optional(file) : std::nullopt;
}

}  // namespace

std::string hash_of(std::string_view bytes) {
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string stamp_of(const fs::path& file) {
    struct stat status{};
    if (stat(file.c_str(), &status) != 0) {
        return {};
    }
    return fmt::format("{} {}.{} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                       status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

DiskCache::DiskCache(const fs::path& folder, uint64_t capacity) : folder_(fs::absolute(folder)), capacity_(capacity) {
    std::error_code error;
    fs::create_directories(folder_, error);
    TT_FATAL(!error, "cannot make the cache folder {}: {}. TILEWORK_CACHE chooses another", folder_.string(),
             error.message());
}

fs::path DiskCache::find_or_build(std::string_view key, std::string_view extension, Build build) const {
    const std::string name = hash_of(key);
    const fs::path manifest = folder_ / (name + ".inputs");
    if (const auto product = product_if_current(manifest)) {
        mark_used(manifest);
        mark_used(*product);
        return *product;
    }

    const TemporaryFolder work(folder_, kWorkPrefix, "cache", "TILEWORK_CACHE");
    const auto started = fs::last_write_time(work.path());
    const fs::path built = work.path() / "product";
    std::ostringstream lines;
    const BuildInputs inputs = build(built);
    write_absent(lines, inputs.absent, started);
    bool inputs_were_still = inputs.are_all_known;
    for (const fs::path& input : inputs.read) {
        if (!input.native().starts_with(work.path().native())) {
            lines << hash_of_file(input) << ' ' << std::quoted(stamp_of(input)) << ' ' << input << '\n';
            // An input that is not there now was removed meanwhile, or has a name that clang's list cannot spell.
            std::error_code missing;
            const auto written = fs::last_write_time(input, missing);
            inputs_were_still =
                inputs_were_still && !missing && (written <= started || written > fs::file_time_type::clock::now());
        }
    }
    // Named for its contents, since the dynamic loader takes two libraries with one path to be the same.
    const std::string hash = hash_of_file(built);
    const fs::path product = fmt::format("{}{}", hash, extension);
    lines << hash << ' ' << std::quoted(stamp_of(built)) << ' ' << product << "\nend\n";
    fs::rename(built, folder_ / product);

    const fs::path draft = work.path() / "inputs";
    if (inputs_were_still && (std::ofstream(draft) << lines.view() << std::flush)) {
        fs::rename(draft, manifest);
    }
    evict();
    return folder_ / product;
}

/// Removes the least recently used files down to the capacity, and what killed builds left. Others may be doing so too.
void DiskCache::evict() const {
    const auto now = std::chrono::system_clock::now();
    std::vector<std::tuple<std::chrono::system_clock::time_point, uint64_t, fs::path>> files;
    uint64_t total = 0;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_, ignored)) {
        struct stat status{};
        if (stat(entry.path().c_str(), &status) != 0) {
            continue;
        }
        const auto used = std::chrono::system_clock::from_time_t(std::max(status.st_atime, status.st_mtime));
        if (S_ISREG(status.st_mode)) {
            total += status.st_size;
            files.emplace_back(used, status.st_size, entry.path());
        } else if (entry.path().filename().native().starts_with(kWorkPrefix) && now - used > kAbandonedAfter) {
            fs::remove_all(entry.path(), ignored);
        }
    }
    std::ranges::sort(files);
    for (const auto& [used, size, file] : files) {
        if (total > capacity_ && now - used > kKeptAtLeast) {
            fs::remove(file, ignored);
            total -= size;
        }
    }
}

}  // namespace tilework
