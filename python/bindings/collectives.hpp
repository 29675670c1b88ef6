#pragma once

#include "bindings.hpp"
#include "tilework/device/global_semaphore.hpp"
#include "tilework/ops/ccl/ccl.hpp"

namespace tilework::python {

using ttnn::ccl::Hint;
using OfSubDevice = ttnn::ccl::SubDevice;
/// Taken as any integer, so that a negative one is refused by name and not as a wrong type.
using GivenAxis = std::optional<int64_t>;

inline ttnn::ccl::Axis line_axis(std::string_view op, GivenAxis axis) {
    CARD_REQUIRES(std::in_range<uint32_t>(axis.value_or(0)), "{}: cluster_axis is {}, but must be 0, 1 or None", op,
                  axis.value_or(0));
    return axis;
}

using OneOrSeveral = const std::variant<std::vector<GlobalSemaphore>, GlobalSemaphore>&;

using OneSemaphore = const std::optional<GlobalSemaphore>&;

/// For an op that has no barrier to be given, and so is not checked for one.
inline Route with_semaphores(Route route, OneOrSeveral given) {
    const auto* several = std::get_if<std::vector<GlobalSemaphore>>(&given);
    route.form = Route::Form::Async;
    route.semaphores = several != nullptr ? several->size() : 1;
    return route;
}

inline Route with_semaphores(Route route, OneOrSeveral given, OneSemaphore barrier) {
    const auto* several = std::get_if<std::vector<GlobalSemaphore>>(&given);
    if (!barrier) {
        std::ranges::transform(
            several != nullptr ? std::span(*several) : std::span(&std::get<GlobalSemaphore>(given), 1),
            std::back_inserter(route.handshake.unguarded_semaphores), &GlobalSemaphore::address);
    }
    return with_semaphores(std::move(route), given);
}

void bind_async_collectives(nb::module_& module);

}  // namespace tilework::python
