#include "tilework/ops/ccl/ring_attention.hpp"

#include "tilework/base/workers.hpp"
#include "tilework/ops/ccl/collectives.hpp"
#include "tilework/ops/creation/creation.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/ops/transformer/card.hpp"
#include "tilework/ops/transformer/card_attend.hpp"

namespace tilework {
namespace {

/// The rules and the buffers are those of plain attention with these chunks.
Tensor plan_as_plain(std::string_view op, const std::array<Tensor, 3>& qkv, const OptionalSdpaConfig& config,
                     const OptionalComputeConfig& compute) {
    return launch(PrefillAttention{op, qkv[0], qkv[1], qkv[2], true, std::nullopt, std::nullopt, config, compute});
}

}  // namespace

Tensor RingShare::results() const {
    Shape shape = q.logical_shape();
    const Shape& keys = k.logical_shape();
    CARD_REQUIRES(shape.rank() == 4 && keys.rank() == 4 && v.logical_shape().rank() == 4 && keys[0] == shape[0],
                  "q, k and v must be [B, heads, S, size], but q is {} and k {}", shape, keys);
    value_width(shape[1], shape[3], keys, v.logical_shape(), std::nullopt);
    if (ring_size) {
        CARD_REQUIRES(*ring_size != 0 && shape[2] == keys[2] && shape[2] % (2 * *ring_size * kTileSide) == 0,
                      "the sequence of {} and {} must be two chunks of whole tiles for each of {} chips", shape, keys,
                      *ring_size);
        CARD_REQUIRES(ring_id.value_or(q.shard_count() - 1) < *ring_size,
                      "ring_id, or else each chip's number, must be less than ring_size, {}", *ring_size);
        shape[2] /= *ring_size;
    }
    return make_output(kOp.name, q, {shape, q.dtype(), Layout::TILE}, memory_config.value_or(DRAM_MEMORY_CONFIG));
}

Tensor RingShare::plan(Planner& /*card*/) const {
    plan_as_plain(kOp.name, {q, k, v}, program_config, compute_kernel_config);
    return results();
}

void RingShare::run(const Run& run) const {
    const Pages& out = run.result();
    const Pages& queries = run[q];
    const Pages& keys = run[k];
    const Pages& values = run[v];
    const uint32_t heads = out.shape()[1];
    const uint32_t place = ring_id.value_or(Lines(q, cluster_axis).place_of(run.chip()));
    const uint32_t chunk = out.height() / 2;
    const size_t bands = div_up(out.height(), kTileSide);
    run_tasks(matrix_count(out.shape()) * bands, [&](size_t task) {
        const uint64_t matrix = task / bands;
        const auto row = static_cast<uint32_t>(task % bands) * kTileSide;
        const uint32_t rows = std::min(kTileSide, out.height() - row);
        const uint32_t position =
            !ring_size ? place * out.height() + row : (row < chunk ? place : 2 * *ring_size - 2 - place) * chunk + row;
        std::vector<KeyRange> visible(rows);
        for (uint32_t i = 0; i < rows; ++i) {
            visible[i] = {0, std::min(position + i + 1, keys.height())};
        }
        const auto key_head = static_cast<uint32_t>(matrix % heads / (heads / keys.shape()[1]));
        const std::array user{static_cast<uint32_t>(matrix / heads)};
        attend({&queries,
                {matrix, ring_size ? position : row, 0, rows, out.width()},
                visible,
                {},
                nullptr,
                0,
                scale_for(scale, out.width()),
                prefill_steps(program_config, compute_kernel_config)},
               {&keys, &values, key_head, key_head, user}, out, {matrix, row, 0, rows, out.width()});
    });
}

std::tuple<Tensor, Tensor, Tensor> RingJointAttention::compose() const {
    Shape shape = own[0].logical_shape();
    CARD_REQUIRES(shape.rank() == 4 && !(is_causal && joint),
                  "takes [B, heads, S, size], and if causal no joint tensors, but q is {}", shape);
    std::array<Tensor, 2> all;
    for (size_t i = 0; i < all.size(); ++i) {
        const Tensor line = launch(AllGather{own[i + 1], 2, route, std::nullopt, gathered[i]});
        Shape used = line.logical_shape();
        CARD_REQUIRES(length != 0 && length <= used[2], "logical_n, {}, must be at most the line's {} positions",
                      length, used[2]);
        used[2] = length;
        all[i] = ttnn::slice(line, {0, 0, 0, 0}, used);
        all[i] = joint ? ttnn::concat({all[i], (*joint)[i + 1]}, 2) : all[i];
    }
    const auto attention_of = [&](const Tensor& q) {
        return is_causal
                   ? launch(
                         RingShare{q, all[0], all[1], {}, {}, route.cluster_axis, scale, {}, {}, compute_kernel_config})
                   : launch(PrefillAttention{kOp.name, q, all[0], all[1], false, scale, {}, {}, compute_kernel_config});
    };
    const Tensor output = attention_of(own[0]);
    const Tensor joint_output =
        joint ? attention_of((*joint)[0])
              : make_output(kOp.name, output, {{shape[0], shape[1], 0, shape[3]}, output.dtype(), Layout::TILE},
                            std::nullopt);
    shape[2] = 2 * (output.padded_shape()[2] + joint_output.padded_shape()[2]);
    shape[3] = 1;
    const Tensor scratch = make_output(kOp.name, output, {shape, DataType::BFLOAT16, Layout::TILE}, std::nullopt);
    return {output, joint_output,
            ttnn::zeros_like(scratch, std::nullopt, std::nullopt, std::nullopt, std::nullopt, scratch)};
}

std::tuple<Tensor, Tensor, Tensor> RingJointAttention::plan(Planner& card) const {
    CARD_REQUIRES(own[0].logical_shape()[2] % kTileSide == 0,
                  "each chip's part of the sequence must be whole tiles, but q is {}", own[0].logical_shape());
    plan_as_plain(kOp.name, own, program_config, compute_kernel_config);
    auto results = fused_results(card, *this, DRAM_MEMORY_CONFIG);
    plan_on_fabric(card, own[1], route,
                   {.program = "RingAttentionAllGather",
                    .buffer_bytes = 8 * packet_bytes(own[1]),
                    .sent_bytes = 2 * own[1].tensor_spec().compute_packed_buffer_size_bytes(),
                    .semaphores = 2});
    return results;
}

}  // namespace tilework
