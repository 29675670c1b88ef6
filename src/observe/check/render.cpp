#include <fmt/core.h>
#include <unistd.h>

#include "tilework/base/settings.hpp"
#include "tilework/observe/check/finding.hpp"

namespace tilework::check {
namespace {

constexpr std::string_view kBold = "1";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kGreen = "1;32";
constexpr std::string_view kMagenta = "1;35";
constexpr std::string_view kCyan = "1;36";

/// Users' text must not drive their terminal.
std::string printable(std::string_view text) {
    std::string shown;
    for (const char letter : text) {
        const bool is_control = static_cast<unsigned char>(letter) < ' ' && letter != '\t';
        shown += is_control ? fmt::format("\\x{:02x}", static_cast<int>(letter)) : std::string(1, letter);
    }
    return shown;
}

/// Later lines are indented, so that none reads as a finding of its own.
std::string paragraph(std::string_view message) {
    const size_t end = message.find('\n');
    const std::string first = printable(message.substr(0, end)) + '\n';
    return end == std::string_view::npos ? first : first + "    " + paragraph(message.substr(end + 1));
}

class Page {
public:
    explicit Page(bool in_colour) : in_colour_(in_colour) {}

    void headline(const Place& place, std::string_view label, std::string_view colour, std::string_view message) {
        if (!place.file.empty()) {
            put(place.line != 0 ? fmt::format("{}:{}: ", place.file, place.line) : place.file + ": ", kBold);
        }
        put(fmt::format("{}: ", label), colour);
        text_ += paragraph(message);
        if (!place.text.empty()) {
            text_ += fmt::format("{:6} | {}\n", place.line, printable(place.text));
        }
    }
    void detail(std::string_view label, std::string_view colour, std::string_view message) {
        put(fmt::format("{:>6}: ", label), colour);
        text_ += paragraph(message);
    }
    const std::string& text() const { return text_; }

private:
    void put(std::string_view words, std::string_view colour) {
        text_ += in_colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", colour, printable(words)) : printable(words);
    }

    bool in_colour_;
    std::string text_;
};

}  // namespace

std::string render(const Finding& finding, bool in_colour) {
    Page page(in_colour);
    page.headline(finding.place, fmt::format("{}: {}", finding.is_warning ? "warning" : "error", name_of(finding.kind)),
                  finding.is_warning ? kMagenta : kRed, finding.message);
    if (finding.core) {
        page.detail(
            "in", kBold,
            fmt::format("{} on core ({}, {}) of chip {}{}", finding.kernel, (*finding.core)[0], (*finding.core)[1],
                        finding.chip.value_or(0),
                        finding.count > 1 ? fmt::format("; {} times over cores and launches", finding.count) : ""));
    } else if (finding.program) {
        const auto [x, y, z] = *finding.program;
        page.detail(
            "in", kBold,
            fmt::format("{}, program ({}, {}, {}){}", finding.kernel, x, y, z,
                        finding.count > 1 ? fmt::format("; {} times over programs and launches", finding.count) : ""));
    } else if (finding.count > 1 && !finding.is_warning) {
        page.detail("seen", kBold, fmt::format("{} times", finding.count));
    }
    for (const Note& note : finding.related) {
        page.headline(note.place, "note", kCyan, note.message);
    }
    if (!finding.fix.empty()) {
        page.detail("fix", kGreen, finding.fix);
    }
    if (finding.seed != 0) {
        page.detail("replay", kBold, fmt::format("tilework check --seed {} -- ...", finding.seed));
    }
    return page.text();
}

bool wants_colour() {
    return isatty(STDERR_FILENO) != 0 && !environment_variable("NO_COLOR") && environment_variable("TERM") != "dumb";
}

}  // namespace tilework::check
