#include "tilework/op/key.hpp"

namespace tilework {

void KeyWriter::add(const Shape& shape) {
    bytes_.push_back(static_cast<char>(shape.rank()));
    bytes_.append(reinterpret_cast<const char*>(shape.begin()), shape.view().size_bytes());
}

void KeyWriter::add(const CoreRangeSet& cores) {
    add(static_cast<uint32_t>(cores.size()));
    for (const CoreRange& range : cores.ranges()) {
        add_all(range.start_coord, range.end_coord);
    }
}

void KeyWriter::add(const ShardSpec& shards) {
    add_all(shards.grid, shards.shape[0], shards.shape[1], shards.orientation);
}

void KeyWriter::add(const MemoryConfig& memory) {
    bytes_.push_back(static_cast<char>(memory.memory_layout()));
    bytes_.push_back(static_cast<char>(memory.buffer_type()));
    add_all(memory.shard_spec(), memory.nd_shard_spec());
}

void KeyWriter::add(const TensorSpec& spec) {
    add_all(spec.logical_shape(), spec.padded_shape(), spec.memory_config());
    for (const uint32_t small : {static_cast<uint32_t>(spec.data_type()), static_cast<uint32_t>(spec.layout()),
                                 spec.tile().get_height(), spec.tile().get_width()}) {
        bytes_.push_back(static_cast<char>(small));
    }
}

void KeyWriter::add_tensor(const Tensor& tensor) {
    add(tensor.tensor_spec());
    if (on_tensor_ != nullptr) {
        (*on_tensor_)(tensor);
    }
}

}  // namespace tilework
