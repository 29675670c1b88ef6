#include "tilework/ops/transformer/paged_cache.hpp"

#include "tilework/base/workers.hpp"
#include "tilework/ops/transformer/card.hpp"
#include "tilework/ops/transformer/operands.hpp"

namespace tilework {
namespace {

/// Some rows of one of the input's prompts or users, and where in the cache they go.
struct CacheWrite {
    uint32_t source;
    uint32_t source_row;
    uint32_t block;
    uint32_t row;
    uint32_t rows;
};

void check_paged_operands(std::string_view op, const Tensor& cache, const Tensor& input) {
    require_floats_of_rank("the cache", cache, 4);
    require_floats_of_rank("the input", input, 4);
    require_apart(op, input, cache);
    CARD_REQUIRES(input.logical_shape()[3] == cache.logical_shape()[3],
                  "Last dim of input tensor must match last dim of cache tensor, but they are {} and {}",
                  input.logical_shape(), cache.logical_shape());
}

struct PagedUpdateCache {
    static constexpr OpInfo kOp{.name = "paged_update_cache"};
    Tensor cache;
    Tensor input;
    std::vector<uint32_t> fixed_positions;
    OptionalTensor position_tensor;
    bool is_shared;
    OptionalTensor page_table;
    OptionalComputeConfig compute;
    std::optional<uint32_t> modulo;
    TILEWORK_ARGUMENTS(cache, input, fixed_positions, position_tensor, is_shared, page_table, compute, modulo)

    uint64_t capacity() const {
        const uint32_t height = cache.logical_shape()[2];
        return uint64_t{height} * (page_table ? blocks_in_use(*page_table, height, modulo) : 1);
    }

    Tensor results() const {
        check_paged_operands(kOp.name, cache, input);
        const Shape& shape = cache.logical_shape();
        const Shape& given = input.logical_shape();
        const uint32_t users = given[1];
        CARD_REQUIRES(given[0] == 1 && given[2] >= shape[1],
                      "Dim 0 of input tensor must be 1, as [1, users, heads, head size], but it is {} for the cache {}",
                      given, shape);
        CARD_REQUIRES(position_tensor.has_value() == fixed_positions.empty(),
                      "Only an update tensor or an update vector can be provided. Not both or neither.");
        uint64_t count = fixed_positions.size();
        if (position_tensor) {
            require_integers("update_idxs", *position_tensor, 1);
            count = position_tensor->logical_shape().from_end(1);
        }
        CARD_REQUIRES(count == users, "Number of update_idxs ({}) should match batch size ({})", count, users);
        if (page_table) {
            require_page_table(*page_table, users);
        } else {
            CARD_REQUIRES(!modulo, "cache_position_modulo needs a page table");
            CARD_REQUIRES(shape[0] == (is_shared ? 1 : users),
                          "Expect batch in input tensor match the batch in cache tensor, or 1 if shared, got {} and {}",
                          users, shape[0]);
        }
        CARD_REQUIRES(capacity() != 0, "the cache {} holds no positions", shape);
        return cache;
    }

    /// Checks the positions and the page table, and gives the bytes of their buffers.
    uint64_t index_bytes() const {
        CARD_REQUIRES(!page_table || position_tensor, "Paged cache requires update_idxs tensor");
        if (!position_tensor) {
            return 0;
        }
        require_index_rows("update_idxs", *position_tensor, {DataType::INT32});
        if (!position_tensor->has_2d_shards()) {
            require_dram_resident("update_idxs", *position_tensor);
            CARD_REQUIRES((position_tensor->logical_shape().empty() ? 1 : position_tensor->logical_shape()[0]) ==
                              input.logical_shape()[1],
                          "Number of update_idxs, the first dimension of {}, should match batch size ({})",
                          position_tensor->logical_shape(), input.logical_shape()[1]);
        }
        if (!page_table) {
            return kWideTileBytes;
        }
        const Shape& shape = cache.logical_shape();
        require_page_table_rows(*page_table);
        CARD_REQUIRES(!is_shared, "share_cache not supported with paged cache");
        CARD_REQUIRES(capacity() / shape[2] <= shape[0],
                      "max_num_blocks_per_seq must be less than max_num_blocks, but they are {} and {}",
                      capacity() / shape[2], shape[0]);
        return kWideTileBytes + uint64_t{page_table->logical_shape()[1]} * page_table->element_size();
    }

    Tensor plan(Planner& card) const {
        const uint64_t users = input.logical_shape()[1];
        require_tilized("the cache", cache);
        require_not_sharded("the cache", cache);
        require_tilized("the input", input);
        require_dtype_among("the input", input, {DataType::FLOAT32, DataType::BFLOAT16});
        CARD_REQUIRES(input.has_2d_shards(), "Expect input_tensor to be sharded, with a user on each core");
        require_whole_row_shards("the input", input, tile_rows_in(input) * kTileSide);
        const ShardSpec shards = shards_of(input);
        CARD_REQUIRES(shards.orientation == ShardOrientation::ROW_MAJOR,
                      "Only ROW_MAJOR sharding is supported, but the input is in {}", input.memory_config());
        CARD_REQUIRES(shards.num_cores() == users,
                      "Input tensor shard grid must have num_cores ({}) equal to the number of users ({})",
                      shards.num_cores(), users);
        const uint64_t across = tiles_across(cache);
        const bool is_wide = cache.dtype() == DataType::FLOAT32 || has_wide_dst(compute);
        card.program("PagedUpdateCacheDeviceOperation", shards.grid)
            .tiles((2 + users) * across, cache.dtype())
            .buffer(4 * across * (is_wide ? kWideTileBytes : kNarrowTileBytes))
            .buffer(index_bytes())
            .does(updating_cache(cache, uint64_t{users} * cache.logical_shape()[1], shards.num_cores()))
            .keyed_by(cache, input, position_tensor, is_shared, page_table, compute, modulo);
        return cache;
    }

    void run(const Run& run) const {
        const Shape& shape = cache.logical_shape();
        const Pages& in = run[input];
        const Pages& out = run.result();
        const std::vector<double> positions = position_tensor
                                                  ? read_numbers(run[*position_tensor])
                                                  : std::vector<double>(fixed_positions.begin(), fixed_positions.end());
        const Pages* paging = run[page_table];
        const std::vector<double> entries = numbers_if_given(paging);
        const uint64_t room = capacity();
        std::vector<CacheWrite> writes;
        for (uint32_t user = 0; user < in.shape()[1]; ++user) {
            const double position = positions[user];
            if (position == -1 || position == std::numeric_limits<uint32_t>::max()) {
                continue;
            }
            TT_FATAL(position >= 0 && (modulo || position < static_cast<double>(room)),
                     "position {} of user {} is outside the cache's {}", position, user, room);
            const uint64_t at = static_cast<uint64_t>(position) % room;
            uint32_t block = is_shared ? 0 : user;
            if (paging != nullptr) {
                block = block_named(entries[size_t{user} * paging->width() + at / shape[2]], out);
            }
            writes.push_back({user, 0, block, static_cast<uint32_t>(at % shape[2]), 1});
        }
        const size_t width = shape[3];
        const Scratch heads(shape[1] * width);
        for (const CacheWrite& write : writes) {
            in.read({write.source, 0, 0, shape[1], shape[3]}, heads.data(), width);
            for (uint64_t head = 0; head < shape[1]; ++head) {
                out.write({uint64_t{write.block} * shape[1] + head, write.row, 0, 1, shape[3]},
                          heads.data() + head * width, width);
            }
        }
    }
};

struct PagedFillCache {
    static constexpr OpInfo kOp{.name = "paged_fill_cache"};
    Tensor cache;
    Tensor input;
    Tensor page_table;
    OptionalTensor user_tensor;
    uint32_t fixed_user;
    std::optional<uint32_t> modulo;
    OptionalTensor valid_length;
    TILEWORK_ARGUMENTS(cache, input, page_table, user_tensor, fixed_user, modulo, valid_length)

    uint64_t capacity() const {
        const uint32_t height = cache.logical_shape()[2];
        return uint64_t{height} * blocks_in_use(page_table, height, modulo);
    }

    Tensor results() const {
        check_paged_operands(kOp.name, cache, input);
        const Shape& given = input.logical_shape();
        const uint32_t users = page_table.logical_shape().from_end(2);
        CARD_REQUIRES(given[1] == cache.logical_shape()[1], "the input {} and the cache {} differ in their heads",
                      given, cache.logical_shape());
        require_not_sharded("the page table", page_table);
        require_page_table(page_table, users);
        const uint64_t room = capacity();
        CARD_REQUIRES(modulo || given[2] <= room,
                      "Input seq_len must fit in max_num_blocks_per_seq, but is {} for {} positions", given[2], room);
        CARD_REQUIRES(fixed_user < users, "Batch idx {} has no row in the page table {}", fixed_user,
                      page_table.logical_shape());
        if (user_tensor) {
            require_integers("batch_idx_tensor", *user_tensor, given[0]);
        } else {
            CARD_REQUIRES(given[0] == 1, "the input {} has several prompts, which need a batch_idx_tensor", given);
        }
        if (valid_length) {
            CARD_REQUIRES(modulo, "valid_seq_len_tensor needs cache_position_modulo");
            require_integers("valid_seq_len_tensor", *valid_length, 1);
        }
        return cache;
    }

    Tensor plan(Planner& card) const {
        require_tilized("the cache", cache);
        require_tilized("the input", input);
        require_not_sharded("the input", input);
        require_page_table_rows(page_table);
        CARD_REQUIRES(input.dtype() == cache.dtype(), "Input tensor dtype ({}) must match cache tensor dtype ({})",
                      input.dtype(), cache.dtype());
        const auto checked_bytes = [](std::string_view name, const OptionalTensor& numbers,
                                      uint64_t count) -> uint64_t {
            if (!numbers) {
                return 0;
            }
            require_index_rows(name, *numbers);
            require_not_sharded(name, *numbers);
            require_dram_resident(name, *numbers);
            CARD_REQUIRES(numbers->logical_volume() == count, "{} must hold exactly {} values, but is {}", name, count,
                          numbers->logical_shape());
            return 4 * count;
        };
        card.program("PagedFillCacheDeviceOperation", card.cores_for(tile_rows_in(input)))
            .tiles(2 * tiles_across(input), input.dtype())
            .buffer(aligned_row_bytes(card, page_table))
            .buffer(checked_bytes("batch_idx_tensor", user_tensor, input.logical_shape()[0]))
            .buffer(checked_bytes("valid_seq_len_tensor", valid_length, 1))
            .does(copying_into_cache(input))
            .keyed_by(cache, input, page_table, user_tensor, modulo, valid_length);
        return cache;
    }

    void run(const Run& run) const {
        const Shape& shape = cache.logical_shape();
        const Shape& given = input.logical_shape();
        const Pages& in = run[input];
        const Pages& table = run[page_table];
        const Pages& out = run.result();
        const std::vector<double> users =
            user_tensor ? read_numbers(run[*user_tensor]) : std::vector<double>(1, fixed_user);
        const std::vector<double> entries = read_numbers(table);
        const double valid = valid_length ? read_numbers(run[*valid_length])[0] : given[2];
        const uint64_t room = capacity();
        const auto end = static_cast<uint32_t>(std::clamp<double>(valid, 0, given[2]));
        std::vector<CacheWrite> writes;
        for (uint32_t prompt = 0; prompt < given[0]; ++prompt) {
            TT_FATAL(users[prompt] >= 0 && users[prompt] < table.height(),
                     "Batch idx {} has no row in the page table {}", users[prompt], table.shape());
            const size_t first_entry = static_cast<size_t>(users[prompt]) * table.width();
            for (auto at = static_cast<uint32_t>(end - std::min<uint64_t>(end, room)); at < end;) {
                const uint32_t row = at % shape[2];
                const uint32_t rows = std::min({kTileSide, shape[2] - row, end - at});
                if (const double entry = entries[first_entry + at % room / shape[2]]; entry != -1) {
                    writes.push_back({prompt, at, block_named(entry, out), row, rows});
                }
                at += rows;
            }
        }
        // By head, since a table may name one block twice.
        run_ranges(shape[1], writes.size() * kTileSide * shape[3], [&](size_t first_head, size_t end_head) {
            const Scratch lanes(size_t{kTileSide} * shape[3]);
            for (uint64_t head = first_head; head < end_head; ++head) {
                for (const CacheWrite& write : writes) {
                    in.read({uint64_t{write.source} * shape[1] + head, write.source_row, 0, write.rows, shape[3]},
                            lanes.data(), shape[3]);
                    out.write({uint64_t{write.block} * shape[1] + head, write.row, 0, write.rows, shape[3]},
                              lanes.data(), shape[3]);
                }
            }
        });
    }
};

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::experimental {

Tensor paged_update_cache(const Tensor& cache, const Tensor& input, const std::vector<uint32_t>& update_idxs,
                          const OptionalTensor& update_idxs_tensor, std::optional<bool> share_cache,
                          const OptionalTensor& page_table, uint32_t batch_offset,
                          const OptionalComputeConfig& compute_kernel_config,
                          std::optional<uint32_t> cache_position_modulo) {
    CARD_REQUIRES(batch_offset == 0, "paged_update_cache: batch_offset must be 0, but is {}", batch_offset);
    return tilework::launch(tilework::PagedUpdateCache{cache, input, update_idxs, update_idxs_tensor,
                                                       share_cache.value_or(false), page_table, compute_kernel_config,
                                                       cache_position_modulo});
}

// A card only copies here, and so takes no notice of the compute config either.
Tensor paged_fill_cache(const Tensor& cache, const Tensor& input, const Tensor& page_table,
                        const OptionalTensor& batch_idx_tensor, uint32_t batch_idx,
                        const OptionalComputeConfig& /*compute_kernel_config*/,
                        std::optional<uint32_t> cache_position_modulo, const OptionalTensor& valid_seq_len_tensor) {
    return tilework::launch(tilework::PagedFillCache{cache, input, page_table, batch_idx_tensor, batch_idx,
                                                     cache_position_modulo, valid_seq_len_tensor});
}

}  // namespace ttnn_builtin::experimental
