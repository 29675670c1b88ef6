#include "tilework/check/spool.hpp"

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <utility>

#include "tilework/base/spool_file.hpp"

namespace tilework::check {
namespace {

std::string on_one_line(std::string text) {
    std::ranges::replace(text, '\n', ' ');
    return text;
}

}  // namespace

SpoolWriter::SpoolWriter(const std::filesystem::path& folder) : file_(spool_file_in(folder)) {
    std::ofstream{file_};  // shows that something was checked
}

/// No descriptor is kept, since programs close those that they do not know, and then reuse their numbers.
bool SpoolWriter::append(const std::string& line) const {
    return (std::ofstream(file_, std::ios::binary | std::ios::app) << line + '\n').flush().good();
}

bool SpoolWriter::write(const Finding& finding) const { return append(to_record(finding)); }

void SpoolWriter::write(const Step& step) const {
    std::ostringstream line;
    line << static_cast<int>(step.role) << ' ' << step.digest << ' ' << std::quoted(on_one_line(step.label)) << ' '
         << std::quoted(on_one_line(step.file)) << ' ' << step.line;
    append(line.str());
}

void SpoolReader::poll() {
    std::error_code ignored;
    for (const auto& entry : std::filesystem::directory_iterator(folder_, ignored)) {
        processes_.try_emplace(entry.path());
    }
    for (auto& [path, process] : processes_) {
        if (std::cmp_equal(std::filesystem::file_size(path, ignored), process.read)) {
            continue;
        }
        std::ifstream file(path, std::ios::binary);
        file.seekg(process.read);
        for (std::string line; std::getline(file, line) && !file.eof(); process.read = file.tellg()) {
            take(process, line);
        }
    }
}

void SpoolReader::take(Process& process, const std::string& line) {
    if (line.starts_with('{')) {
        Finding finding = from_record(line);
        finding.count -= std::exchange(process.counts[finding.identity()], finding.count);
        findings_.add(finding);
        return;
    }
    Step& step = process.steps.emplace_back();
    int role = 0;
    std::istringstream(line) >> role >> step.digest >> std::quoted(step.label) >> std::quoted(step.file) >> step.line;
    step.role = static_cast<Step::Role>(role);
}

std::vector<std::vector<Step>> SpoolReader::steps() const {
    std::vector<std::vector<Step>> all;
    for (const auto& [path, process] : processes_) {
        if (!process.steps.empty()) {
            all.push_back(process.steps);
        }
    }
    return all;
}

}  // namespace tilework::check
