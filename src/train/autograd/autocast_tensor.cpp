#include "tilework/train/autograd/autocast_tensor.hpp"

#include "tilework/ops/core/conversion.hpp"
#include "tilework/train/autograd/forms.hpp"
#include "tilework/train/core/tt_tensor_utils.hpp"

namespace tilework {
namespace {

bool is_same_device_tensor(const Tensor& a, const Tensor& b) {
    return a.is_allocated() && b.is_allocated() && a.buffer() != nullptr && a.buffer() == b.buffer() &&
           a.storage().chips == b.storage().chips && a.tensor_spec() == b.tensor_spec();
}

}  // namespace
}  // namespace tilework

namespace ttml::autograd {

void AutocastTensor::set_tensor(const ttnn::Tensor& tensor) {
    using tilework::is_same_device_tensor;
    if (has_twin() && (is_same_device_tensor(tensor, value_) || is_same_device_tensor(tensor, forms().front()))) {
        settle();
        return;
    }
    value_ = tensor;
    twin_.reset();
}

const ttnn::Tensor& AutocastTensor::get_tensor(PreferredPrecision precision) const {
    if (!value_.is_allocated()) {
        return value_;
    }
    if (precision == PreferredPrecision::FULL) {
        const ttnn::Tensor& full = precise();
        if (has_twin()) {
            if (!twin_->settled.is_allocated()) {
                twin_->settled = tilework::copy_of(rounded());
            }
            twin_->is_full_lent = true;
        }
        return full;
    }
    if (is_float32() && !has_twin()) {
        const ttnn::Tensor half = value_.device() != nullptr ? ttnn::typecast(value_, ttnn::DataType::BFLOAT16)
                                                             : ttnn::to_dtype(value_, ttnn::DataType::BFLOAT16);
        twin_ = std::make_shared<Twin>(Twin{half, tilework::copy_of(half)});
    }
    if (twin_ == nullptr) {
        return value_;
    }
    if (std::exchange(twin_->is_full_lent, false)) {
        settle();
    }
    return rounded();
}

const ttnn::Tensor& AutocastTensor::as_set() const {
    settle();
    return value_;
}

const ttnn::Tensor& AutocastTensor::precise() const {
    settle();
    return !has_twin() || is_float32() ? value_ : twin_->tensor;
}

AutocastTensor AutocastTensor::copy() const {
    if (!value_.is_allocated()) {
        return *this;
    }
    AutocastTensor made(tilework::copy_of(as_set()));
    if (!is_float32() && has_twin()) {
        made.adopt_master(tilework::copy_of(twin_->tensor));
    }
    return made;
}

std::vector<ttnn::Tensor> AutocastTensor::forms() const {
    if (!has_twin()) {
        return {value_};
    }
    std::vector all{is_float32() ? value_ : twin_->tensor, rounded()};
    if (twin_->settled.is_allocated()) {
        all.push_back(twin_->settled);
    }
    return all;
}

ttnn::Tensor AutocastTensor::allocate_master() const {
    const ttnn::TensorSpec spec(value_.logical_shape(),
                                {ttnn::DataType::FLOAT32, value_.layout(), value_.memory_config()});
    return tilework::spread_as(value_, tilework::allocate_beside(value_, spec));
}

void AutocastTensor::keep_master() {
    if (needs_master()) {
        const ttnn::Tensor master = allocate_master();
        tilework::spread_first({value_, master});
        adopt_master(master);
    }
}

void AutocastTensor::overwrite(const std::function<void(const ttnn::Tensor&)>& write, const ttnn::Tensor& master) {
    if (master.is_allocated()) {
        adopt_master(master);
    }
    write(forms().front());
    tilework::spread_first(forms());
}

void AutocastTensor::adopt_master(const ttnn::Tensor& master) {
    // How a block float's element was rounded cannot be told from that element alone.
    const bool is_elementwise = value_.dtype() == ttnn::DataType::BFLOAT16;
    twin_ = std::make_shared<Twin>(Twin{master, is_elementwise ? ttnn::Tensor() : tilework::copy_of(value_)});
}

void AutocastTensor::settle() const {
    if (has_twin()) {
        tilework::settle_forms(forms());
    }
}

}  // namespace ttml::autograd
