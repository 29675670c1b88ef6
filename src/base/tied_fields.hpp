#pragma once

#include <tuple>

/// Lists a struct's members, so that it can be compared, encoded and decoded.
#define TILEWORK_TIED(...)                          \
    auto fields() { return std::tie(__VA_ARGS__); } \
    auto fields() const { return std::tie(__VA_ARGS__); }
