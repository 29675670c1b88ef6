#pragma once

#include <version>

#ifdef _LIBCPP_VERSION
#error "Tilework is built with libstdc++ and cannot be used with libc++: remove -stdlib=libc++"
#endif

// Public names live in a nested namespace `current`, so that an adapter for an older API can give the same names
// another meaning in the enclosing one.
#ifdef TILEWORK_API_2024
#define TILEWORK_CURRENT current
#else
#define TILEWORK_CURRENT inline current
#endif

namespace tt::TILEWORK_CURRENT {}
namespace tt::tt_metal::TILEWORK_CURRENT {
#ifdef TILEWORK_API_2024
using namespace tt::current;
#endif
}  // namespace tt::tt_metal::TILEWORK_CURRENT

// What has no upstream name lives here, and sees the public names as they are today.
namespace tilework {
using namespace tt::current;
using namespace tt::tt_metal::current;
}  // namespace tilework
