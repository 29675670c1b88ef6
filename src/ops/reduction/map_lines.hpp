#pragma once

#include "tilework/ops/common.hpp"

namespace tilework {

/// Rewrites the first input's line in place. A second input's line comes `pitch` lanes after it.
using LineMap = void (*)(std::span<Lane> line, size_t pitch);

/// Fills `output` a line along `axis` at a time. It and the inputs have one shape.
void map_lines(std::string_view op, std::vector<Tensor> inputs, uint32_t axis, const Tensor& output, LineMap map);

/// The same along rows, for an op's `run`.
void map_rows(std::span<const Pages> inputs, const Pages& out, FunctionRef<void(std::span<Lane>, size_t)> map);

}  // namespace tilework
