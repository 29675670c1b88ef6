#pragma once

#include "tilework/triton/ir/operation.hpp"

#pragma GCC visibility push(default)

namespace tilework::triton {

/// With `?` for each control character and each byte that is not UTF-8.
std::string printable(std::string_view text);

/// A fault at a place in the IR's text. `what()` is `file:line:col: error: message`, the line, and a caret.
class Diagnostic : public std::runtime_error {
public:
    Diagnostic(const Source& source, size_t offset, std::string_view message);

    uint32_t line() const { return line_; }
    std::string_view message() const { return std::string_view(what()).substr(message_start_, message_size_); }

private:
    struct Parts;
    explicit Diagnostic(const Parts& parts);

    uint32_t line_;
    size_t message_start_;
    size_t message_size_;
};

}  // namespace tilework::triton

#pragma GCC visibility pop
