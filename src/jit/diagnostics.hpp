#pragma once

#include <string>
#include <string_view>
#include <vector>

// What clang prints, cut down to what a kernel's author needs.

namespace tilework {

/// Turns on those of a card compiler's warnings that clang lacks by default.
std::vector<std::string> warning_flags();

/// The errors, without warnings. The first line names the user's line that led to the first of them, if one did.
std::string errors_in(std::string_view output);

/// The warnings about the user's own code that a card's compiler has too. Each ends with a null character.
std::string warnings_in(std::string_view output);

/// Writes those to standard error that this process has not shown yet.
void show_new_warnings(std::string_view warnings);

}  // namespace tilework
