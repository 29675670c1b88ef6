#pragma once

// What `tilework op` precompiles, and puts before each of an op's sources.

#include "tilework/api/metalium/tracy.hpp"
#include "tilework/api/ttnn/nanobind.hpp"
#include "tilework/api/ttnn/ttnn.hpp"

// Upstream's headers bring these in, and its ops count on it.
#include <bit>
#include <deque>
#include <fstream>
#include <iomanip>
#include <list>
#include <nlohmann/json.hpp>
#include <numbers>
#include <numeric>
#include <queue>
#include <random>
#include <sstream>

// Ops say how their types are read from JSON, which only upstream's own bindings ask for.
namespace ttsl::json {
template <class T>
struct from_json_t;
template <class T>
T from_json(const nlohmann::json& json) {
    return from_json_t<T>()(json);
}
}  // namespace ttsl::json

// Upstream's SmallVector makes an element with braces, and its helpers list the padding of a dimension that way.
template <>
template <>
constexpr std::array<uint32_t, 2>& std::vector<std::array<uint32_t, 2>>::emplace_back(int&& before, uint32_t&& after) {
    push_back({static_cast<uint32_t>(before), after});
    return back();
}

// Upstream's release builds drop these calls unread, so their arguments need not be printable.
#define log_debug(...) static_cast<void>(0)
#define log_trace(...) static_cast<void>(0)
