#include "tilework/triton/emit/code.hpp"

#include <algorithm>

#include "tilework/base/math.hpp"

namespace tilework::triton {

Position operator+(Position low, const Position& high) {
    low.insert(low.end(), high.begin(), high.end());
    return low;
}

Position position_at(uint64_t lane, uint32_t bits) {
    Position position;
    for (uint32_t bit = 0; bit < bits; ++bit) {
        position.push_back({0, static_cast<uint32_t>(lane >> bit & 1)});
    }
    return position;
}

std::string offset_of(const Position& position) {
    std::string terms;
    uint64_t constant = 0;
    for (size_t at = 0, length = 1; at < position.size(); at += length) {
        const Bit& first = position[at];
        length = 1;
        if (first.counter == 0) {
            constant += uint64_t{first.index} << at;
            continue;
        }
        while (at + length < position.size() && position[at + length].counter == first.counter &&
               position[at + length].index == first.index + length) {
            ++length;
        }
        std::string term = fmt::format("i{}", first.counter);
        term = first.index == 0 ? term : fmt::format("({} >> {})", term, first.index);
        term = first.index + length == first.width ? term : fmt::format("({} & {})", term, (1U << length) - 1);
        terms += (terms.empty() ? "" : " + ") + (at == 0 ? term : fmt::format("{} * {}", term, uint64_t{1} << at));
    }
    return terms.empty() ? std::to_string(constant) : constant == 0 ? terms : fmt::format("{} + {}", terms, constant);
}

Code::Scope::Scope(Code& code, const std::string& head, Position counter) : code_(code), counter_(std::move(counter)) {
    const size_t offset = code.body_.size();
    code.add(head + (head.empty() ? "{" : " {"));
    code.openings_.push_back({offset, counter_.empty() ? 0 : counter_[0].counter});
}

Code::StepScope::StepScope(Code& code, bool is_cold)
    : code_(code),
      begin_(code.body_.size()),
      is_cold_(is_cold),
      is_outermost_(!code.is_in_step_ &&
                    std::ranges::count(code.openings_, 0U, &Opening::counter) == std::ssize(code.openings_)) {
    code.is_in_step_ = code.is_in_step_ || is_outermost_;
}

Code::StepScope::~StepScope() {
    if (!is_outermost_) {
        return;
    }
    code_.is_in_step_ = false;
    if (is_cold_ || code_.body_.find(" for (", begin_) != std::string::npos) {
        code_.size_of_steps_ += code_.steps_.emplace_back(Step{code_.body_.substr(begin_), is_cold_}).text.size();
        code_.body_.replace(begin_, std::string::npos, 1, kStepMark);
    }
}

Position Code::new_counter(uint32_t bits) {
    Position counter;
    ++names_;
    for (uint32_t index = 0; index < bits; ++index) {
        counter.push_back({names_, index, bits});
    }
    return counter;
}

Code::Scope Code::loop(uint32_t bits, std::string_view hint) {
    return loop(new_counter(bits), hint, "0", std::to_string(uint64_t{1} << bits));
}

Code::Scope Code::loop(const Position& counter, std::string_view hint, std::string_view begin, std::string_view end) {
    if (counter.empty()) {
        return scope();
    }
    // A short loop would be unrolled before it was vectorised, and stay scalar.
    if (hint == "TW_VECTORS" && counter.size() > 1 && counter.size() < 6) {
        hint = counter.size() < 4 ? "TW_FEW_LANES TW_ROLLED" : "TW_VECTORS TW_ROLLED";
    }
    return {*this, fmt::format("{0} for (s64 {1} = {2}; {1} < {3}; ++{1})", hint, offset_of(counter), begin, end),
            counter};
}

std::string Code::variable(std::string_view type) {
    std::string made = name('v');
    variables_[made] = {std::string(type), fmt::format("{} {}{{}};", type, made)};
    return made;
}

std::string Code::constant(std::string_view type, const std::string& value) {
    std::string made = name('t');
    line("const {} {} = {};", type, made, value);
    return made;
}

std::string Code::invariant(std::string_view type, const std::string& value, const Position& position) {
    Opening& loop = openings_.back();
    if (loop.counter == 0 || std::ranges::count(position, loop.counter, &Bit::counter) != 0) {
        return constant(type, value);
    }
    std::string made = name('t');
    const std::string text = fmt::format("const {} {} = {};\n", type, made, value);
    body_.insert(loop.offset, text);
    loop.offset += text.size();
    return made;
}

std::string Code::array(std::string_view type, uint64_t bytes) {
    // Equal tiles that were a whole number of pages apart would look alike to the load-store unit.
    constexpr uint64_t kLine = 64;
    constexpr uint64_t kStagger = 5 * kLine;
    std::string made = name('a');
    variables_[made] = {fmt::format("{}*", type),
                        fmt::format("{0}* {1} = ({0}*)(program->arena + {2});", type, made, arena_bytes_)};
    arena_bytes_ += round_up(bytes, kLine) + (bytes >= 4096 ? kStagger : 0);
    return made;
}

std::string Code::table(std::string_view type, const std::string& values) {
    std::string made = name('a');
    variables_[made] = {fmt::format("const {}*", type),
                        fmt::format("static const {} {}[] = {{{}}};", type, made, values)};
    return made;
}

void Code::add(const std::string& text) { body_.append(text).append(1, '\n'); }

void Code::close() {
    openings_.pop_back();
    add("}");
}

}  // namespace tilework::triton
