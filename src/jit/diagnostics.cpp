#include "tilework/jit/diagnostics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <mutex>
#include <optional>
#include <set>
#include <sstream>

#include "tilework/base/process.hpp"
#include "tilework/jit/users_code.hpp"

namespace tilework {
namespace {

/// clang's names for what upstream's GCC flags warn of: -Wall, but for unused variables and functions.
constexpr auto kCardsWarnings = std::to_array<std::string_view>({
    "#warnings",
    "array-bounds",
    "char-subscripts",
    "comment",
    "dangling-else",
    "deprecated-declarations",
    "division-by-zero",
    "infinite-recursion",
    "int-in-bool-context",
    "integer-overflow",
    "logical-not-parentheses",
    "logical-op-parentheses",
    "bitwise-op-parentheses",
    "shift-op-parentheses",
    "misleading-indentation",
    "parentheses",
    "reorder-ctor",
    "return-stack-address",
    "return-type",
    "shift-count-negative",
    "shift-count-overflow",
    "sign-compare",
    "sizeof-array-argument",
    "sizeof-pointer-div",
    "sometimes-uninitialized",
    "switch",
    "uninitialized",
    "unsequenced",
    "unused-but-set-variable",
    "unused-comparison",
    "unused-label",
    "unused-result",
    "unused-value",
});

/// A line of the form "file:line:column: level: text".
struct Remark {
    std::string place;
    std::string level;
    std::string text;

    std::string_view file() const { return std::string_view(place).substr(0, place.find(':')); }
    bool is_users() const { return place.find(':') != std::string::npos && is_users_file(file()); }
};

std::optional<Remark> remark_of(const std::string& line) {
    for (const std::string level : {"fatal error", "error", "warning", "note"}) {
        const size_t at = line.starts_with(level + ": ") ? 0 : line.find(": " + level + ": ");
        // Quoted source is indented, or follows its line's number and a bar.
        if (at != std::string::npos && !line.starts_with(' ') && line.find(" | ") > at) {
            return Remark{line.substr(0, at), level, line.substr(line.find(level + ": ", at) + level.size() + 2)};
        }
    }
    return std::nullopt;
}

/// An error or a warning, with its notes.
struct Diagnostic {
    std::vector<Remark> includers;  // from the outermost
    std::vector<Remark> remarks;
    std::string text;

    bool is_warning() const { return !remarks.empty() && remarks.front().level == "warning"; }
};

std::vector<Diagnostic> diagnostics_of(std::string_view output) {
    constexpr std::string_view kIncluded = "In file included from ";
    std::vector<Diagnostic> all(1);
    Diagnostic pending;
    std::istringstream lines{std::string(output)};
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with(kIncluded)) {
            pending.includers.push_back({line.substr(kIncluded.size(), line.size() - kIncluded.size() - 1), "", ""});
            pending.text += line + '\n';
        } else if (const auto remark = remark_of(line)) {
            if (remark->level != "note") {
                all.push_back({pending.includers, {}, ""});
            }
            all.back().remarks.push_back(*remark);
            all.back().text += pending.text + line + '\n';
            pending = {};
        } else if (!line.ends_with(" generated.")) {
            all.back().text += line + '\n';
        }
    }
    return all;
}

/// Where the user's code asked for what failed: in a call, a macro, a template or an #include.
std::string users_place_of(const Diagnostic& error) {
    if (const auto own = std::ranges::find_if(error.remarks, &Remark::is_users); own != error.remarks.end()) {
        return own->place;
    }
    std::string innermost;
    for (const Remark& includer : error.includers) {
        innermost = includer.is_users() ? includer.place : innermost;
    }
    return innermost;
}

bool is_worth_showing(const Diagnostic& warning) {
    const Remark& first = warning.remarks.front();
    const auto is_of_kind = [&](std::string_view kind) { return first.text.ends_with(fmt::format("[-W{}]", kind)); };
    // Our macros do not expand to what upstream's do.
    const auto blames_our_macro = [](const Remark& note) {
        return note.text.starts_with("expanded from") && !note.is_users();
    };
    return first.is_users() && std::ranges::any_of(kCardsWarnings, is_of_kind) &&
           std::ranges::none_of(warning.remarks, blames_our_macro);
}

}  // namespace

std::vector<std::string> warning_flags() {
    // Pointers are 32 bits wide on a card.
    std::vector<std::string> flags{"-Wno-int-to-pointer-cast", "-Wno-pointer-to-int-cast", "-Wno-psabi"};
    for (const std::string_view kind : kCardsWarnings) {
        flags.push_back(fmt::format("-W{}", kind));
    }
    return flags;
}

std::string errors_in(std::string_view output) {
    std::string errors;
    for (const Diagnostic& error : diagnostics_of(output)) {
        if (error.is_warning()) {
            continue;
        }
        if (errors.empty() && !error.remarks.empty()) {
            const Remark& first = error.remarks.front();
            if (const std::string place = users_place_of(error); !place.empty() && !error.text.starts_with(place)) {
                errors = fmt::format("{}: {}: {}\n", place, first.level, first.text);
            }
        }
        errors += error.text;
    }
    return errors;
}

std::string warnings_in(std::string_view output) {
    std::string warnings;
    for (const Diagnostic& warning : diagnostics_of(output)) {
        if (warning.is_warning() && is_worth_showing(warning)) {
            // Without its includers, so that a header's warning is the same in every kernel.
            warnings += warning.text.substr(warning.text.find(warning.remarks.front().place + ": warning")) + '\0';
        }
    }
    return warnings;
}

void show_new_warnings(std::string_view warnings) {
    struct ShownWarnings {
        std::mutex mutex;
        std::set<std::string> lines;
    };
    auto& shown = per_process<ShownWarnings>();
    const std::scoped_lock lock(shown.mutex);
    std::istringstream list{std::string(warnings)};
    for (std::string warning; std::getline(list, warning, '\0');) {
        // The message and the quoted line, since a template's notes differ in each use and all strings have one name.
        if (shown.lines.insert(warning.substr(0, warning.find('\n', warning.find('\n') + 1))).second) {
            std::fputs(warning.c_str(), stderr);
        }
    }
}

}  // namespace tilework
