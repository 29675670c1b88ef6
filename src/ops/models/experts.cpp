#include "tilework/ops/models/experts.hpp"

#include "tilework/memory/blocks.hpp"
#include "tilework/ops/card_defaults.hpp"
#include "tilework/ops/ccl/lines.hpp"
#include "tilework/ops/matmul/matmul.hpp"
#include "tilework/ops/matmul/matmul_op.hpp"
#include "tilework/ops/operands.hpp"
#include "tilework/ops/transformer/card.hpp"
#include "tilework/tensor/copy.hpp"

namespace tilework {
namespace {

void require_rows_of(std::string_view name, const Tensor& tensor, DataType dtype) {
    CARD_REQUIRES(tensor.layout() == Layout::ROW_MAJOR && tensor.dtype() == dtype, "{} must be row-major {}, but is {}",
                  name, dtype, tensor.tensor_spec());
}

uint32_t experts_on_a_chip(const Tensor& mapping) {
    const Shape& shape = mapping.logical_shape();
    const auto chips = static_cast<uint32_t>(mapping.device()->num_devices());
    CARD_REQUIRES(shape.rank() == 4 && shape[3] == chips && shape[2] % chips == 0,
                  "the mapping must be [1, 1, experts, {}], with as many experts on each chip, but is {}", chips,
                  shape);
    return shape[2] / chips;
}

/// Which of each chip's experts an expert is.
class ExpertPlaces {
public:
    explicit ExpertPlaces(const Pages& mapping)
        : experts_(mapping.height()), places_(size_t{mapping.height()} * mapping.width()) {
        const std::vector<double> marks = read_numbers(mapping);
        for (uint32_t chip = 0; chip < mapping.width(); ++chip) {
            for (uint32_t expert = 0, count = 0; expert < experts_; ++expert) {
                if (marks[size_t{expert} * mapping.width() + chip] != 0) {
                    places_[size_t{chip} * experts_ + expert] = count++;
                }
            }
        }
    }

    std::optional<uint32_t> on(uint32_t chip, double expert) const {
        TT_FATAL(expert >= 0 && expert < experts_, "a token has chosen expert {} of {}", expert, experts_);
        return places_[size_t{chip} * experts_ + static_cast<size_t>(expert)];
    }

private:
    uint32_t experts_;
    std::vector<std::optional<uint32_t>> places_;
};

/// The rows of all the matrices, counted together.
Block row_at(const Pages& pages, uint64_t row) {
    return {row / pages.height(), static_cast<uint32_t>(row % pages.height()), 0, 1, pages.width()};
}

void copy_row(const Pages* from, uint64_t source, const Pages& to, uint64_t row) {
    const Scratch lanes(to.width());
    std::fill_n(lanes.data(), to.width(), 0);
    if (from != nullptr) {
        from->read(row_at(*from, source), lanes.data(), to.width());
    }
    to.write(row_at(to, row), lanes.data(), to.width());
}

/// Where token `own` of the chip at `place` is among those of its whole line. Each chip has [batch, sequence] of them.
uint64_t token_in_line(uint64_t own, uint32_t place, uint32_t chips, uint32_t dim, uint64_t batch, uint64_t sequence) {
    return dim == 1 ? place * batch * sequence + own : (own / sequence * chips + place) * sequence + own % sequence;
}

void plan_exchange(Planner& card, const char* name, const Tensor& rows, const Tensor& choices, const Tensor& mapping,
                   const Route& route, const MemoryConfig& memory) {
    require_rows_of("the input", rows, DataType::BFLOAT16);
    require_rows_of("the experts' indices", choices, DataType::UINT16);
    require_rows_of("the mapping", mapping, DataType::UINT16);
    CARD_REQUIRES(!memory.is_sharded(), "Output memory config must not be sharded");
    const auto bytes = [&](const Tensor& tensor) {
        return tensor.tensor_spec().page_grid().pages() * aligned_row_bytes(card, tensor);
    };
    plan_on_fabric(card, rows, route,
                   {.program = name,
                    .buffer_bytes = 2 * aligned_row_bytes(card, rows) + bytes(choices) + bytes(mapping),
                    .sent_bytes = bytes(rows),
                    .chooses_its_links = true,
                    .goes_axis_by_axis = true});
}

}  // namespace

CardMath SparseMatmul::math() const { return math_of(compute_kernel_config, {.phases = 1, .wide_dst = false}); }

Tensor SparseMatmul::results() const {
    const Shape& left = a.logical_shape();
    const Shape& right = b.logical_shape();
    require_floats(kOp.name, a);
    require_floats(kOp.name, b);
    CARD_REQUIRES(is_a_sparse || is_b_sparse, "at least one operand must be sparse");
    CARD_REQUIRES(left.rank() >= 2 && right.rank() >= 2 && left[-1] == right[-2],
                  "the inner dimensions of {} and {} differ", left, right);
    CARD_REQUIRES(!is_a_sparse || (matrix_count(right) != 0 && matrix_count(left) % matrix_count(right) == 0),
                  "a sparse {} needs a matrix for each of those of {}", left, right);
    std::vector<uint32_t> dims(left.begin(), is_a_sparse && is_b_sparse ? left.begin() : left.end() - 2);
    dims.insert(dims.end(), right.begin(), is_b_sparse ? right.end() - 2 : right.begin());
    dims.insert(dims.end(), {left[-2], right[-1]});
    const Shape shape(dims);
    CARD_REQUIRES(sparsity.logical_volume() == matrix_count(shape),
                  "the sparsity {} must have a value for each matrix of the result, {}", sparsity.logical_shape(),
                  shape);
    CARD_REQUIRES(nnz.value_or(1) != 0 && nnz.value_or(1) <= matrix_count(shape), "nnz must be from 1 to {}",
                  matrix_count(shape));
    TILEWORK_REQUIRES(!output || output->logical_shape() == shape, "a compact output tensor is not implemented");
    return make_output(
        kOp.name, a,
        {shape, result_dtype(dtype, output, a.dtype()), Layout::TILE, std::nullopt, tile_of_product(a, b, output_tile)},
        memory_config.value_or(DRAM_MEMORY_CONFIG), output);
}

Tensor SparseMatmul::plan(Planner& card) const {
    require_tilized("each operand", a);
    require_tilized("each operand", b);
    CARD_REQUIRES(sparsity.layout() == Layout::ROW_MAJOR, "the sparsity tensor must be row-major");
    CARD_REQUIRES(config.mcast_in0, "Only mcast_in0 is supported for sparse matmul");
    CARD_REQUIRES(config.in0_block_w != 0 && tiles_across(a) % config.in0_block_w == 0 &&
                      config.per_core_M * config.per_core_N != 0,
                  "in0_block_w ({}) must divide the {} tiles of depth, and the blocks must not be empty",
                  config.in0_block_w, tiles_across(a));
    const CoreCoord grid = config.compute_with_storage_grid_size;
    const uint64_t blocks = div_up(div_up(a.logical_shape()[-2], a.tensor_spec().page_height()), config.per_core_M) *
                            div_up(b.tensor_spec().page_grid().cols, config.per_core_N);
    CARD_REQUIRES(blocks <= grid.x * grid.y, "Number of blocks exceeds number of cores: {} blocks > {} cores", blocks,
                  grid.x * grid.y);
    Tensor result = results();
    const uint64_t rows = config.out_block_h.value_or(config.per_core_M);
    const uint64_t cols = config.out_block_w.value_or(config.per_core_N);
    card.program("SparseMatmulDeviceOperation", card.cores_for(blocks, CoreRange({0, 0}, {grid.x - 1, grid.y - 1})))
        .buffer(2 * rows * config.in0_block_w * a.tensor_spec().compute_page_size_bytes())
        .buffer(2 * cols * config.in0_block_w * b.tensor_spec().compute_page_size_bytes())
        .buffer(rows * cols * result.tensor_spec().compute_page_size_bytes())
        .buffer(2 * aligned_row_bytes(card, sparsity))
        .does({.matrix_tiles =
                   nnz.value_or(sparsity.logical_volume()) * config.per_core_M * config.per_core_N * tiles_across(a)});
    return result;
}

void SparseMatmul::run(const Run& run) const {
    const std::vector<double> marks = read_numbers(run[sparsity]);
    const auto active = static_cast<uint32_t>(marks.size() - std::ranges::count(marks, 0.0));
    TT_FATAL(nnz.value_or(active) == active,
             "nnz is {}, but the sparsity has {} values that are not zero, so a card would hang", nnz.value_or(0),
             active);
    const auto matrix_of = [&](const Tensor& operand, uint64_t index) {
        const Shape& shape = operand.logical_shape();
        const Pages& from = run[operand];
        Tensor matrix = run.scratch({shape[-2], shape[-1]}, regrouping_dtype(operand.dtype()), Layout::TILE);
        produce_copy(from, run[matrix], std::nullopt, [&](Block block, Lane* lanes, size_t stride) {
            block.matrix = index % matrix_count(shape);
            from.read(block, lanes, stride);
        });
        return matrix;
    };
    const Pages& out = run.result();
    const Scratch lanes(size_t{out.height()} * out.width());
    for (uint64_t i = 0; i < marks.size(); ++i) {
        std::fill_n(lanes.data(), size_t{out.height()} * out.width(), 0);
        if (marks[i] != 0) {
            const Tensor product = ttnn::matmul(matrix_of(a, is_a_sparse ? i : i / matrix_count(b.logical_shape())),
                                                matrix_of(b, i), false, false, std::nullopt, DataType::FLOAT32,
                                                std::nullopt, std::nullopt, compute_kernel_config);
            run[product].read({0, 0, 0, out.height(), out.width()}, lanes.data(), out.width());
        }
        out.write({i, 0, 0, out.height(), out.width()}, lanes.data(), out.width());
    }
}

Tensors DispatchTokens::results() const {
    const Shape& shape = tokens.logical_shape();
    const Shape& chosen = choices.logical_shape();
    CARD_REQUIRES(shape.rank() == 4 && chosen.rank() == 4 &&
                      std::equal(shape.begin(), shape.end() - 1, chosen.begin()) && shape[1] == 1,
                  "the tokens and their experts must be [batch, 1, sequence, width], but are {} and {}", shape, chosen);
    CARD_REQUIRES(concat_dim == 1 || concat_dim == 2, "output_concat_dim must be 1 or 2, but is {}", concat_dim);
    experts_on_a_chip(mapping);
    Shape all{1, shape[0], shape[2], 0};
    all[static_cast<int>(concat_dim)] *= Lines(tokens, route.cluster_axis).length();
    const auto gathered = [&](const Tensor& own, const OptionalTensor& supplied) {
        all[3] = own.logical_shape()[3];
        return make_output(kOp.name, tokens, {all, own.dtype(), Layout::ROW_MAJOR}, memory_config, supplied);
    };
    return {gathered(tokens, outputs[0]), gathered(choices, outputs[1])};
}

Tensors DispatchTokens::plan(Planner& card) const {
    Tensors made = results();
    plan_exchange(card, "AllToAllDispatchDeviceOperation", tokens, choices, mapping, route, made[0].memory_config());
    return made;
}

void DispatchTokens::run(const Run& run) const {
    const Lines lines(tokens, route.cluster_axis);
    const ExpertPlaces places(run[mapping]);
    const Shape& shape = choices.logical_shape();
    for (uint32_t place = 0; place < lines.length(); ++place) {
        const Pages rows = run.operand_on(lines.peer(run.chip(), place), tokens);
        const Pages chosen = run.operand_on(lines.peer(run.chip(), place), choices);
        const std::vector<double> experts = read_numbers(chosen);
        for (uint64_t token = 0; token < uint64_t{shape[0]} * shape[2]; ++token) {
            const uint64_t row = token_in_line(token, place, lines.length(), concat_dim, shape[0], shape[2]);
            const bool comes =
                std::ranges::any_of(std::span(experts).subspan(token * shape[3], shape[3]),
                                    [&](double expert) { return places.on(run.chip(), expert).has_value(); });
            copy_row(comes ? &rows : nullptr, token, run.result(0), row);
            copy_row(&chosen, token, run.result(1), row);
        }
    }
}

Tensor CombineTokens::results() const {
    const Shape& shape = rows.logical_shape();
    const Shape& chosen = choices.logical_shape();
    const uint32_t held = experts_on_a_chip(mapping);
    CARD_REQUIRES(shape.rank() == 4 && chosen.rank() == 4 && shape[0] == (local_reduce ? 1 : held) &&
                      shape[1] == chosen[1] && shape[2] == chosen[2],
                  "the input must be [{}, batch, sequence, width] for the metadata {}, but is {}",
                  local_reduce ? 1 : held, chosen, shape);
    CARD_REQUIRES(route.cluster_axis, "cluster_axis must be given");
    const uint32_t chips = Lines(rows, route.cluster_axis).length();
    CARD_REQUIRES((shard_dim == 1 || shard_dim == 2) && chosen[shard_dim] % chips == 0,
                  "output_shard_dim must be 1 or 2, and divide {} among {} chips", chosen, chips);
    Shape own{chosen[3], chosen[1], chosen[2], shape[3]};
    own[static_cast<int>(shard_dim)] /= chips;
    return make_output(kOp.name, rows, {own, rows.dtype(), Layout::ROW_MAJOR}, memory_config, output);
}

Tensor CombineTokens::plan(Planner& card) const {
    Tensor result = results();
    plan_exchange(card, "AllToAllCombineDeviceOperation", rows, choices, mapping, route, result.memory_config());
    return result;
}

void CombineTokens::run(const Run& run) const {
    const Lines lines(rows, route.cluster_axis);
    const ExpertPlaces places(run[mapping]);
    const Pages& out = run.result();
    const auto [picks, batch, sequence, width] = out.shape().to_array_4D();
    const uint64_t own_tokens = uint64_t{batch} * sequence;
    for (uint64_t row = 0; row < picks * own_tokens; ++row) {
        copy_row(nullptr, 0, out, row);
    }
    for (uint32_t place = 0; place < lines.length(); ++place) {
        const uint32_t peer = lines.peer(run.chip(), place);
        const Pages theirs = run.operand_on(peer, rows);
        const std::vector<double> experts = read_numbers(run.operand_on(peer, choices));
        for (uint64_t own = 0; own < own_tokens; ++own) {
            const uint64_t token =
                token_in_line(own, lines.place_of(run.chip()), lines.length(), shard_dim, batch, sequence);
            std::vector<std::pair<uint32_t, uint32_t>> found;  // the peer's experts, and which choice each is
            for (uint32_t pick = 0; pick < picks; ++pick) {
                if (const auto local = places.on(peer, experts[token * picks + pick])) {
                    found.emplace_back(*local, pick);
                }
            }
            // Rows that are summed already go to the choice of the chip's first expert.
            std::ranges::sort(found);
            found.resize(local_reduce ? std::min<size_t>(found.size(), 1) : found.size());
            for (const auto& [local, pick] : found) {
                copy_row(&theirs, (local_reduce ? 0 : local) * own_tokens * lines.length() + token, out,
                         pick * own_tokens + own);
            }
        }
    }
}

Tensor RemapRouting::results() const {
    const Tensor& weights = routing_weights_tensor;
    const Shape& shape = weights.logical_shape();
    CARD_REQUIRES(shape.rank() == 2 && shape[0] == 1 && non_zero_weight_size <= shape[1],
                  "the weights must be [1, experts], with at least {} of those, but are {}", non_zero_weight_size,
                  shape);
    CARD_REQUIRES(expert_parallel_size == Lines(weights, cluster_axis).length() &&
                      non_zero_weight_size % expert_parallel_size == 0,
                  "expert_parallel_size ({}) must be the length of the axis, and divide non_zero_weight_size ({})",
                  expert_parallel_size, non_zero_weight_size);
    return make_output(kOp.name, weights, {shape, weights.dtype(), Layout::ROW_MAJOR}, memory_config,
                       optional_output_tensor);
}

Tensor RemapRouting::plan(Planner& card) const {
    require_rows_of("the weights", routing_weights_tensor, DataType::BFLOAT16);
    Tensor result = results();
    card.program("MoeRoutingRemapDeviceOperation", card.cores_for(1)).buffer(3 * aligned_row_bytes(card, result));
    return result;
}

void RemapRouting::run(const Run& run) const {
    std::vector<double> weights = read_numbers(run[routing_weights_tensor]);
    const uint32_t share = non_zero_weight_size / expert_parallel_size;
    const uint32_t place = Lines(routing_weights_tensor, cluster_axis).place_of(run.chip());
    uint32_t seen = 0;
    for (double& weight : weights) {
        const bool is_own = seen >= place * share && seen < (place + 1) * share;
        seen += weight != 0 ? 1 : 0;
        weight = is_own ? weight : 0;
    }
    write_numbers(run.result(), [&](uint64_t /*matrix*/, uint32_t /*row*/, uint32_t col) { return weights[col]; });
}

Tensors RemapTokens::results() const {
    const Shape& chosen = expert_metadata_tensor.logical_shape();
    const uint32_t held = experts_on_a_chip(expert_mapping_tensor);
    CARD_REQUIRES(chosen.rank() == 4 && topk_tensor.logical_shape() ==
                                            (Shape{1, chosen[1], chosen[2], expert_mapping_tensor.logical_shape()[2]}),
                  "the scores must be [1, batch, sequence, experts] for the metadata {}, but are {}", chosen,
                  topk_tensor.logical_shape());
    CARD_REQUIRES(reduction_size != 0 && chosen[1] * chosen[2] % reduction_size == 0,
                  "reduction_size ({}) must divide the tokens of {}", reduction_size, chosen);
    return {
        make_output(kOp.name, topk_tensor, {{1, chosen[1], chosen[2], held}, topk_tensor.dtype(), Layout::ROW_MAJOR},
                    memory_config, optional_output_mapping_tensor),
        make_output(kOp.name, topk_tensor,
                    {{1, 1, chosen[1] * chosen[2] / reduction_size, held}, DataType::UINT16, Layout::ROW_MAJOR},
                    memory_config, optional_output_reduced_tensor)};
}

Tensors RemapTokens::plan(Planner& card) const {
    require_rows_of("the scores", topk_tensor, DataType::BFLOAT16);
    require_rows_of("the mapping", expert_mapping_tensor, DataType::UINT16);
    require_rows_of("the metadata", expert_metadata_tensor, DataType::UINT16);
    Tensors made = results();
    card.program("MoeExpertTokenRemapDeviceOperation", card.cores_for(made[1].logical_shape()[2]))
        .buffer(4 * aligned_row_bytes(card, topk_tensor));
    return made;
}

void RemapTokens::run(const Run& run) const {
    const ExpertPlaces places(run[expert_mapping_tensor]);
    const std::vector<double> experts = read_numbers(run[expert_metadata_tensor]);
    const std::vector<double> scores = read_numbers(run[topk_tensor]);
    const Pages& out = run.result(0);
    const uint32_t picks = expert_metadata_tensor.logical_shape()[3];
    std::vector<double> own(out.shape().volume());
    std::vector<double> is_used(run.result(1).shape().volume());
    for (size_t i = 0; i < experts.size(); ++i) {
        if (const auto local = places.on(run.chip(), experts[i])) {
            TT_FATAL(*local < out.width(), "the mapping gives chip {} more than its {} experts", run.chip(),
                     out.width());
            const size_t token = i / picks;
            own[token * out.width() + *local] =
                scores[token * topk_tensor.logical_shape()[3] + static_cast<size_t>(experts[i])];
            is_used[token / reduction_size * out.width() + *local] = 1;
        }
    }
    write_numbers(out, own);
    write_numbers(run.result(1), is_used);
}

}  // namespace tilework
