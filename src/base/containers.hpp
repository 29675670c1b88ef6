#pragma once

#include <span>
#include <vector>

// Upstream's container names, as the standard types that behave like them.
namespace ttsl {

template <class T>
using SmallVector = std::vector<T>;

template <class T>
using Span = std::span<T>;

}  // namespace ttsl

namespace tt {
namespace stl = ::ttsl;
}
