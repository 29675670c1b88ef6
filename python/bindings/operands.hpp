#pragma once

#include "bindings.hpp"
#include "tilework/device/device.hpp"
#include "tilework/ops/eltwise/binary.hpp"

/// A tensor, or anything that Python takes as an integer or a float. Which of those two it is matters to some ops.
template <>
struct nanobind::detail::type_caster<tilework::Operand> {
    using Value = tilework::Operand;
    template <class T>
    using Cast = movable_cast_t<T>;
    static constexpr auto Name = union_name(make_caster<tilework::Tensor>::Name, const_name("float"));

    bool from_python(handle source, uint8_t flags, cleanup_list* cleanup) noexcept {
        if (make_caster<tilework::Tensor> tensor; !source.is_none() && tensor.from_python(source, flags, cleanup)) {
            value = static_cast<tilework::Tensor&>(tensor);
            return true;
        }
        const double number = PyFloat_AsDouble(source.ptr());
        if (number == -1 && PyErr_Occurred() != nullptr) {
            PyErr_Clear();
            return false;
        }
        value = PyIndex_Check(source.ptr()) != 0 ? Value(tilework::Scalar(number)) : Value(number);
        return true;
    }

    template <class T>
    static constexpr bool can_cast() {
        return true;
    }
    explicit operator Value*() { return &value; }
    explicit operator Value&() { return value; }
    explicit operator Value&&() { return std::move(value); }

    Value value = 0;
};

namespace tilework::python {

/// For ops that take every number as a float.
inline Operand as_float(const Operand& given) { return given.tensor() != nullptr ? given : Operand(given.number()); }

/// The cores that were asked for, in either way.
inline OptionalCores cores_of(const Tensor& tensor, OptionalCores cores, const std::optional<SubDeviceId>& sub_device) {
    if (!sub_device || tensor.device() == nullptr) {
        return cores;
    }
    CARD_REQUIRES(!cores, "Cannot specify both sub_core_grids and sub_device_id");
    return tensor.device()->worker_cores(HalProgrammableCoreType::TENSIX, *sub_device);
}

}  // namespace tilework::python
