#pragma once

#include "tilework/api/metalium/metalium.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/core/device.hpp"
#include "tilework/ops/creation/creation.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/eltwise/unary.hpp"
#include "tilework/ops/matmul/matmul.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/ops/normalization/normalization.hpp"
#include "tilework/ops/reduction/reduction.hpp"
#include "tilework/ops/transformer/embedding.hpp"
#include "tilework/ops/transformer/heads.hpp"
#include "tilework/ops/transformer/kv_cache.hpp"

#ifndef TILEWORK_API_2024
using tt::tt_metal::MathFidelity;
#endif
