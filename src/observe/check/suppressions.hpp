#pragma once

#include <filesystem>

#include "tilework/observe/check/finding.hpp"

#pragma GCC visibility push(default)

namespace tilework::check {

/// Findings that the user has decided to live with. docs/sanitizer.md gives the file's format.
class Suppressions {
public:
    Suppressions() = default;
    /// Throws, with the line's number, if the file is malformed.
    explicit Suppressions(const std::filesystem::path& file);

    bool covers(const Finding& finding) const;

private:
    struct Rule {
        std::optional<Kind> kind;
        std::string pattern;
        uint32_t line = 0;

        bool covers(const Place& place) const;
    };

    void add_rule(std::string_view text);

    std::vector<Rule> rules_;
};

}  // namespace tilework::check

#pragma GCC visibility pop
