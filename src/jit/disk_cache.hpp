#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tilework/base/function_ref.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// 128 bits, in hexadecimal.
std::string hash_of(std::string_view bytes);

/// A file's size and times, which change whenever it does. Empty if it is missing.
std::string stamp_of(const std::filesystem::path& file);

/// What a product depends on.
struct BuildInputs {
    std::vector<std::filesystem::path> read;
    std::vector<std::filesystem::path> absent{};  // those that would have been read, had they been there
    bool are_all_known = true;                    // if not, the product is built every time
};

/// Files that were built from other files. Any number of processes may share a folder, and may be killed at any
/// moment: a product appears whole, by renaming, before the list of its inputs that makes it count.
class DiskCache {
public:
    static constexpr uint64_t kDefaultCapacity = uint64_t{512} << 20;

    /// Throws if the folder cannot be made.
    explicit DiskCache(const std::filesystem::path& folder, uint64_t capacity = kDefaultCapacity);

    /// Makes `product` in an empty folder of its own, and says from what.
    using Build = FunctionRef<BuildInputs(const std::filesystem::path& product)>;

    /// The product for `key`, built again unless it is intact and its inputs are as they were.
    std::filesystem::path find_or_build(std::string_view key, std::string_view extension, Build build) const;

private:
    void evict() const;

    std::filesystem::path folder_;
    uint64_t capacity_;
};

}  // namespace tilework

#pragma GCC visibility pop
