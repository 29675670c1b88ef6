#include "tilework/observe/check/launch/upstream_headers.hpp"

#include <algorithm>
#include <sstream>

#include "tilework/base/process.hpp"
#include "tilework/base/text_file.hpp"

namespace tilework::check {

UpstreamHeaders::UpstreamHeaders(std::string_view section) {
    const std::string table = read_text_file(install_prefix() / "include/tilework/api/kernel/upstream_headers.txt");
    std::istringstream words(table.substr(table.find(section) + section.size()));
    std::string path;
    bool are_names = false;
    for (std::string word; words >> word && !word.starts_with('[');) {
        if (word.ends_with(':')) {
            path = word.substr(0, word.size() - 1);
            includes_[path];
            are_names = false;
        } else if (are_names) {
            givers_[word].push_back(path);
        } else {
            are_names = word.ends_with(';');
            if (word != ";") {
                includes_[path].push_back(word.substr(0, word.find(';')));
            }
        }
    }
}

const UpstreamHeaders& UpstreamHeaders::for_kernels(bool that_compute) {
    static const UpstreamHeaders compute("[compute]");
    static const UpstreamHeaders dataflow("[dataflow]");
    return that_compute ? compute : dataflow;
}

UpstreamHeaders::Lists::const_iterator UpstreamHeaders::row_for(std::string_view path) const {
    constexpr std::string_view kFromTheRoot = "tt_metal/hw/inc/";
    const auto own = includes_.find(path.substr(path.starts_with(kFromTheRoot) ? kFromTheRoot.size() : 0));
    const std::string_view name = path.substr(path.rfind('/') + 1);
    return own != includes_.end() ? own : std::ranges::find_if(includes_, [&](const auto& row) {
        return row.first.ends_with('*') &&
               name.starts_with(std::string_view(row.first).substr(0, row.first.size() - 1));
    });
}

std::optional<UpstreamHeaders::Paths> UpstreamHeaders::reached_from(std::vector<std::string_view> paths) const {
    Paths reached;
    while (!paths.empty()) {
        const auto row = row_for(paths.back());
        paths.pop_back();
        if (row == includes_.end()) {
            return std::nullopt;
        }
        if (reached.insert(row->first).second) {
            paths.insert(paths.end(), row->second.begin(), row->second.end());
        }
    }
    return reached;
}

std::optional<std::string_view> UpstreamHeaders::missing_for(std::string_view name, const Paths& reached) const {
    const auto givers = givers_.find(name);
    if (givers == givers_.end() ||
        std::ranges::any_of(givers->second, [&](const std::string& path) { return reached.contains(path); })) {
        return std::nullopt;
    }
    // Kernels get the parts of this one through it.
    const auto common = includes_.find("api/compute/common.h");
    const std::string& giver = givers->second.front();
    return common != includes_.end() && std::ranges::count(common->second, giver) != 0 ? common->first : giver;
}

}  // namespace tilework::check
