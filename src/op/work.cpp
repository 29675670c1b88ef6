#include "tilework/op/work.hpp"

namespace tilework {

Stream Stream::reading(const Tensor& tensor, uint64_t batch) {
    const bool in_dram = tensor.memory_config().is_dram();
    const Stream stream{.memory = in_dram ? Memory::Dram : Memory::L1, .batch = batch};
    const TensorSpec& spec = tensor.tensor_spec();
    return !in_dram && tensor.has_2d_shards()
               ? stream
               : stream.of(spec.compute_packed_buffer_size_bytes(), spec.page_grid().pages());
}

Stream Stream::writing(const Tensor& tensor, uint64_t batch) {
    Stream stream = reading(tensor, batch);
    stream.writes = true;
    return stream;
}

Stream Stream::of(uint64_t other_bytes, uint64_t other_transfers) const {
    Stream other = *this;
    other.bytes = other_bytes;
    other.transfers = other_transfers;
    return other;
}

uint64_t Work::bytes_in(Stream::Memory memory) const {
    uint64_t bytes = 0;
    for (const Stream& stream : streams) {
        bytes += stream.memory == memory ? stream.bytes : 0;
    }
    return bytes;
}

}  // namespace tilework
