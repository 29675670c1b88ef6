#include "tilework/triton/emit/ptx_syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>
#include <map>

namespace tilework::triton::ptx {
namespace {

constexpr uint32_t kMostRegisters = 1 << 12;

/// A program is one thread, its memory is coherent, and a launch begins once the one before has ended.
bool has_no_effect(std::string_view name) {
    static constexpr std::array kNames{"griddepcontrol", "membar", "fence", "prefetch", "prefetchu", "nanosleep"};
    return std::ranges::count(kNames, name) != 0;
}

class Parser {
public:
    Parser(std::string_view text, uint32_t parameters)
        : rest_(text), parameters_(parameters), program_{parameters, {}} {}

    Program run() && {
        while (skip_space(), !rest_.empty()) {
            if (take('{')) {
                scopes_.emplace_back();
            } else if (scopes_.size() > 1 && take('}')) {
                scopes_.pop_back();
            } else if (!take(';')) {
                statement();
            }
        }
        return std::move(program_);
    }

private:
    void skip_to(std::string_view end) { rest_.remove_prefix(std::min(rest_.find(end), rest_.size())); }

    void skip_space() {
        for (size_t before = 0; before != rest_.size();) {
            before = rest_.size();
            rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
            if (rest_.starts_with("//")) {
                skip_to("\n");
            } else if (rest_.starts_with("/*")) {
                skip_to("*/");
                rest_.remove_prefix(std::min<size_t>(2, rest_.size()));
            }
        }
    }

    bool take(char letter) {
        skip_space();
        const bool is_there = rest_.starts_with(letter);
        rest_.remove_prefix(is_there ? 1 : 0);
        return is_there;
    }

    [[noreturn]] void fail(std::string_view wanted) const {
        throw Refusal(
            fmt::format("expected {} before `{}`", wanted, rest_.substr(0, std::min<size_t>(rest_.find('\n'), 24))));
    }

    void expect(char letter) {
        if (!take(letter)) {
            fail(fmt::format("`{}`", letter));
        }
    }

    std::string_view word() {
        skip_space();
        size_t length = 0;
        for (; length < rest_.size(); ++length) {
            const unsigned char letter = rest_[length];
            const bool is_exponents_sign = (letter == '-' || letter == '+') && length > 1 &&
                                           std::isdigit(rest_[0]) != 0 && std::isalpha(rest_[1]) == 0 &&
                                           std::tolower(rest_[length - 1]) == 'e';
            if (std::isalnum(letter) == 0 && std::string_view("_.%:").find(rest_[length]) == std::string_view::npos &&
                !is_exponents_sign) {
                break;
            }
        }
        if (length == 0) {
            fail("a name or a number");
        }
        const std::string_view found = rest_.substr(0, length);
        rest_.remove_prefix(length);
        return found;
    }

    uint64_t whole_number(std::string_view digits, int base) const {
        uint64_t value = 0;
        const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), value, base);
        if (error != std::errc{} || stop != digits.end()) {
            throw Refusal(fmt::format("`{}` is not a number", digits));
        }
        return value;
    }

    Operand number(std::string_view text, bool is_negative) const {
        const auto real = [&](double value) {
            return Operand{Operand::Kind::Real, std::bit_cast<uint64_t>(is_negative ? -value : value)};
        };
        const int form = text.size() > 2 && text[0] == '0' ? std::tolower(text[1]) : 0;
        if (form == 'f') {
            return real(std::bit_cast<float>(static_cast<uint32_t>(whole_number(text.substr(2), 16))));
        }
        if (form == 'd') {
            return real(std::bit_cast<double>(whole_number(text.substr(2), 16)));
        }
        if (double value = 0; form != 'x' && text.find_first_of(".eE") != std::string_view::npos &&
                              std::from_chars(text.begin(), text.end(), value).ptr == text.end()) {
            return real(value);
        }
        text.remove_suffix(text.ends_with('U') ? 1 : 0);
        const uint64_t value = form == 'x' || form == 'b' ? whole_number(text.substr(2), form == 'x' ? 16 : 2)
                                                          : whole_number(text, text[0] == '0' ? 8 : 10);
        return {Operand::Kind::Integer, is_negative ? -value : value};
    }

    Operand operand() {
        if (!take('{')) {
            return scalar();
        }
        Operand vector{Operand::Kind::Vector};
        do {
            vector.parts.push_back(scalar());
        } while (take(','));
        expect('}');
        return vector;
    }

    Operand scalar() {
        const bool is_negated = take('!');
        if (take('$')) {
            const bool is_braced = take('{');
            const uint64_t index = whole_number(word(), 10);
            if (index >= parameters_ || (is_braced && !take('}'))) {
                throw Refusal(fmt::format("it has no operand ${}", index));
            }
            return {Operand::Kind::Register, index, is_negated};
        }
        const bool is_negative = take('-');
        const std::string_view text = word();
        if (std::isdigit(text[0]) != 0) {
            return number(text, is_negative);
        }
        for (auto scope = scopes_.rbegin(); scope != scopes_.rend() && !is_negative; ++scope) {
            if (const auto found = scope->find(text); found != scope->end()) {
                return {Operand::Kind::Register, found->second, is_negated};
            }
        }
        if (text == "%globaltimer" || text == "%clock" || text == "%clock64") {
            return {Operand::Kind::Clock};
        }
        if (text != "_" && text != "%smid") {
            throw Refusal(fmt::format("the register {} is not declared, or not implemented", text));
        }
        return {text == "_" ? Operand::Kind::Sink : Operand::Kind::Integer};
    }

    void declare() {
        std::string_view name = word();
        for (; name.starts_with('.'); name = word()) {
            if (name.starts_with(".v")) {
                throw Refusal("vector registers are not implemented");
            }
        }
        for (;; name = word()) {
            const bool is_family = take('<');
            const uint64_t count = is_family ? whole_number(word(), 10) : 1;
            if (count > kMostRegisters - std::min(program_.registers, kMostRegisters) || (is_family && !take('>'))) {
                fail(fmt::format("at most {} registers", kMostRegisters));
            }
            for (uint64_t i = 0; i < count; ++i) {
                scopes_.back()[is_family ? fmt::format("{}{}", name, i) : std::string(name)] = program_.registers++;
            }
            if (!take(',')) {
                expect(';');
                return;
            }
        }
    }

    void statement() {
        Instruction instruction;
        if (take('@')) {
            instruction.guard.push_back(scalar());
        }
        std::string_view spelling = word();
        if (spelling.starts_with(".reg")) {
            declare();
            return;
        }
        instruction.spelling = spelling;
        instruction.name = spelling.substr(0, spelling.find('.'));
        if (has_no_effect(instruction.name) || spelling == "bar.sync") {
            skip_to(";");
            return;
        }
        while (spelling.find('.') != std::string_view::npos) {
            spelling.remove_prefix(spelling.find('.') + 1);
            instruction.modifiers.emplace_back(spelling.substr(0, spelling.find('.')));
        }
        if (instruction.modifiers.empty() || instruction.name == "bra" ||
            rest_.substr(0, rest_.find(';')).find('[') != std::string_view::npos) {
            throw Refusal(
                fmt::format("`{}` is not implemented: no jump is, nor any access to memory", instruction.spelling));
        }
        do {
            instruction.operands.push_back(operand());
        } while (take(','));
        expect(';');
        program_.instructions.push_back(std::move(instruction));
    }

    std::string_view rest_;
    uint32_t parameters_;
    Program program_;
    std::vector<std::map<std::string, uint32_t, std::less<>>> scopes_{1};
};

}  // namespace

Program parse(std::string_view text, uint32_t parameters) { return Parser(text, parameters).run(); }

}  // namespace tilework::triton::ptx
