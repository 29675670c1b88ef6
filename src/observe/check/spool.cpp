#include "tilework/observe/check/spool.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <iomanip>
#include <sstream>
#include <utility>

#include "tilework/base/error.hpp"
#include "tilework/base/spool_file.hpp"

namespace tilework::check {
namespace {

// A line is a process's name, one of these, and the rest.
constexpr char kStarted = 'P';
constexpr char kFound = 'F';
constexpr char kRaised = 'R';
constexpr char kStep = 'S';

/// A mode that marks the spool as incomplete. Changing a mode takes neither disk space nor a descriptor.
constexpr mode_t kIncomplete = S_IRWXU;
constexpr mode_t kComplete = S_IRUSR | S_IWUSR;

std::string on_one_line(std::string text) {
    std::ranges::replace(text, '\n', ' ');
    return text;
}

/// Once a reader has gone, the name of its descriptor may be that of somebody's file.
std::optional<struct stat> status_of(const std::string& file, uint64_t inode) {
    struct stat status{};
    return stat(file.c_str(), &status) == 0 && status.st_ino == inode ? std::optional(status) : std::nullopt;
}

uint64_t set_up(int descriptor, const std::string& file) {
    struct stat status{};
    TT_FATAL(descriptor >= 0 && fchmod(descriptor, kComplete) == 0 && fstat(descriptor, &status) == 0,
             "findings cannot be recorded in {}: {}", file, std::strerror(errno));
    return status.st_ino;
}

std::string own_proc_folder() {
    std::error_code ignored;
    return std::filesystem::canonical("/proc/self", ignored);
}

}  // namespace

std::optional<SpoolWriter> SpoolWriter::named_by(const char* variable) {
    SpoolWriter writer;
    std::istringstream address(environment_variable(variable).value_or(""));
    if (!std::getline(address >> writer.inode_ >> std::ws, writer.file_, '\0')) {
        return std::nullopt;
    }
    writer.process_ = spool_file_in({});
    return writer.append(kStarted, {}) ? std::optional(writer) : std::nullopt;
}

/// No descriptor is kept, since programs close those that they do not know, and then reuse their numbers.
bool SpoolWriter::append(char kind, const std::string& text) const {
    if (!status_of(file_, inode_)) {
        return false;
    }
    const std::string line = fmt::format("{} {} {}\n", process_, kind, text);
    const int descriptor = open(file_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    const bool is_written = std::cmp_equal(::write(descriptor, line.data(), line.size()), line.size());
    if (close(descriptor) != 0 || !is_written) {
        chmod(file_.c_str(), kIncomplete);
        return false;
    }
    return true;
}

bool SpoolWriter::write(const Finding& finding) const { return append(kFound, to_record(finding)); }

bool SpoolWriter::write_raised(const Finding& finding) const { return append(kRaised, to_record(finding)); }

bool SpoolWriter::write(const Step& step) const {
    std::ostringstream line;
    line << static_cast<int>(step.role) << ' ' << step.digest << ' ' << std::quoted(on_one_line(step.label)) << ' '
         << std::quoted(on_one_line(step.file)) << ' ' << step.line;
    return append(kStep, line.str());
}

Spool::Spool()
    : descriptor_(memfd_create("tilework-findings", MFD_CLOEXEC)),
      file_(fmt::format("{}/fd/{}", own_proc_folder(), descriptor_)),
      inode_(set_up(descriptor_, "memory")) {}

Spool::Spool(const std::filesystem::path& file)
    : descriptor_(open(file.c_str(), O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, kComplete)),
      file_(file),
      inode_(set_up(descriptor_, file_)) {}

Spool::~Spool() { close(descriptor_); }

std::string Spool::address() const { return fmt::format("{} {}", inode_, file_); }

bool Spool::is_complete() const {
    const auto status = status_of(file_, inode_);
    return !is_damaged_ && status && (status->st_mode & S_IRWXU) == kComplete;
}

FindingList Spool::poll() {
    FindingList found;
    struct stat status{};
    if (fstat(descriptor_, &status) != 0 || status.st_ino != inode_ || status.st_size <= read_) {
        return found;
    }
    std::string added(status.st_size - read_, '\0');
    added.resize(std::max<ssize_t>(pread(descriptor_, added.data(), added.size(), read_), 0));
    added.resize(added.rfind('\n') + 1);
    read_ += std::ssize(added);
    std::istringstream lines(std::move(added));
    for (std::string line; std::getline(lines, line);) {
        try {
            take(line, found);
        } catch (const std::exception&) {
            is_damaged_ = true;  // a full disk cut it short
        }
    }
    return found;
}

void Spool::take(const std::string& line, FindingList& found) {
    std::istringstream words(line);
    std::string name;
    char kind = 0;
    words >> name >> kind;
    Process& process = processes_[name];
    if (kind == kStep) {
        Step& step = process.steps.emplace_back();
        int role = 0;
        words >> role >> step.digest >> std::quoted(step.label) >> std::quoted(step.file) >> step.line;
        step.role = static_cast<Step::Role>(role);
    } else if (kind == kRaised) {
        raised_.add(from_record(line.substr(words.tellg())));
    } else if (kind == kFound) {
        Finding finding = from_record(line.substr(words.tellg()));
        finding.count -= std::exchange(process.counts[finding.identity()], finding.count);
        found.add(finding);
    }
}

std::vector<std::vector<Step>> Spool::steps() const {
    std::vector<std::vector<Step>> all;
    for (const auto& [name, process] : processes_) {
        if (!process.steps.empty()) {
            all.push_back(process.steps);
        }
    }
    return all;
}

}  // namespace tilework::check
