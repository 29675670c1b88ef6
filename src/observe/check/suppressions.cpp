#include "tilework/observe/check/suppressions.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "tilework/base/error.hpp"
#include "tilework/base/text.hpp"
#include "tilework/base/text_file.hpp"

namespace tilework::check {
namespace {

constexpr std::string_view kBlanks = " \t";

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
    return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

/// Pasting from a web page leaves no-break spaces.
std::string with_plain_spaces(std::string text) {
    constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
    for (size_t at = text.find(kNoBreakSpace); at != std::string::npos; at = text.find(kNoBreakSpace, at)) {
        text.replace(at, kNoBreakSpace.size(), " ");
    }
    return text;
}

/// Where " -- " starts, with blanks of any kind around it.
size_t find_separator(std::string_view text) {
    for (size_t at = text.find("--", 1); at != std::string_view::npos; at = text.find("--", at + 1)) {
        if (trimmed(text.substr(at - 1, 1)).empty() && trimmed(text.substr(at + 2, 1)).empty()) {
            return at;
        }
    }
    return text.size();
}

}  // namespace

Suppressions::Suppressions(const std::filesystem::path& file) {
    std::istringstream lines(
        with_plain_spaces(on_behalf_of("the suppression file", [&] { return read_text_file(file); })));
    uint32_t number = 0;
    for (std::string line; std::getline(lines, line);) {
        ++number;
        if (const std::string_view text = trimmed(line); !text.empty() && !text.starts_with('#')) {
            on_behalf_of(fmt::format("{}:{}", file.string(), number), [&] { add_rule(text); });
        }
    }
}

void Suppressions::add_rule(std::string_view text) {
    const std::string_view word = text.substr(0, text.find_first_of(kBlanks));
    const std::string_view rest = text.substr(word.size());
    if (word == "version") {
        TT_FATAL(trimmed(rest) == "1", "this Tilework reads version 1 of the format, not version {}", trimmed(rest));
        return;
    }
    Rule rule{kind_named(word), {}};
    TT_FATAL(rule.kind || word == "*", "a rule is 'KIND FILE[:LINE] -- REASON', and '{}' is neither * nor one of {}",
             word, join(kKindNames));
    const size_t separator = find_separator(rest);
    std::string_view place = trimmed(rest.substr(0, separator));
    TT_FATAL(!place.empty(), "the rule names no file; it is 'KIND FILE[:LINE] -- REASON'");
    TT_FATAL(separator != rest.size() && !trimmed(rest.substr(separator + 2)).empty(),
             "the rule gives no reason; end it with ' -- REASON'");
    if (const size_t colon = place.rfind(':');
        colon != std::string_view::npos && place.find_first_of("/.", colon) == std::string_view::npos) {
        const std::string_view digits = trimmed(place.substr(colon + 1));
        const auto [end, error] = std::from_chars(digits.begin(), digits.end(), rule.line);
        TT_FATAL(error == std::errc{} && end == digits.end() && rule.line != 0, "'{}' is not a line number", digits);
        place = trimmed(place.substr(0, colon));
    }
    rule.pattern = place.starts_with("./") ? place.substr(2) : place;
    rules_.push_back(std::move(rule));
}

bool Suppressions::Rule::covers(const Place& place) const {
    if (line != 0 && line != place.line) {
        return false;
    }
    for (size_t start = 0; start < place.file.size();
         start = std::min(place.file.find('/', start), place.file.size()) + 1) {
        const std::string ending = place.file.substr(start);
        if (ending == pattern || fnmatch(pattern.c_str(), ending.c_str(), 0) == 0) {
            return true;
        }
    }
    return pattern == "*";
}

bool Suppressions::covers(const Finding& finding) const {
    return std::ranges::any_of(rules_, [&](const Rule& rule) {
        const bool other_side =
            finding.kind == Kind::Race && !finding.related.empty() && rule.covers(finding.related.front().place);
        return rule.kind.value_or(finding.kind) == finding.kind && (rule.covers(finding.place) || other_side);
    });
}

}  // namespace tilework::check
