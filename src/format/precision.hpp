#pragma once

#include <cstdint>

#include "tilework/base/api.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {

enum class MathFidelity : uint8_t { LoFi = 0, HiFi2 = 2, HiFi3 = 3, HiFi4 = 4, Invalid = 0xFF };
enum class UnpackToDestMode : uint8_t { UnpackToDestFp32, Default };
enum class UnpackMode : uint8_t { UnpackToSrc, UnpackToDest };
enum class Precision : uint8_t { Approximate, Precise };

}  // namespace tt::tt_metal

#pragma GCC visibility pop
