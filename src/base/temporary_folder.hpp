#pragma once

#include <filesystem>
#include <string_view>

#pragma GCC visibility push(default)

namespace tilework {

/// A new, empty folder, which is removed with all that it holds.
class TemporaryFolder {
public:
    /// Under TMPDIR.
    explicit TemporaryFolder(std::string_view prefix);
    /// If `parent` cannot be written, the error says what it is for and which variable chooses another.
    TemporaryFolder(const std::filesystem::path& parent, std::string_view prefix, std::string_view purpose,
                    std::string_view variable);
    ~TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace tilework

#pragma GCC visibility pop
