#include "tilework/tensor/access.hpp"

#include "tilework/device/mesh_state.hpp"
#include "tilework/device/transfer_command.hpp"
#include "tilework/tensor/op_storage.hpp"

namespace tilework {

PageLayout page_layout(const TensorSpec& spec, Placement placement) {
    const bool is_small = spec.layout() == Layout::TILE && spec.tile() != Tile();
    return {spec.logical_shape(),
            spec.padded_shape(),
            datatype_to_dataformat_converter(spec.data_type()),
            spec.layout() == Layout::TILE && !is_small,
            spec.page_width(),
            std::move(placement),
            is_small ? spec.page_height() : 0};
}

PageLayout page_layout(const Tensor& tensor) {
    const Storage& storage = tensor.storage();
    const Placement* placed = storage.buffer  ? &storage.buffer->placement()
                              : storage.in_op ? storage.in_op->placement
                                              : nullptr;
    return page_layout(tensor.tensor_spec(), placed != nullptr ? *placed : Placement(tensor.tensor_spec().page_grid()));
}

std::byte* shard_memory(const Tensor& tensor, uint32_t shard) {
    const Storage& storage = tensor.storage();
    if (storage.in_op) {
        TILEWORK_ASSERT(storage.in_op->memory != nullptr, "a plan has looked at the values of {}",
                        tensor.tensor_spec());
        return storage.in_op->memory;
    }
    return storage.buffer ? storage.buffer->memory(storage.chips.first + shard)
                          : storage.host_shards[shard].view_bytes().data();
}

void require_on_device(std::string_view op, const Tensor& tensor) {
    CARD_REQUIRES(tensor.device() != nullptr,
                  "{}: operands must be on device, but this {} of {} is on the host; use to_device", op,
                  tensor.logical_shape(), tensor.dtype());
    require_allocated(op, tensor);
}

void require_together(std::string_view op, const Tensor& a, const Tensor& b) {
    CARD_REQUIRES(a.storage_type() == b.storage_type(),
                  "{}: the tensors must all be on a device or all on the host, but {} is on the {} and {} is not", op,
                  a.logical_shape(), a.device() != nullptr ? "device" : "host", b.logical_shape());
    CARD_REQUIRES(a.device() == b.device(),
                  "{}: the tensors must be on the same device, but {} is on device {} and {} on device {}", op,
                  a.logical_shape(), a.device()->id(), b.logical_shape(), b.device()->id());
    CARD_REQUIRES(
        a.shard_count() == b.shard_count() && (a.device() == nullptr || a.storage().chips == b.storage().chips),
        "{}: the tensors {} and {} are on different chips of their mesh", op, a.logical_shape(), b.logical_shape());
}

void require_allocated(std::string_view op, const Tensor& tensor) {
    if (!tensor.is_allocated()) {
        MeshState& state = tensor.device()->state();
        state.require_open(op);
        state.notify([&](Listener& listener) { listener.freed_buffer_used(*tensor.buffer(), op); });
        CARD_REFUSES(
            "{}: Tensor is not allocated: this {} of {}, or a view of it, was deallocated, so its Buffer is not "
            "allocated",
            op, tensor.logical_shape(), tensor.dtype());
    }
}

void access_pages(std::string_view op, const Tensor& tensor, Access access,
                  FunctionRef<void(const Pages&, uint32_t)> visit) {
    require_allocated(op, tensor);
    const PageLayout layout = page_layout(tensor);
    if (tensor.buffer() == nullptr) {
        for (uint32_t shard = 0; shard < tensor.shard_count(); ++shard) {
            visit(Pages(layout, shard_memory(tensor, shard)), shard);
        }
        return;
    }
    const ChipRange chips = tensor.storage().chips;
    const BufferTransfer transfer{op, tensor.buffer()->use(access != Access::Read, &layout), chips,
                                  access != Access::Write};
    const auto on_chip = [&](std::byte* memory, uint32_t chip) { visit(Pages(layout, memory), chip - chips.first); };
    if (access == Access::Read) {
        read_buffer(transfer, on_chip);
    } else {
        write_buffer(transfer, on_chip);
    }
}

}  // namespace tilework
