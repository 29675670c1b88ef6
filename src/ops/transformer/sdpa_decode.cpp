#include <numeric>

#include "tilework/base/math.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/ops/transformer/attend.hpp"
#include "tilework/ops/transformer/sdpa_ops.hpp"

namespace tilework {
namespace {

void check_decode(const DecodeAttention& call) {
    require_floats_of_rank("Q", call.q, 4);
    require_floats_of_rank("K", call.k, 4);
    require_floats_of_rank("V", call.v, 4);
    const Shape& q = call.q.logical_shape();
    const Shape& k = call.k.logical_shape();
    CARD_REQUIRES(q[0] == 1,
                  "Q tensor batch size must be 1 for decode mode, as [1, users, heads, head size], but Q is {}", q);
    CARD_REQUIRES(k[1] == call.v.logical_shape()[1],
                  "Flash decode expects K and V to have same number of heads, but got {} and {}", k,
                  call.v.logical_shape());
    if (call.page_table) {
        require_page_table(*call.page_table, q[1]);
        blocks_in_use(*call.page_table, k[2], call.modulo);
    } else {
        CARD_REQUIRES(k[0] == (call.shares_cache ? 1 : q[1]), "K tensor batch size ({}) must equal B ({})", k[0],
                      call.shares_cache ? 1 : q[1]);
    }
    if (call.causal && call.position_tensor) {
        require_integers("cur_pos", *call.position_tensor, q[1]);
    } else if (call.causal) {
        CARD_REQUIRES(call.fixed_positions.size() >= q[1],
                      "Must have cur_pos or a cur_pos tensor for each of the {} users", q[1]);
    }
    if (call.mask) {
        CARD_REQUIRES(!call.causal, "Must not have attn_mask tensor for causal attention");
        require_floats_of_rank("the mask", *call.mask, 4);
        const Shape& mask = call.mask->logical_shape();
        CARD_REQUIRES((matrix_count(mask) == 1 || matrix_count(mask) == q[1]) && mask[2] == q[2],
                      "Expect same number of heads in mask as in Q, for one user or each, got {} and {}", mask, q);
        CARD_REQUIRES(call.page_table || mask[3] == k[2], "Expect same sequence length in mask as in K, got {} and {}",
                      mask[3], k[2]);
    }
    if (call.sink) {
        require_floats_of_rank("Attention sink", *call.sink, 2);
        const Shape& sink = call.sink->logical_shape();
        CARD_REQUIRES(sink[0] >= q[2] && sink[1] != 0 && sink[1] <= kTileSide,
                      "Attention sink must have a row for each of {} heads and be a single tile wide, but is {}", q[2],
                      sink);
    }
}

/// What one user sees, and where it is.
struct UserKeys {
    KeyRange visible{0, 0};
    std::vector<uint32_t> blocks{};
};

struct DecodeSight {
    uint32_t keys;
    uint32_t window;
    bool is_ring;

    KeyRange from(double position) const {
        // The same bits as -1, from an unsigned tensor or list.
        if (position == -1 || position == std::numeric_limits<uint32_t>::max()) {
            return {0, 0};
        }
        TT_FATAL(position >= 0 && (is_ring || position < keys),
                 "cur_pos must be <= K sequence dim, but is {} in a cache of {} positions", position, keys);
        const uint32_t end = static_cast<uint32_t>(position) + 1;
        return {end - std::min({end, keys, window != 0 ? window : end}), end};
    }

    std::vector<uint32_t> blocks_of(KeyRange visible, std::span<const double> entries, const Pages& cache) const {
        std::vector<uint32_t> blocks(div_up(keys, cache.height()));
        for (size_t i = visible.first / cache.height(); i < div_up(visible.end, cache.height()); ++i) {
            blocks[i % blocks.size()] = block_named(entries[i % blocks.size()], cache);
        }
        return blocks;
    }
};

std::vector<UserKeys> keys_of_users(const DecodeAttention& call, const Run& run) {
    const DecodeSight sight{call.positions(), call.window, call.modulo.has_value()};
    std::vector<UserKeys> users(call.q.logical_shape()[1]);
    std::vector<double> positions(users.size(), sight.keys - 1.0);
    if (call.causal) {
        positions = call.position_tensor
                        ? read_numbers(run[*call.position_tensor])
                        : std::vector<double>(call.fixed_positions.begin(), call.fixed_positions.end());
    }
    const Pages* paging = run[call.page_table];
    const std::vector<double> entries = numbers_if_given(paging);
    for (uint32_t user = 0; user < users.size(); ++user) {
        const KeyRange visible = sight.from(positions[user]);
        users[user] = {visible, {call.shares_cache ? 0 : user}};
        if (paging != nullptr) {
            users[user].blocks =
                sight.blocks_of(visible, std::span(entries).subspan(size_t{user} * paging->width()), run[call.k]);
        }
    }
    return users;
}

/// For a user who has `keys` positions. With 16 heads or fewer, a card works on half tiles, and has only the rough
/// exponential for those.
CardSteps decode_steps(const DecodeAttention& call, uint32_t keys) {
    const auto& config = call.config;
    const Shape& shape = call.q.logical_shape();
    const size_t given = config ? config->k_chunk_size : 0;
    const uint32_t most_in_dst = call.compute && call.compute->fp32_dest_acc_en ? 128 : 256;
    const uint32_t chosen =
        call.page_table ? std::bit_ceil(std::min(keys, most_in_dst)) : std::gcd(call.k.logical_shape()[2], 512U);
    const CoreCoord grid =
        config ? config->compute_with_storage_grid_size : call.q.device()->compute_with_storage_grid_size();
    const size_t cores = grid.x * grid.y / std::max<size_t>(size_t{shape[1]} * call.k.logical_shape()[1], 1);
    return {.chunk = std::max(given != 0 ? static_cast<uint32_t>(given) : chosen, kTileSide),
            .cores = static_cast<uint32_t>(
                std::max<size_t>(config ? std::min<size_t>(cores, config->max_cores_per_head_batch) : cores, 1)),
            .has_rough_exp = !config || config->exp_approx_mode.value_or(true) ||
                             (call.causal && shape[2] <= kFaceSide && call.q.dtype() == DataType::BFLOAT16),
            .approx_mode = !call.compute || call.compute->math_approx_mode,
            .is_decode = true};
}

constexpr uint32_t kLeastPartKeys = 128;
constexpr uint32_t kMostParts = 8;

/// One of the parts of one head's keys.
struct DecodeTask {
    uint32_t user;
    uint32_t head;
    uint32_t part;
    uint32_t parts;
    KeyRange keys;
};

/// The parts depend on a user's own keys alone, so no result depends on the batch or the workers.
std::vector<DecodeTask> decode_tasks(std::span<const UserKeys> users, uint32_t heads, bool may_split) {
    std::vector<DecodeTask> tasks;
    for (uint32_t user = 0; user < users.size(); ++user) {
        const auto [first, end] = users[user].visible;
        const uint32_t count = std::max(end, first + 1) - first;
        const uint32_t size = may_split ? round_up(div_up(count, kMostParts), kLeastPartKeys) : count;
        const uint32_t parts = div_up(count, size);
        for (uint32_t i = 0; i < heads * parts; ++i) {
            const uint32_t start = first + i % parts * size;
            tasks.push_back({user, i / parts, i % parts, parts, {start, std::min(end, start + size)}});
        }
    }
    return tasks;
}

}  // namespace

uint32_t DecodeAttention::positions() const {
    const uint32_t height = k.logical_shape()[2];
    const uint64_t blocks = page_table ? blocks_in_use(*page_table, height, modulo) : 1;
    const uint64_t most = mask ? mask->logical_shape()[3] : uint32_t{std::numeric_limits<int32_t>::max()};
    return static_cast<uint32_t>(std::min(blocks * height, most));
}

Tensor DecodeAttention::results() const {
    check_decode(*this);
    const Shape& shape = q.logical_shape();
    const uint32_t width = value_width(shape[2], shape[3], k.logical_shape(), v.logical_shape(), latent_width);
    return make_output(op, q, {{1, shape[1], shape[2], width}, q.dtype(), q.layout()},
                       memory.value_or(DRAM_MEMORY_CONFIG));
}

void DecodeAttention::run(const Run& run) const {
    const Shape& shape = q.logical_shape();
    const Pages& queries = run[q];
    const Pages& keys = run[k];
    const Pages& values = run[v];
    const Pages* added = run[mask];
    const Pages& out = run.result();
    const std::vector<UserKeys> users = keys_of_users(*this, run);
    size_t longest = 0;
    for (const UserKeys& user : users) {
        longest = std::max<size_t>(longest, user.visible.end - user.visible.first);
    }
    std::vector<float> sinks(sink ? shape[2] : 0);
    if (sink) {
        run[*sink].read({0, 0, 0, shape[2], 1}, sinks.data(), 1);
    }

    const uint32_t key_heads = keys.shape()[1];
    const uint32_t group = shape[2] / key_heads;
    const std::vector<DecodeTask> tasks = decode_tasks(users, key_heads, out.card() == nullptr);
    std::vector<AttendedPart> parts(tasks.size());
    const auto place_of = [&](const DecodeTask& task) {
        return Block{task.user, task.head * group, 0, group, out.width()};
    };
    run_ranges(tasks.size(), (std::min<size_t>(longest, kLeastPartKeys) + 1) * shape[3] * (group + 2),
               [&](size_t begin, size_t end) {
                   for (size_t i = begin; i < end; ++i) {
                       const DecodeTask& task = tasks[i];
                       const uint32_t row = task.head * group;
                       const std::vector<KeyRange> visible(group, task.keys);
                       const Queries asked{
                           &queries,
                           {task.user, row, 0, group, shape[3]},
                           visible,
                           sinks.empty() || task.part != 0 ? std::span<float>() : std::span(sinks).subspan(row, group),
                           added,
                           added != nullptr ? task.user % matrix_count(added->shape()) : 0,
                           scale_for(scale, shape[3]),
                           decode_steps(*this, users[task.user].visible.end)};
                       const KeyStore store{&keys, &values, task.head, task.head, users[task.user].blocks};
                       if (task.parts == 1) {
                           attend(asked, store, out, place_of(task));
                       } else {
                           parts[i] = attend_to_part(asked, store, out.width());
                       }
                   }
               });
    for (size_t i = 0; i < tasks.size(); i += tasks[i].parts) {
        if (tasks[i].parts != 1) {
            write_parts(std::span(parts).subspan(i, tasks[i].parts), out, place_of(tasks[i]));
        }
    }
}

}  // namespace tilework

namespace ttnn_builtin::transformer {

using namespace tilework;

Tensor scaled_dot_product_attention_decode(const Tensor& q, const Tensor& k, const Tensor& v, bool is_causal,
                                           const OptionalTensor& attn_mask, const std::vector<uint32_t>& cur_pos,
                                           const OptionalTensor& cur_pos_tensor, const OptionalTensor& attention_sink,
                                           std::optional<float> scale, std::optional<uint32_t> sliding_window_size,
                                           const OptionalMemoryConfig& memory_config,
                                           const OptionalSdpaConfig& program_config,
                                           const OptionalComputeConfig& compute_kernel_config,
                                           std::optional<bool> share_cache) {
    return launch(DecodeAttention{.op = "scaled_dot_product_attention_decode",
                                  .q = q,
                                  .k = k,
                                  .v = v,
                                  .causal = is_causal,
                                  .mask = attn_mask,
                                  .position_tensor = cur_pos_tensor,
                                  .sink = attention_sink,
                                  .scale = scale,
                                  .window = sliding_window_size.value_or(0),
                                  .memory = memory_config,
                                  .config = program_config,
                                  .compute = compute_kernel_config,
                                  .fixed_positions = cur_pos,
                                  .shares_cache = share_cache.value_or(false)});
}

Tensor paged_scaled_dot_product_attention_decode(
    const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& page_table, bool is_causal,
    const OptionalTensor& attn_mask, const OptionalTensor& cur_pos_tensor, const OptionalTensor& attention_sink,
    std::optional<float> scale, std::optional<uint32_t> sliding_window_size, const OptionalMemoryConfig& memory_config,
    const OptionalSdpaConfig& program_config, const OptionalComputeConfig& compute_kernel_config,
    std::optional<uint32_t> cache_position_modulo) {
    return launch(DecodeAttention{.op = "paged_scaled_dot_product_attention_decode",
                                  .q = q,
                                  .k = k,
                                  .v = v,
                                  .causal = is_causal,
                                  .mask = attn_mask,
                                  .position_tensor = cur_pos_tensor,
                                  .sink = attention_sink,
                                  .scale = scale,
                                  .window = sliding_window_size.value_or(0),
                                  .memory = memory_config,
                                  .config = program_config,
                                  .compute = compute_kernel_config,
                                  .page_table = page_table,
                                  .modulo = cache_position_modulo});
}

Tensor flash_multi_latent_attention_decode(const Tensor& q, const Tensor& k, const OptionalTensor& v,
                                           uint32_t head_dim_v, bool is_causal, const OptionalTensor& attn_mask,
                                           const std::vector<uint32_t>& cur_pos, const OptionalTensor& cur_pos_tensor,
                                           const OptionalTensor& attention_sink, std::optional<float> scale,
                                           std::optional<uint32_t> sliding_window_size,
                                           const OptionalMemoryConfig& memory_config,
                                           const OptionalSdpaConfig& program_config,
                                           const OptionalComputeConfig& compute_kernel_config) {
    return launch(DecodeAttention{.op = "flash_multi_latent_attention_decode",
                                  .q = q,
                                  .k = k,
                                  .v = v.value_or(k),
                                  .causal = is_causal,
                                  .mask = attn_mask,
                                  .position_tensor = cur_pos_tensor,
                                  .sink = attention_sink,
                                  .scale = scale,
                                  .window = sliding_window_size.value_or(0),
                                  .memory = memory_config,
                                  .config = program_config,
                                  .compute = compute_kernel_config,
                                  .fixed_positions = cur_pos,
                                  .latent_width = head_dim_v});
}

Tensor paged_flash_multi_latent_attention_decode(const Tensor& q, const Tensor& k, const OptionalTensor& v,
                                                 uint32_t head_dim_v, const Tensor& page_table, bool is_causal,
                                                 const OptionalTensor& attn_mask, const OptionalTensor& cur_pos_tensor,
                                                 const OptionalTensor& attention_sink, std::optional<float> scale,
                                                 std::optional<uint32_t> sliding_window_size,
                                                 const OptionalMemoryConfig& memory_config,
                                                 const OptionalSdpaConfig& program_config,
                                                 const OptionalComputeConfig& compute_kernel_config) {
    return launch(DecodeAttention{.op = "paged_flash_multi_latent_attention_decode",
                                  .q = q,
                                  .k = k,
                                  .v = v.value_or(k),
                                  .causal = is_causal,
                                  .mask = attn_mask,
                                  .position_tensor = cur_pos_tensor,
                                  .sink = attention_sink,
                                  .scale = scale,
                                  .window = sliding_window_size.value_or(0),
                                  .memory = memory_config,
                                  .config = program_config,
                                  .compute = compute_kernel_config,
                                  .page_table = page_table,
                                  .latent_width = head_dim_v});
}

}  // namespace ttnn_builtin::transformer
