#include "tilework/triton/check/memory.hpp"

#include <algorithm>

namespace tilework::triton::checks {

Memory::Memory(std::string_view name, const Pointer& pointer, bool is_steady)
    : name(name),
      address(reinterpret_cast<uintptr_t>(pointer.address)),
      extent(pointer.extent.value_or(Extent{0, UINTPTR_MAX})),
      is_steady(is_steady),
      began_empty(pointer.began_empty),
      run_bytes_(1) {
    std::vector<Axis> axes = pointer.axes;
    std::erase_if(axes, [](const Axis& axis) { return axis.size <= 1 || axis.stride == 0; });
    std::ranges::sort(axes, {}, &Axis::stride);
    uint64_t span = 1;
    for (const Axis& axis : axes) {
        if (outer_axes_.empty() && axis.stride <= run_bytes_) {
            run_bytes_ += (axis.size - 1) * axis.stride;
        } else if (axis.stride >= span) {
            outer_axes_.insert(outer_axes_.begin(), axis);
        } else {
            outer_axes_.clear();  // its axes interleave, so it is held only to its span
            return;
        }
        span += (axis.size - 1) * axis.stride;
    }
}

bool Memory::misses_gaps(uint64_t first, uint64_t bytes) const {
    uint64_t offset = first - extent.begin;
    for (const Axis& axis : outer_axes_) {
        offset -= std::min(offset / axis.stride, axis.size - 1) * axis.stride;
    }
    return offset + bytes <= run_bytes_;
}

std::string Memory::element_at(uint64_t at, uint32_t bytes) const {
    return name.empty() ? fmt::format("address {:#x}", at) : fmt::format("{}[{}]", name, index_of(at, bytes));
}

}  // namespace tilework::triton::checks
