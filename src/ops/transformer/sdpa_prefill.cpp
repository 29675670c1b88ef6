#include "tilework/base/math.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/ops/transformer/card_attend.hpp"
#include "tilework/ops/transformer/sdpa_ops.hpp"

namespace tilework {
namespace {

// Enough rows that widening a stretch of keys costs little beside multiplying by it.
constexpr uint32_t kPrefillTaskRows = 192;

/// Which keys a query sees.
struct PrefillSight {
    bool causal;
    uint32_t window;
    uint32_t keys;
    std::vector<double> bounds{};

    KeyRange from(uint32_t position) const {
        int64_t first = 0;
        int64_t end = causal ? int64_t{position} + 1 : keys;
        if (window != 0) {
            first = int64_t{position} - (causal ? window - 1 : window / 2);
            end = std::min(end, int64_t{position} + window / 2 + 1);
        }
        if (!bounds.empty()) {
            const auto next = std::ranges::upper_bound(bounds, position);
            if (next == bounds.begin() || next == bounds.end()) {
                return {0, 0};
            }
            first = static_cast<int64_t>(*(next - 1));
            end = std::min(end, static_cast<int64_t>(*next));
        }
        return {static_cast<uint32_t>(std::max<int64_t>(first, 0)), static_cast<uint32_t>(end)};
    }
};

void check_prefill_mask(const PrefillAttention& call, const Tensor& added) {
    const Shape& q = call.q.logical_shape();
    const Shape& mask = added.logical_shape();
    CARD_REQUIRES(!call.causal, "is_causal and attn_mask cannot both be present");
    CARD_REQUIRES(call.window == 0, "sliding_window_size and attn_mask cannot both be present");
    require_floats_of_rank("the mask", added, 4);
    CARD_REQUIRES((mask[0] == 1 || mask[0] == q[0]) && (mask[1] == 1 || mask[1] == q[1]),
                  "Mask batch dim and num_heads must either be 1 or match Q's, but the mask is {} and Q {}", mask, q);
    CARD_REQUIRES(mask[2] == q[2], "Mask sequence length must match Q sequence length: {} and {}", mask, q);
    CARD_REQUIRES(mask[3] == call.k.logical_shape()[2], "Mask sequence length must match K sequence length: {} and {}",
                  mask, call.k.logical_shape());
}

void check_prefill(const PrefillAttention& call) {
    require_floats_of_rank("Q", call.q, 4);
    require_floats_of_rank("K", call.k, 4);
    require_floats_of_rank("V", call.v, 4);
    const Shape& q = call.q.logical_shape();
    const Shape& k = call.k.logical_shape();
    if (call.mask) {
        check_prefill_mask(call, *call.mask);
    }
    if (call.sink) {
        require_floats_of_rank("Attention sink", *call.sink, 4);
        CARD_REQUIRES(call.sink->logical_shape() == Shape({1, q[1], 1, 1}),
                      "Attention sink must be [1, {}, 1, 1], but is {}", q[1], call.sink->logical_shape());
    }
    if (call.sequence_bounds) {
        CARD_REQUIRES(!call.mask && call.window == 0, "cu_window_seqlens excludes attn_mask and sliding_window_size");
        require_integers("cu_window_seqlens", *call.sequence_bounds, 2);
    }
    if (call.start_tensor) {
        require_integers("the tensor of the first query's position", *call.start_tensor, 1);
    }
    if (call.page_table) {
        require_page_table(*call.page_table, q[0]);
    } else {
        CARD_REQUIRES(k[0] == q[0], "K and V batch must match Q's, but Q is {} and K {}", q, k);
        CARD_REQUIRES(!call.causal || call.sequence_bounds || q[2] == k[2],
                      "Causal SDPA requires Q and K to have the same sequence length. Got Q: {}, K: {}", q[2], k[2]);
    }
    if (call.page_table || call.sequence_bounds) {
        const int64_t start = call.start_tensor ? 0 : call.start;
        CARD_REQUIRES(
            start >= 0 && start <= int64_t{call.positions()} - q[2],
            "K's sequence length must be >= Q's sequence length + chunk_start_idx. Got K: {}, Q: {}, start: {}",
            call.positions(), q[2], start);
    }
}

/// For each row of queries.
std::vector<KeyRange> prefill_ranges(const PrefillAttention& call, const Run& run) {
    const uint32_t keys = call.positions();
    const uint32_t rows = call.q.logical_shape()[2];
    int64_t start = call.start;
    if (const Pages* given = run[call.start_tensor]) {
        start = static_cast<int64_t>(read_numbers(*given)[0]);
        TT_FATAL(start >= 0 && start <= int64_t{keys} - rows && start % call.start_multiple() == 0,
                 "the first of {} queries is at {}, which must be a multiple of {} that leaves them among the {} keys",
                 rows, start, call.start_multiple(), keys);
    }
    const PrefillSight sight{call.causal, call.window, keys, numbers_if_given(run[call.sequence_bounds])};
    TT_FATAL(sight.bounds.empty() ||
                 (std::ranges::is_sorted(sight.bounds) && sight.bounds.front() >= 0 && sight.bounds.back() <= keys),
             "cu_window_seqlens must rise from 0 to at most {}", keys);
    std::vector<KeyRange> visible(rows);
    for (uint32_t row = 0; row < rows; ++row) {
        visible[row] = sight.from(static_cast<uint32_t>(start + row));
    }
    return visible;
}

/// For each user, the blocks that hold the positions in `used`.
std::vector<std::vector<uint32_t>> prefill_blocks(const Pages* table, const Pages& cache, uint32_t users,
                                                  KeyRange used) {
    std::vector<std::vector<uint32_t>> blocks(users);
    const std::vector<double> entries = numbers_if_given(table);
    for (uint32_t user = 0; user < users; ++user) {
        if (table == nullptr) {
            blocks[user] = {user};
            continue;
        }
        blocks[user].resize(div_up(used.end, cache.height()));
        for (size_t i = used.first / cache.height(); i < blocks[user].size(); ++i) {
            blocks[user][i] = block_named(entries[size_t{user} * table->width() + i], cache);
        }
    }
    return blocks;
}

}  // namespace

uint32_t PrefillAttention::positions() const {
    const uint32_t height = k.logical_shape()[2];
    const uint64_t blocks = page_table ? blocks_in_use(*page_table, height, std::nullopt) : 1;
    return static_cast<uint32_t>(std::min<uint64_t>(blocks * height, std::numeric_limits<int32_t>::max()));
}

Tensor PrefillAttention::results() const {
    check_prefill(*this);
    const Shape& shape = q.logical_shape();
    const uint32_t width = value_width(shape[1], shape[3], k.logical_shape(), v.logical_shape(), latent_width);
    const Shape result = joins_heads ? Shape(std::array<uint64_t, 4>{shape[0], 1, shape[2], uint64_t{shape[1]} * width})
                                     : Shape{shape[0], shape[1], shape[2], width};
    return make_output(op, q, {result, q.dtype(), Layout::TILE}, memory.value_or(DRAM_MEMORY_CONFIG));
}

void PrefillAttention::run(const Run& run) const {
    const Shape& shape = q.logical_shape();
    const uint32_t width = latent_width.value_or(shape[3]);
    const Pages& queries = run[q];
    const Pages& keys = run[k];
    const Pages& values = run[v];
    const Pages* added = run[mask];
    const Pages& out = run.result();
    const std::vector<KeyRange> visible = prefill_ranges(*this, run);
    const auto blocks = prefill_blocks(run[page_table], keys, shape[0], {visible.front().first, visible.back().end});
    const std::vector<double> sinks = numbers_if_given(run[sink]);

    const size_t bands = div_up(shape[2], kPrefillTaskRows);
    run_tasks(matrix_count(shape) * bands, [&](size_t task) {
        const uint64_t matrix = task / bands;
        const uint64_t user = matrix / shape[1];
        const auto head = static_cast<uint32_t>(matrix % shape[1]);
        // Later rows see more keys, so they go first.
        const auto row = static_cast<uint32_t>(bands - 1 - task % bands) * kPrefillTaskRows;
        const uint32_t rows = std::min(kPrefillTaskRows, shape[2] - row);
        const std::vector<float> row_sinks(sinks.empty() ? 0 : rows,
                                           sinks.empty() ? 0 : static_cast<float>(sinks[head]));
        attend(
            {&queries,
             {matrix, row, 0, rows, shape[3]},
             std::span(visible).subspan(row, rows),
             row_sinks,
             added,
             added != nullptr ? broadcast_matrix(added->shape(), shape, matrix) : 0,
             scale_for(scale, shape[3]),
             prefill_steps(config, compute)},
            {&keys, &values, head / (shape[1] / keys.shape()[1]), head / (shape[1] / values.shape()[1]), blocks[user]},
            out, joins_heads ? Block{user, row, head * width, rows, width} : Block{matrix, row, 0, rows, width});
    });
}

std::tuple<Tensor, Tensor> JointAttention::compose() const {
    const auto joined = [&](size_t which) {
        require_floats_of_rank("each operand", front[which], 4);
        return ttnn::concat({front[which], rear[which]}, 2);
    };
    const Tensor both = launch(PrefillAttention{.op = kOp.name,
                                                .q = joined(0),
                                                .k = joined(1),
                                                .v = joined(2),
                                                .causal = false,
                                                .scale = scale,
                                                .compute = compute});
    const Shape& first = front[0].logical_shape();
    return {ttnn::slice(both, {0, 0, 0, 0}, first), ttnn::slice(both, {0, 0, first[2], 0}, both.logical_shape())};
}

}  // namespace tilework

namespace ttnn_builtin::transformer {

using namespace tilework;

Tensor scaled_dot_product_attention(const Tensor& q, const Tensor& k, const Tensor& v, const OptionalTensor& attn_mask,
                                    bool is_causal, std::optional<float> scale,
                                    std::optional<uint32_t> sliding_window_size,
                                    const OptionalMemoryConfig& memory_config, const OptionalSdpaConfig& program_config,
                                    const OptionalComputeConfig& compute_kernel_config,
                                    const OptionalTensor& attention_sink, const OptionalTensor& cu_window_seqlens,
                                    uint32_t windowed_q_token_offset,
                                    const OptionalTensor& windowed_q_token_offset_tensor, bool output_concat_heads) {
    constexpr std::string_view op = "scaled_dot_product_attention";
    CARD_REQUIRES(cu_window_seqlens || (windowed_q_token_offset == 0 && !windowed_q_token_offset_tensor),
                  "{}: windowed_q_token_offset needs cu_window_seqlens", op);
    return launch(PrefillAttention{.op = op,
                                   .q = q,
                                   .k = k,
                                   .v = v,
                                   .causal = is_causal,
                                   .scale = scale,
                                   .memory = memory_config,
                                   .config = program_config,
                                   .compute = compute_kernel_config,
                                   .mask = attn_mask,
                                   .sink = attention_sink,
                                   .window = sliding_window_size.value_or(0),
                                   .sequence_bounds = cu_window_seqlens,
                                   .start = windowed_q_token_offset,
                                   .start_tensor = windowed_q_token_offset_tensor,
                                   .joins_heads = output_concat_heads});
}

Tensor chunked_scaled_dot_product_attention(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& page_table,
                                            const std::variant<int64_t, Tensor>& chunk_start_idx,
                                            std::optional<float> scale, const OptionalMemoryConfig& memory_config,
                                            const OptionalSdpaConfig& program_config,
                                            const OptionalComputeConfig& compute_kernel_config,
                                            std::optional<uint32_t> sliding_window_size,
                                            const OptionalTensor& attention_sink) {
    const Tensor* start = std::get_if<Tensor>(&chunk_start_idx);
    return launch(PrefillAttention{.op = "chunked_scaled_dot_product_attention",
                                   .q = q,
                                   .k = k,
                                   .v = v,
                                   .scale = scale,
                                   .memory = memory_config,
                                   .config = program_config,
                                   .compute = compute_kernel_config,
                                   .sink = attention_sink,
                                   .window = sliding_window_size.value_or(0),
                                   .page_table = page_table,
                                   .start = start != nullptr ? 0 : std::get<int64_t>(chunk_start_idx),
                                   .start_tensor = start != nullptr ? OptionalTensor(*start) : std::nullopt});
}

std::tuple<Tensor, Tensor> joint_scaled_dot_product_attention(const Tensor& q, const Tensor& k, const Tensor& v,
                                                              const Tensor& joint_q, const Tensor& joint_k,
                                                              const Tensor& joint_v, const std::string& joint_strategy,
                                                              const SDPAProgramConfig& program_config,
                                                              std::optional<float> scale,
                                                              const OptionalComputeConfig& compute_kernel_config) {
    constexpr std::string_view op = "joint_scaled_dot_product_attention";
    CARD_REQUIRES(joint_strategy == "rear", "{}: Joint strategy must be 'rear'. Got: {}", op, joint_strategy);
    return launch(JointAttention{{q, k, v}, {joint_q, joint_k, joint_v}, program_config, scale, compute_kernel_config});
}

Tensor flash_mla_prefill(const Tensor& q, const Tensor& k, uint32_t head_dim_v, const OptionalTensor& v,
                         const OptionalTensor& attn_mask, bool is_causal, std::optional<float> scale,
                         const OptionalMemoryConfig& memory_config, const OptionalSdpaConfig& program_config,
                         const OptionalComputeConfig& compute_kernel_config) {
    return launch(PrefillAttention{.op = "flash_mla_prefill",
                                   .q = q,
                                   .k = k,
                                   .v = v.value_or(k),
                                   .causal = is_causal,
                                   .scale = scale,
                                   .memory = memory_config,
                                   .config = program_config,
                                   .compute = compute_kernel_config,
                                   .mask = attn_mask,
                                   .latent_width = head_dim_v});
}

Tensor chunked_flash_mla_prefill(const Tensor& q, const Tensor& k, uint32_t head_dim_v, const Tensor& page_table,
                                 int64_t chunk_start_idx, std::optional<float> scale,
                                 const OptionalMemoryConfig& memory_config, const OptionalSdpaConfig& program_config,
                                 const OptionalComputeConfig& compute_kernel_config) {
    return launch(PrefillAttention{.op = "chunked_flash_mla_prefill",
                                   .q = q,
                                   .k = k,
                                   .v = k,
                                   .scale = scale,
                                   .memory = memory_config,
                                   .config = program_config,
                                   .compute = compute_kernel_config,
                                   .page_table = page_table,
                                   .start = chunk_start_idx,
                                   .latent_width = head_dim_v});
}

}  // namespace ttnn_builtin::transformer
