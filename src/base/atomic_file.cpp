#include "tilework/base/atomic_file.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <optional>
#include <random>
#include <vector>

#include "tilework/base/error.hpp"

namespace tilework {
namespace {

namespace fs = std::filesystem;
using Parts = std::span<const std::span<const std::byte>>;

constexpr const char* kAccessList = "system.posix_acl_access";

bool write_all(int descriptor, Parts parts) {
    for (std::span<const std::byte> rest : parts) {
        while (!rest.empty()) {
            const ssize_t written = write(descriptor, rest.data(), rest.size());
            if (written < 0 && errno != EINTR) {
                return false;
            }
            rest = rest.subspan(std::max<ssize_t>(written, 0));
        }
    }
    return true;
}

/// The name that a chain of links ends in, which need not exist. None if it is an open descriptor's, as /dev/stdout is.
std::optional<fs::path> end_of_links(fs::path file) {
    std::error_code ignored;
    while (fs::is_symlink(file, ignored)) {
        const fs::path folder = fs::canonical(fs::absolute(file).parent_path());
        if (folder.native().starts_with("/proc/")) {
            return std::nullopt;
        }
        file = folder / fs::read_symlink(file);
    }
    return file;
}

/// Nobody may read the draft who could not read the old file.
bool inherit_permissions(int draft, const fs::path& file, const struct stat& old) {
    const bool keeps_group = fchown(draft, old.st_uid, old.st_gid) == 0 || fchown(draft, -1, old.st_gid) == 0;
    std::vector<char> list(XATTR_SIZE_MAX);
    const ssize_t size = getxattr(file.c_str(), kAccessList, list.data(), list.size());
    if (size < 0) {
        fremovexattr(draft, kAccessList);  // the folder's default
    } else if (fsetxattr(draft, kAccessList, list.data(), size, 0) != 0) {
        return false;
    }
    const mode_t mode = old.st_mode & (S_IRWXU | S_IRWXO | (keeps_group ? S_IRWXG : 0));
    return fchmod(draft, mode) == 0 || errno == EPERM;  // some file systems have no modes
}

/// Each of these gives zero, or the cause of its failure.
int write_in_place(const fs::path& file, Parts parts) {
    const int descriptor = open(file.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor < 0) {
        return errno;
    }
    const int error = write_all(descriptor, parts) ? 0 : errno;
    close(descriptor);
    return error;
}

int write_and_rename(const fs::path& file, const struct stat* old, Parts parts) {
    // A process id would not do: containers that share a folder have the same ones.
    std::random_device entropy;
    const fs::path draft = file.parent_path() / fmt::format(".tilework-{:08x}{:08x}.tmp", entropy(), entropy());
    const int descriptor = open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old != nullptr ? 0600 : 0666);
    if (descriptor < 0) {
        return errno;
    }
    const bool is_done = write_all(descriptor, parts) &&
                         (old == nullptr || inherit_permissions(descriptor, file, *old)) &&
                         fdatasync(descriptor) == 0 && rename(draft.c_str(), file.c_str()) == 0;
    const int error = is_done ? 0 : errno;
    close(descriptor);
    if (!is_done) {
        unlink(draft.c_str());
    }
    return error;
}

int write_to(const fs::path& file, Parts parts) {
    struct stat old{};
    const bool exists = stat(file.c_str(), &old) == 0;
    // Renaming would get round a file's being read-only.
    if (exists ? faccessat(AT_FDCWD, file.c_str(), W_OK, AT_EACCESS) != 0 : errno != ENOENT) {
        return errno;
    }
    const std::optional<fs::path> target = !exists || S_ISREG(old.st_mode) ? end_of_links(file) : std::nullopt;
    return target ? write_and_rename(*target, exists ? &old : nullptr, parts) : write_in_place(file, parts);
}

}  // namespace

void replace_file(const fs::path& file, Parts parts) {
    const int error = write_to(file, parts);
    TT_FATAL(error == 0, "cannot write {}: {}", file.string(), std::strerror(error));
}

}  // namespace tilework
