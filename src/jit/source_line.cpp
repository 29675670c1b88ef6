#include "tilework/jit/source_line.hpp"

#include <fmt/core.h>

#include <charconv>
#include <map>
#include <mutex>
#include <sstream>

#include "tilework/base/process.hpp"
#include "tilework/jit/llvm_tools.hpp"
#include "tilework/jit/subprocess.hpp"
#include "tilework/jit/users_code.hpp"

namespace tilework {
namespace {

std::string symbolize(const std::filesystem::path& object, uint64_t address) {
    const std::string hex = fmt::format("{:#x}", address);
    try {
        if (const auto llvm = find_llvm_tool("llvm-symbolizer")) {
            return run_process({*llvm, "--no-debuginfod", "--functions=none", "--output-style=GNU", "--inlines",
                                "--obj=" + object.string(), hex})
                .output;
        }
        const auto binutils = find_program({"addr2line"});
        return binutils ? run_process({*binutils, "--inlines", "--exe=" + object.string(), hex}).output : "";
    } catch (const std::runtime_error&) {
        return {};  // what is being reported matters more than its line
    }
}

}  // namespace

std::optional<SourceLine> users_line_at(const std::filesystem::path& object, uint64_t address) {
    struct Answers {
        std::mutex mutex;
        std::map<std::pair<std::filesystem::path, uint64_t>, std::optional<SourceLine>> lines;
    };
    auto& answers = per_process<Answers>();
    const std::scoped_lock lock(answers.mutex);
    const auto [answer, is_new] = answers.lines.try_emplace({object, address});
    std::istringstream output(is_new ? symbolize(object, address) : "");
    for (std::string text; !answer->second && std::getline(output, text);) {
        const size_t colon = text.rfind(':');
        SourceLine line{std::filesystem::path(text.substr(0, colon)).lexically_normal()};
        if (colon != std::string::npos) {
            std::from_chars(text.data() + colon + 1, text.data() + text.size(), line.line);
        }
        answer->second = line.line != 0 && is_users_file(line.file.native()) ? std::optional(line) : std::nullopt;
    }
    return answer->second;
}

}  // namespace tilework
