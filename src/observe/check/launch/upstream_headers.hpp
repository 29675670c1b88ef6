#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace tilework::check {

/// What each of upstream's headers gives one kind of kernel, from api/kernel/upstream_headers.txt. Tilework's own
/// headers declare everything at once, so only this tells that a card's compiler would miss a name.
class UpstreamHeaders {
public:
    using Paths = std::set<std::string_view>;

    static const UpstreamHeaders& for_kernels(bool that_compute);

    /// With all that they include in turn. Nothing if one is unknown, as those of other releases are: it may give
    /// anything.
    std::optional<Paths> reached_from(std::vector<std::string_view> paths) const;
    /// The header to add for a function or class. Nothing if it needs none, has one, or is unknown.
    std::optional<std::string_view> missing_for(std::string_view name, const Paths& reached) const;

private:
    using Lists = std::map<std::string, std::vector<std::string>, std::less<>>;

    explicit UpstreamHeaders(std::string_view section);
    Lists::const_iterator row_for(std::string_view path) const;

    Lists includes_;  // by path
    Lists givers_;    // by name; the usual one first
};

}  // namespace tilework::check
