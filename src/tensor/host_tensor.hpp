#pragma once

#include "tilework/tensor/tensor.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal {

/// Metalium's tensor on the host. Copies share its memory.
class HostTensor {
public:
    explicit HostTensor(Tensor tensor) : tensor_(std::move(tensor)) {}
    static HostTensor from_buffer(HostBuffer buffer, TensorSpec spec) {
        return HostTensor({std::move(buffer), std::move(spec)});
    }
    static HostTensor allocate_for_overwrite(TensorSpec spec) {
        return HostTensor(tilework::allocate_tensor(std::move(spec), nullptr));
    }

    /// These take and give logical values in row-major order.
    template <class T>
    static HostTensor from_span(std::span<const T> values, const TensorSpec& spec) {
        return HostTensor(Tensor::from_span(values, spec));
    }
    template <class T>
    static HostTensor from_vector(const std::vector<T>& values, const TensorSpec& spec) {
        return from_span<T>(values, spec);
    }
    template <class T>
    std::vector<T> to_vector() const {
        return tensor_.to_vector<T>();
    }

    const TensorSpec& tensor_spec() const { return tensor_.tensor_spec(); }
    const Shape& logical_shape() const { return tensor_.logical_shape(); }
    const Shape& padded_shape() const { return tensor_.padded_shape(); }
    DataType dtype() const { return tensor_.dtype(); }
    Layout layout() const { return tensor_.layout(); }
    const MemoryConfig& memory_config() const { return tensor_.memory_config(); }
    uint64_t logical_volume() const { return tensor_.logical_volume(); }
    uint64_t physical_volume() const { return tensor_.physical_volume(); }
    uint32_t element_size() const { return tensor_.element_size(); }

    explicit operator const Tensor&() const { return tensor_; }

private:
    Tensor tensor_;
};

inline HostTensor to_layout(const HostTensor& tensor, Layout layout) {
    return HostTensor(Tensor(tensor).to_layout(layout));
}

}  // namespace tt::tt_metal

#pragma GCC visibility pop
