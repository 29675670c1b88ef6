#pragma once

// An op with a built-in one's name and header, laid out as upstream's are. It copies its input and adds to each word,
// in each style of program factory.

#include <cstdint>

// Ahead of any of Tilework's headers, as in upstream's own.
namespace tt::tt_metal {
struct ProgramDescriptor;
}
namespace ttnn {
class Tensor;

enum class CloneStyle : uint8_t { Program, Workload, Descriptor, BoundDescriptor, Spec };

Tensor clone(const Tensor& input, CloneStyle style, uint32_t added);

}  // namespace ttnn
