#include "tilework/observe/profile/spool.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>

#include "tilework/base/math.hpp"
#include "tilework/base/spool_file.hpp"

namespace tilework::profile {
namespace {

constexpr size_t kWindowBytes = size_t{256} << 10;
constexpr size_t kKeptForLast = 1024;

/// Blocks are taken now, since a full disk would otherwise be a SIGBUS later.
int reserve_blocks(int descriptor, size_t start, size_t bytes) {
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && start + bytes > limit.rlim_cur) {
        return EFBIG;  // to try would raise SIGXFSZ
    }
    int error = EINTR;
    while (error == EINTR) {
        error = posix_fallocate(descriptor, static_cast<off_t>(start), static_cast<off_t>(bytes));
    }
    return error;
}

}  // namespace

Spool::Spool(const std::filesystem::path& folder) : file_(spool_file_in(folder)) { move_window(0); }

Spool::~Spool() { munmap(window_, window_bytes_); }

/// No descriptor is kept, since programs close those that they do not know.
void Spool::move_window(size_t wanted) {
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const size_t start = window_start_ + used_ / page * page;
    const size_t bytes = round_up(used_ % page + wanted + kKeptForLast, kWindowBytes);
    const int descriptor = open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    int error = descriptor < 0 ? errno : reserve_blocks(descriptor, start, bytes);
    void* mapped = MAP_FAILED;
    if (error == 0) {
        mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, static_cast<off_t>(start));
        error = errno;
    }
    close(descriptor);
    TT_FATAL(mapped != MAP_FAILED, "cannot write in {}: {}", file_.parent_path().string(), std::strerror(error));
    if (window_ != nullptr) {
        munmap(window_, window_bytes_);
    }
    window_ = static_cast<char*>(mapped);
    window_start_ = start;
    window_bytes_ = bytes;
    used_ %= page;
}

void Spool::append(std::string_view record) {
    if (used_ + record.size() + kKeptForLast > window_bytes_) {
        move_window(record.size());
    }
    append_last(record);
}

void Spool::append_last(std::string_view record) {
    if (used_ + record.size() > window_bytes_) {
        return;
    }
    // The tag goes last, so that a record is there whole or not at all.
    std::ranges::copy(record.substr(1), window_ + used_ + 1);
    std::atomic_ref(window_[used_]).store(record.front(), std::memory_order_release);
    used_ += record.size();
}

}  // namespace tilework::profile
