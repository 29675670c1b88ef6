#pragma once

#include <string>
#include <vector>

#include "tilework/base/error.hpp"
#include "tilework/triton/emit/outline.hpp"

namespace tilework::triton {

/// One bit of a lane's row-major position: a bit of a loop's counter, or a constant. Every dimension is a power of two,
/// so reshaping, transposing and broadcasting only choose and reorder these.
struct Bit {
    uint32_t counter = 0;  // 0 for a constant
    uint32_t index = 0;    // or the constant's value
    uint32_t width = 0;    // of the counter

    auto operator<=>(const Bit&) const = default;
};

/// The lowest bit is first.
using Position = std::vector<Bit>;

Position operator+(Position low, const Position& high);

/// Of one known lane.
Position position_at(uint64_t lane, uint32_t bits);

/// As a C++ expression.
std::string offset_of(const Position& position);

/// The text of the kernel's one function. Its variables are all declared at the top, so that a goto may go anywhere.
class Code {
public:
    template <class... Args>
    void line(fmt::format_string<const Args&...> format, const Args&... args) {
        add(fmt::vformat(format, fmt::make_format_args(args...)));
    }

    /// Closes a brace on leaving.
    class [[nodiscard]] Scope {
    public:
        Scope(Code& code, const std::string& head, Position counter = {});
        ~Scope() { code_.close(); }
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;

        /// A loop's counter.
        const Position& lane() const { return counter_; }

    private:
        Code& code_;
        Position counter_;
    };
    Scope scope(const std::string& head = "") { return {*this, head}; }

    /// What is written while it lasts may become a function, unless it is within another step or a loop over lanes.
    class [[nodiscard]] StepScope {
    public:
        StepScope(Code& code, bool is_cold);
        ~StepScope();
        StepScope(const StepScope&) = delete;
        StepScope& operator=(const StepScope&) = delete;

    private:
        Code& code_;
        size_t begin_;
        bool is_cold_;
        bool is_outermost_;
    };
    StepScope step(bool is_cold = false) { return {*this, is_cold}; }

    /// `hint` is one of the prelude's macros for loops.
    Scope loop(uint32_t bits, std::string_view hint);
    Scope loop(const Position& counter, std::string_view hint, std::string_view begin, std::string_view end);
    Position new_counter(uint32_t bits);

    std::string name(char initial) { return fmt::format("{}{}", initial, ++names_); }
    std::string variable(std::string_view type);
    /// Visible to the end of the current scope.
    std::string constant(std::string_view type, const std::string& value);
    /// The same, but computed before the innermost loop unless `position` moves with that.
    std::string invariant(std::string_view type, const std::string& value, const Position& position);
    /// A pointer to a part of the arena of its own.
    std::string array(std::string_view type, uint64_t bytes);
    std::string table(std::string_view type, const std::string& values);

    uint64_t arena_bytes() const { return arena_bytes_; }
    size_t size() const { return body_.size() + size_of_steps_; }
    std::string text() const { return assemble(body_, steps_, variables_); }

private:
    void add(const std::string& text);
    void close();

    struct Opening {
        size_t offset;  // in the body
        uint32_t counter;
    };

    std::vector<Opening> openings_;
    std::map<std::string, Variable, std::less<>> variables_;
    std::vector<Step> steps_;
    size_t size_of_steps_ = 0;
    bool is_in_step_ = false;
    std::string body_;
    uint32_t names_ = 0;
    uint64_t arena_bytes_ = 0;
};

}  // namespace tilework::triton
