#include "tilework/jit/compiler_inputs.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <set>
#include <sstream>

#include "tilework/base/settings.hpp"
#include "tilework/base/text_file.hpp"

namespace tilework {
namespace {

namespace fs = std::filesystem;

constexpr std::array kSearchPathVariables{"CPATH", "CPLUS_INCLUDE_PATH"};

std::set<fs::path> searched_folders(const std::vector<std::string>& command) {
    std::set<fs::path> folders{"/usr/local/include", "/usr/include"};
    for (const std::string& word : command) {
        for (const std::string_view flag : {"-I", "-idirafter"}) {
            if (word.starts_with(flag)) {
                folders.emplace(word.substr(flag.size()));
            }
        }
    }
    for (const char* variable : kSearchPathVariables) {
        std::istringstream list(environment_variable(variable).value_or(""));
        for (std::string folder; std::getline(list, folder, ':');) {
            folders.emplace(folder);
        }
    }
    // clang runs in an empty folder.
    std::erase_if(folders, [](const fs::path& folder) { return folder.is_relative(); });
    return folders;
}

/// The headers that a source asks for, whatever conditions are around the requests.
struct HeaderRequests {
    explicit HeaderRequests(std::string_view text) {
        constexpr std::string_view kKeyword = "include";
        for (size_t at = text.find(kKeyword); at != std::string_view::npos; at = text.find(kKeyword, at + 1)) {
            const std::string_view before = text.substr(0, at);
            std::string_view after = text.substr(at + kKeyword.size());
            after = without_blanks(after.substr(after.starts_with("_next") ? sizeof("next") : 0));
            if (before.ends_with("__has_") && after.starts_with('(')) {
                probes_for_a_macro = !take_name(without_blanks(after.substr(1))) || probes_for_a_macro;
            } else if (before.substr(0, before.find_last_not_of(" \t") + 1).ends_with('#')) {
                includes_a_macro = !take_name(after) || includes_a_macro;
            }
        }
    }

    static std::string_view without_blanks(std::string_view text) {
        return text.substr(std::min(text.find_first_not_of(" \t\\\n"), text.size()));
    }

    bool take_name(std::string_view text) {
        if (!text.starts_with('"') && !text.starts_with('<')) {
            return false;
        }
        (text.starts_with('"') ? quoted : angled).emplace(text.substr(1, text.find_first_of("\">\n", 1) - 1));
        return true;
    }

    std::set<fs::path> quoted;
    std::set<fs::path> angled;
    bool includes_a_macro = false;
    bool probes_for_a_macro = false;
};

/// Every name by which these files may have been included.
std::set<fs::path> endings_of(const std::set<fs::path>& files) {
    std::set<fs::path> endings;
    for (const fs::path& file : files) {
        const std::string& text = file.native();
        for (size_t slash = text.find('/'); slash != std::string::npos; slash = text.find('/', slash + 1)) {
            endings.emplace(text.substr(slash + 1));
        }
    }
    return endings;
}

class Lookups {
public:
    explicit Lookups(std::set<fs::path> read) : found_(std::move(read)) {}

    /// Only the first missing part of a path is noted, which then stands for all the names below it.
    void look_for(const fs::path& name, fs::path place) {
        std::error_code ignored;
        for (const fs::path& part : name) {
            place /= part;
            if (absent_.contains(place) || !fs::exists(place, ignored)) {
                absent_.insert(place);
                return;
            }
        }
        // Even if clang did not read it, since it may have appeared after clang looked.
        if (fs::is_regular_file(place, ignored)) {
            found_.insert(place);
        }
    }

    BuildInputs inputs(bool are_all_known) const {
        return {{found_.begin(), found_.end()}, {absent_.begin(), absent_.end()}, are_all_known};
    }

private:
    std::set<fs::path> found_;
    std::set<fs::path> absent_;
};

}  // namespace

std::set<fs::path> read_dependencies(const fs::path& folder) {
    std::ifstream rule(folder / kDependencyFile);
    std::set<fs::path> files;
    std::string word;
    rule >> word;  // the target
    word.clear();
    for (char letter = 0; rule.get(letter);) {
        const int next = rule.peek();
        if ((letter == '\\' && (next == ' ' || next == '#')) || (letter == '$' && next == '$')) {
            word += static_cast<char>(rule.get());
        } else if (letter != ' ' && letter != '\n' && (letter != '\\' || next != '\n')) {
            word += letter;
        } else if (!word.empty()) {
            files.insert(folder / word);
            word.clear();
        }
    }
    return files;
}

std::string compiler_environment() {
    std::string values = environment_variable("CCC_OVERRIDE_OPTIONS").value_or("");
    for (const char* variable : kSearchPathVariables) {
        values.append(1, '\0').append(environment_variable(variable).value_or(""));
    }
    return values;
}

BuildInputs inputs_of_compilation(const std::vector<std::string>& command, const fs::path& folder) {
    const std::set<fs::path> sources = read_dependencies(folder);
    Lookups lookups(sources);
    std::set<fs::path> names;
    bool are_all_known = true;
    for (const fs::path& source : sources) {
        if (std::error_code ignored; source.extension() == ".pch" || !fs::is_regular_file(source, ignored)) {
            continue;
        }
        HeaderRequests requests(read_text_file(source));
        are_all_known = are_all_known && !requests.probes_for_a_macro;
        if (requests.includes_a_macro) {
            requests.quoted.merge(endings_of(sources));
        }
        if (source.parent_path() != folder) {
            for (const fs::path& name : requests.quoted) {
                lookups.look_for(name, source.parent_path());
            }
        }
        names.merge(requests.quoted);
        names.merge(requests.angled);
    }
    for (const fs::path& searched : searched_folders(command)) {
        for (const fs::path& name : names) {
            lookups.look_for(name, searched);
        }
    }
    return lookups.inputs(are_all_known);
}

}  // namespace tilework
