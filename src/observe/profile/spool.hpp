#pragma once

#include <filesystem>
#include <string_view>

#pragma GCC visibility push(default)

namespace tilework::profile {

/// Names the folder in which each process under `tilework profile` keeps a file of records.
inline constexpr const char* kSpoolVariable = "TILEWORK_PROFILE_SPOOL";

/// This process's file. It is written through a shared mapping: so a record costs no system call, and is safe at once,
/// however the process ends. Zeros follow the last one.
class Spool {
public:
    /// Throws with the cause.
    explicit Spool(const std::filesystem::path& folder);
    ~Spool();
    Spool(const Spool&) = delete;
    Spool& operator=(const Spool&) = delete;

    /// Throws if the file cannot grow. There is then still room for `append_last`.
    void append(std::string_view record);
    /// For a short record.
    void append_last(std::string_view record);

private:
    void move_window(size_t wanted);

    std::filesystem::path file_;
    char* window_ = nullptr;
    size_t window_start_ = 0;
    size_t window_bytes_ = 0;
    size_t used_ = 0;  // of the window
};

}  // namespace tilework::profile

#pragma GCC visibility pop
