#include "tilework/tensor/aliasing.hpp"

#include <algorithm>

#include "tilework/tensor/op_storage.hpp"

namespace tilework {
namespace {

/// Deletes a view's buffer, and until then remembers what it lies on.
struct ViewDeleter {
    std::shared_ptr<Buffer> allocation;

    void operator()(Buffer* view) const { std::default_delete<Buffer>()(view); }
};

}  // namespace

Aliasing aliasing_of(const Tensor& a, const Tensor& b) {
    if (a.storage().in_op && b.storage().in_op) {
        return a.storage().in_op->memory_id == b.storage().in_op->memory_id ? Aliasing::Whole : Aliasing::None;
    }
    const Buffer* first = a.buffer();
    const Buffer* second = b.buffer();
    if (first == nullptr || second == nullptr || first->serial() != second->serial()) {
        return Aliasing::None;
    }
    const std::vector<uint32_t>& banks = first->placement().shard_banks();
    const std::vector<uint32_t>& other_banks = second->placement().shard_banks();
    if (first->address() == second->address() && first->size() == second->size() && banks == other_banks) {
        return Aliasing::Whole;
    }
    const bool is_apart = first->address() + first->aligned_size_per_bank() <= second->address() ||
                          second->address() + second->aligned_size_per_bank() <= first->address() ||
                          (!banks.empty() && std::ranges::find_first_of(banks, other_banks) == banks.end());
    return is_apart ? Aliasing::None : Aliasing::Partial;
}

Tensor view_at(const Tensor& whole, TensorSpec spec, uint64_t offset) {
    const std::shared_ptr<Buffer>& allocation = allocation_under(whole);
    const BufferType type = allocation->buffer_type();
    Placement placement(spec.page_grid(), whole.device()->chip_spec(), type, spec.sharding());
    const BufferOptions options{.address = whole.buffer()->address() + offset, .owner = allocation};
    const std::shared_ptr<Buffer> view(new Buffer(*whole.device(), type, std::move(placement), options),
                                       ViewDeleter{allocation});
    return {std::move(spec), {view, whole.storage().chips, {}}};
}

const std::shared_ptr<Buffer>& allocation_under(const Tensor& tensor) {
    const auto* view = std::get_deleter<ViewDeleter>(tensor.storage().buffer);
    return view != nullptr ? view->allocation : tensor.storage().buffer;
}

}  // namespace tilework
