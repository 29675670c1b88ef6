#pragma once

#include <cstdint>

#include "tilework/base/api.hpp"

namespace tt::tt_metal::TILEWORK_CURRENT {

enum class MathFidelity : uint8_t { LoFi = 0, HiFi2 = 2, HiFi3 = 3, HiFi4 = 4, Invalid = 0xFF };
enum class UnpackToDestMode : uint8_t { UnpackToDestFp32, Default };

}  // namespace tt::tt_metal::TILEWORK_CURRENT
