#pragma once

#include <version>

#ifdef _LIBCPP_VERSION
#error "Tilework is built with libstdc++ and cannot be used with libc++: remove -stdlib=libc++"
#endif

#pragma GCC visibility push(default)

namespace tt::tt_metal {}

// What has no upstream name lives here, and sees the public names.
namespace tilework {
using namespace tt;
using namespace tt::tt_metal;
}  // namespace tilework

#pragma GCC visibility pop
