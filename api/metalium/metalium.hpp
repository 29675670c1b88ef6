#pragma once

// Upstream's headers bring these in, and programs count on it.
#include <fmt/core.h>

#include <cassert>
#include <cmath>
#include <iostream>
#include <unordered_map>

#include "tilework/base/containers.hpp"
#include "tilework/base/math.hpp"
#include "tilework/format/bfloat16.hpp"
#include "tilework/runtime/system.hpp"
#include "tilework/tensor/tensor.hpp"

#ifndef TILEWORK_API_2024
// These were global for a long time.
using tt::tt_metal::CoreCoord;
using tt::tt_metal::CoreRange;
using tt::tt_metal::CoreRangeSet;
#endif
