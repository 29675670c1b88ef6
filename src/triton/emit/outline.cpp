#include "tilework/triton/emit/outline.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "tilework/base/function_ref.hpp"
#include "tilework/base/text.hpp"

namespace tilework::triton {
namespace {

// Up to this, a kernel stays one function, whose loops share what they compute.
constexpr size_t kLongestWholeKernel = 30'000;
constexpr char kLiteralMark = '\2';

using Variables = std::map<std::string, Variable, std::less<>>;

/// As `Code::name` makes them.
bool is_made_name(std::string_view word) {
    return word.size() > 1 && std::string_view("vatinL").find(word[0]) != std::string_view::npos &&
           word.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

/// Replaces each identifier and number. `change` is also given the text that follows.
std::string map_words(std::string_view text, FunctionRef<std::string(std::string_view, std::string_view)> change) {
    const auto is_in_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    std::string result;
    while (!text.empty()) {
        const size_t length = std::ranges::find_if_not(text, is_in_word) - text.begin();
        result += length == 0 ? std::string(1, text[0]) : change(text.substr(0, length), text.substr(length));
        text.remove_prefix(std::max<size_t>(length, 1));
    }
    return result;
}

class Assembler {
public:
    Assembler(std::string_view body, const std::vector<Step>& steps, const Variables& variables)
        : body_(body), steps_(steps), variables_(variables), calls_(steps.size()) {}

    std::string run() && {
        size_t size = body_.size();
        count_mentions(body_);
        for (const Step& step : steps_) {
            size += step.is_cold ? 0 : step.text.size();
            count_mentions(step.text);
        }
        for (size_t i = 0; i < steps_.size(); ++i) {
            if (steps_[i].is_cold || size > kLongestWholeKernel) {
                add_call(i);
            }
        }
        std::string text = "using namespace tw;\n";
        for (auto& [shape, members] : functions_) {
            text += define(shape, members);
        }
        text +=
            "extern \"C\" void tw_triton_program(const TwProgram* program) {\n    const u32 zero = unseen_zero();\n";
        for (const auto& [name, variable] : variables_) {
            text += moved_.contains(name) ? "" : fmt::format("    {}\n", variable.declaration);
        }
        size_t next = 0;
        for (const char letter : body_) {
            if (letter != kStepMark) {
                text += letter;
            } else {
                text += calls_[next].empty() ? steps_[next].text : calls_[next];
                ++next;
            }
        }
        return text + "}\n";
    }

private:
    /// What steps must have in common to share a function.
    struct Shape {
        bool is_cold;
        std::string parameters{};
        std::string body{};
        auto operator<=>(const Shape&) const = default;
    };
    struct Member {
        size_t step;
        std::string arguments{};
        std::vector<std::string> literals{};
    };

    void count_mentions(std::string_view text) {
        std::set<std::string_view> seen;
        map_words(text, [&](std::string_view word, std::string_view /*rest*/) {
            if (is_made_name(word) && seen.insert(word).second) {
                ++mentions_[word];
            }
            return std::string();
        });
    }

    void add_call(size_t index) {
        Shape shape{steps_[index].is_cold};
        Member member{index};
        std::vector<std::string_view> names;
        std::set<std::string_view> written;
        const std::string body = map_words(steps_[index].text, [&](std::string_view word, std::string_view rest) {
            if (word.starts_with("0x") && word.ends_with("ULL")) {
                member.literals.emplace_back(word);
                return std::string(1, kLiteralMark);
            }
            if (!is_made_name(word)) {
                return std::string(word);
            }
            if (rest.starts_with(" = ") || rest.starts_with(" |= ") || rest.starts_with(" &= ")) {
                written.insert(word);
            }
            const size_t number = std::ranges::find(names, word) - names.begin();
            names.resize(std::max(names.size(), number + 1), word);
            return fmt::format("x{}", number);
        });
        // A variable is copied in and out, since a reference in a loop would keep it from being vectorised.
        std::string ending;
        for (size_t i = 0; i < names.size(); ++i) {
            const auto found = variables_.find(names[i]);
            if (found == variables_.end()) {
                continue;
            }
            const std::string& type = found->second.type;
            if (names[i][0] == 'v' && mentions_[names[i]] == 1) {
                shape.body += fmt::format("    {} x{}{{}};\n", type, i);
                moved_.insert(found->first);
                continue;
            }
            member.arguments += fmt::format(", {}", names[i]);
            if (written.contains(names[i])) {
                shape.parameters += fmt::format(", {}& r{}", type, i);
                shape.body += fmt::format("    {0} x{1} = r{1};\n", type, i);
                ending += fmt::format("    r{0} = x{0};\n", i);
            } else {
                shape.parameters += fmt::format(", {} x{}", type, i);
            }
        }
        shape.body += body + ending;
        functions_[std::move(shape)].push_back(std::move(member));
    }

    /// The literals in which its members differ become parameters.
    std::string define(const Shape& shape, std::vector<Member>& members) {
        std::string parameters = shape.parameters;
        std::map<std::vector<std::string>, size_t> varying;
        std::string body;
        size_t slot = 0;
        for (const char letter : shape.body) {
            if (letter != kLiteralMark) {
                body += letter;
                continue;
            }
            std::vector<std::string> values;
            std::ranges::transform(members, std::back_inserter(values),
                                   [&](const Member& member) { return member.literals[slot]; });
            ++slot;
            if (std::ranges::count(values, values[0]) == std::ssize(values)) {
                body += values[0];
                continue;
            }
            const auto [entry, is_new] = varying.try_emplace(values, varying.size());
            body += fmt::format("k{}", entry->second);
            if (is_new) {
                parameters += fmt::format(", u64 k{}", entry->second);
                for (size_t i = 0; i < members.size(); ++i) {
                    members[i].arguments += ", " + values[i];
                }
            }
        }
        for (const Member& member : members) {
            calls_[member.step] = fmt::format("    step{}(program{});\n", members[0].step, member.arguments);
        }
        return fmt::format(
            "[[gnu::noinline{}]] static void step{}(const TwProgram* program{}) {{\n"
            "    const u32 zero = unseen_zero();\n{}}}\n",
            shape.is_cold ? ", clang::optnone" : "", members[0].step, parameters, body);
    }

    std::string_view body_;
    const std::vector<Step>& steps_;
    const Variables& variables_;
    std::map<std::string_view, size_t> mentions_;  // in how many steps, and the body
    std::map<Shape, std::vector<Member>> functions_;
    std::vector<std::string> calls_;  // empty for a step that stays where it is
    std::set<std::string> moved_;
};

}  // namespace

std::string assemble(std::string_view body, const std::vector<Step>& steps, const Variables& variables) {
    return Assembler(body, steps, variables).run();
}

}  // namespace tilework::triton
