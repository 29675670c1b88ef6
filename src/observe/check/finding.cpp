#include "tilework/observe/check/finding.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tilework/jit/source_text.hpp"

namespace tilework::check {

std::optional<Kind> kind_named(std::string_view name) {
    const auto* found = std::ranges::find(kKindNames, name);
    return found != kKindNames.end() ? std::optional(static_cast<Kind>(found - kKindNames.begin())) : std::nullopt;
}

Place place_in(const std::string& file, uint32_t line, std::string_view source) {
    return {file, line, source.empty() ? line_of_file(file, line) : line_of_source(source, line)};
}

std::string Finding::identity() const {
    // All kernels made from strings have one file name, so the text tells them apart.
    const auto key_of = [](const Place& at) { return fmt::format("{}:{}:{}", at.file, at.line, at.text); };
    std::string here = key_of(place);
    std::string other = kind == Kind::Race && !related.empty() ? key_of(related.front().place) : "";
    if (other < here) {
        std::swap(here, other);  // either side of a race may come first
    }
    return fmt::format("{}\n{}\n{}\n{}", name_of(kind), here, other, place.line == 0 || is_warning ? message : "");
}

Finding* FindingList::find(const std::string& identity) {
    const auto found = by_identity_.find(identity);
    return found != by_identity_.end() ? &findings_[found->second] : nullptr;
}

Finding& FindingList::add(const Finding& finding) {
    const auto [entry, is_new] = by_identity_.try_emplace(finding.identity(), findings_.size());
    if (is_new) {
        return findings_.emplace_back(finding);
    }
    Finding& earlier = findings_[entry->second];
    earlier.count += finding.count;
    return earlier;
}

size_t FindingList::failures() const { return std::ranges::count_if(findings_, &Finding::is_failure); }

}  // namespace tilework::check
