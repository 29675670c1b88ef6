#include "tilework/ops/matmul/prefetcher.hpp"

#include "tilework/base/math.hpp"
#include "tilework/device/buffer_config.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/matmul/matmul_op.hpp"
#include "tilework/ops/operands.hpp"
#include "tilework/queue/trial_run.hpp"

namespace tilework {

GlobalCircularBuffer::GlobalCircularBuffer(MeshDevice& device, const Mapping& cores, uint32_t size, BufferType type)
    : stream_{Buffer::next_serial(), size, {}, std::make_shared<decltype(stream_.addresses)::element_type>()} {
    constexpr std::string_view kOp = "create_global_circular_buffer";
    CARD_REQUIRES(is_in_l1(type) && size != 0 && !cores.empty(), "{}: needs some cores, and some bytes of their L1",
                  kOp);
    size_t named = 0;
    for (const auto& [sender, fed] : cores) {
        senders_ = senders_.merge(CoreRangeSet(CoreRange(sender)));
        receivers_ = receivers_.merge(fed);
        named += 1 + fed.num_cores();
        stream_.receivers.push_back(fed.num_cores());
    }
    const CoreRangeSet all = senders_.merge(receivers_);
    CARD_REQUIRES(all.num_cores() == named, "{}: Duplicate cores found among the senders and receivers, {}", kOp, all);
    require_on_grid(kOp, all, device.chip_spec());
    // Seven words of settings, and for each receiver its place on the NoC and two aligned counters.
    const uint32_t most = std::ranges::max(stream_.receivers);
    const uint32_t counters = round_up(4 * (7 + 2 * most), kL1Alignment) + 2 * most * kL1Alignment;
    data_ = make_buffer(kOp, {&device, size, size, type}, std::nullopt, {});
    counters_ = make_buffer(kOp, {&device, counters, counters, type}, std::nullopt, {});
}

void PrefetchStream::take(const Run& run, const Tensor& weight) const {
    std::deque<uint32_t>& waiting = (*addresses)[run.chip()];
    const auto address =
        shard_memory(run.tensor(weight), 0) - weight.device()->state().memory(run.chip(), BufferType::DRAM).at(0, 0);
    TT_FATAL(!waiting.empty(),
             "nothing is left in the global circular buffer for the weight {}, so a card would hang; call "
             "dram_prefetcher first, with a layer for each use",
             weight.logical_shape());
    TT_FATAL(waiting.front() == address,
             "the weight {} is at {}, but the prefetcher has sent the tensor at {} next, and a card would multiply by "
             "that one; list the addresses in the order of the products",
             weight.logical_shape(), address, waiting.front());
    if (!TrialRun::is_on()) {
        waiting.pop_front();
    }
}

Tensor Prefetch::results() const {
    const uint64_t needed = uint64_t{layers} * (tensors.size() - 1);
    CARD_REQUIRES(layers != 0, "Prefetcher must run for at least 1 layer");
    CARD_REQUIRES(tensors.back().dtype() == DataType::UINT32 && tensors.back().logical_shape().from_end(1) >= needed,
                  "the last tensor must have rows of {} uint32 addresses, but is {}", needed,
                  tensors.back().tensor_spec());
    return make_output(kOp.name, tensors.front(), {{kTileSide, kTileSide}, tensors.front().dtype(), Layout::TILE},
                       DRAM_MEMORY_CONFIG);
}

Tensor Prefetch::plan(Planner& card) const {
    const Tensor& table = tensors.back();
    CARD_REQUIRES(table.layout() == Layout::ROW_MAJOR && table.memory_config().is_l1() &&
                      table.memory_config().memory_layout() == TensorMemoryLayout::HEIGHT_SHARDED,
                  "Tensor containing addresses must be row major and height sharded in L1, but is {}",
                  table.tensor_spec());
    uint64_t largest_block = 0;
    uint64_t bytes = 0;
    for (const Tensor& weight : std::span(tensors).first(tensors.size() - 1)) {
        const auto& shards = weight.shard_spec();
        CARD_REQUIRES(weight.layout() == Layout::TILE && weight.memory_config().is_dram() && shards &&
                          weight.memory_config().memory_layout() == TensorMemoryLayout::WIDTH_SHARDED,
                      "Input tensors must be tilized and width sharded in DRAM, but one is {}", weight.tensor_spec());
        CARD_REQUIRES(weight.dtype() == DataType::BFLOAT16 || is_block_float(weight.dtype()),
                      "Input tensors must be of type Bfp4_b, Bfp8_b, or Float16_b, but one is {}", weight.dtype());
        const uint32_t each = stream.receivers.front();
        CARD_REQUIRES(shards->num_cores() <= stream.receivers.size() && shards->shape[1] % each == 0,
                      "the shards of {} need a sender each, and a width that divides among its {} receivers",
                      weight.tensor_spec(), each);
        // The depth is cut into a block for each core of the ring.
        const uint64_t ring = uint64_t{each} * shards->num_cores();
        const uint64_t block =
            div_up(shards->shape[0] / kTileSide, ring) * (shards->shape[1] / kTileSide) * tile_bytes(weight.dtype());
        CARD_REQUIRES(block * ring / each <= stream.bytes, "largest tensor {} must fit in global cb {}",
                      block * ring / each, stream.bytes);
        largest_block = std::max(largest_block, block);
        bytes += weight.tensor_spec().compute_packed_buffer_size_bytes();
    }
    Tensor result = results();
    card.program("DramPrefetcherOperation", needed(table.shard_spec(), "the address table's shards").grid)
        .buffer(3 * largest_block)
        .does({.streams = {{.bytes = layers * bytes,
                            .transfers = div_up<uint64_t>(layers * bytes, 8192),
                            .batch = Stream::kAllAtOnce,
                            .is_from_nearest_bank = true}}});
    return result;
}

void Prefetch::run(const Run& run) const {
    const std::vector<double> table = read_numbers(run[tensors.back()]);
    for (size_t i = 0; i < layers * (tensors.size() - 1) && !TrialRun::is_on(); ++i) {
        (*stream.addresses)[run.chip()].push_back(static_cast<uint32_t>(table[i]));
    }
    write_numbers(run.result(), [](uint64_t /*matrix*/, uint32_t /*row*/, uint32_t /*col*/) { return 0; });
}

Tensors ProductsByWeights::compose() const {
    Tensors products;
    for (const Tensor& weight : weights) {
        products.push_back(launch(Matmul{.input_tensor_a = input,
                                         .input_tensor_b = weight,
                                         .memory_config = memory_config,
                                         .dtype = dtype,
                                         .program_config = program_config,
                                         .compute_kernel_config = compute_kernel_config,
                                         .sub_device_cores = sub_device_cores,
                                         .prefetched = stream}));
    }
    return products;
}

}  // namespace tilework
