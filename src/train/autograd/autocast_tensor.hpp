#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace ttml::autograd {

enum class PreferredPrecision : uint8_t { HALF, FULL };

/// A value as it was set, and perhaps its twin in the other precision: for float32, the bfloat16 copy that ops read;
/// for a coarser dtype that is being trained, the float32 master in which small updates add up.
///
/// A program may write to either in place. The two are settled before the precise one is read: an element that was
/// edited in the rounded one is taken from there, and every other is rounded anew. Reading the rounded one is free,
/// so an edit of a FULL tensor that was asked for earlier reaches it only at the next settling.
class AutocastTensor {
public:
    AutocastTensor() = default;
    explicit AutocastTensor(ttnn::Tensor tensor) : value_(std::move(tensor)) {}

    /// Given the value itself or its master, it only takes note of what was written there.
    void set_tensor(const ttnn::Tensor& tensor);
    const ttnn::Tensor& get_tensor(PreferredPrecision precision = PreferredPrecision::HALF) const;

    /// The tensor that was set, for its spec and its place: it may lack an edit of its twin.
    const ttnn::Tensor& unsettled() const { return value_; }
    /// These two are settled, and only for reading: in the dtype that was set, and as FULL.
    const ttnn::Tensor& as_set() const;
    const ttnn::Tensor& precise() const;
    /// The same values in memory of their own.
    AutocastTensor copy() const;

    /// What an update in place reads and writes, with `tilework::read_forms` and `write_forms`. The precise one is
    /// first.
    std::vector<ttnn::Tensor> forms() const;
    bool needs_master() const { return !is_float32() && !has_twin(); }
    /// Memory for a master, with no values yet.
    ttnn::Tensor allocate_master() const;
    /// Makes one of the value, if it needs one.
    void keep_master();
    /// Calls `write` to replace all of the precise form, which becomes `master` if that is allocated, and rounds it.
    void overwrite(const std::function<void(const ttnn::Tensor&)>& write, const ttnn::Tensor& master = {});

private:
    struct Twin {
        ttnn::Tensor tensor;
        /// What the rounded form was when last settled. Without it, only the rounded form can have been edited.
        ttnn::Tensor settled{};
        bool is_full_lent = false;
    };

    /// A program may have deallocated either.
    bool has_twin() const { return twin_ != nullptr && twin_->tensor.is_allocated() && value_.is_allocated(); }
    bool is_float32() const { return value_.dtype() == ttnn::DataType::FLOAT32; }
    const ttnn::Tensor& rounded() const { return is_float32() ? twin_->tensor : value_; }
    void adopt_master(const ttnn::Tensor& master);
    void settle() const;

    ttnn::Tensor value_;
    mutable std::shared_ptr<Twin> twin_;
};

}  // namespace ttml::autograd

#pragma GCC visibility pop
