#pragma once

#include "bindings.hpp"
#include "tilework/ops/matmul/matmul_op.hpp"
#include "tilework/tensor/access.hpp"

// The arguments that every kind of product takes.

namespace tilework::python {

using Activation = std::optional<std::variant<std::string, UnaryWithParam>>;

inline std::optional<UnaryWithParam> activation_of(std::string_view op, const Activation& given) {
    if (!given) {
        return std::nullopt;
    }
    return on_behalf_of(op, [&] { return std::visit([](const auto& held) { return UnaryWithParam(held); }, *given); });
}

inline std::optional<CoreRangeSet> workers_of(const char* op, const Tensor& a,
                                              const std::optional<SubDeviceId>& sub_device) {
    if (!sub_device) {
        return std::nullopt;
    }
    require_on_device(op, a);
    return a.device()->worker_cores(HalProgrammableCoreType::TENSIX, *sub_device);
}

inline std::optional<PrefetchStream> stream_of(const std::optional<GlobalCircularBuffer>& buffer) {
    return buffer ? std::optional(buffer->stream()) : std::nullopt;
}

}  // namespace tilework::python
