#include "tilework/train/datasets/datasets.hpp"

#include <numeric>

#include "tilework/base/random.hpp"
#include "tilework/train/autograd/auto_context.hpp"

namespace tilework {

// Checkpoints hold only the seed, so this order must never change, as that of std::shuffle may.
std::vector<size_t> shuffled_indices(size_t count, uint64_t seed) {
    std::vector<size_t> indices(count);
    for (size_t i = 0; i < count; ++i) {
        indices[i] = i;
        std::swap(indices[i], indices[scrambled(seed + i * kGoldenStep) % (i + 1)]);
    }
    return indices;
}

uint64_t draw_shuffling_seed() {
    const uint64_t high = autograd::ctx().get_generator()();
    return high << 32 | autograd::ctx().get_generator()();
}

std::vector<std::vector<size_t>> split_indices(size_t count, std::span<const size_t> sizes, bool shuffle) {
    const size_t total = std::reduce(sizes.begin(), sizes.end());
    if (total != count || std::ranges::any_of(sizes, [&](size_t size) { return size > count; })) {
        throw std::invalid_argument(
            fmt::format("random_split: the sizes add up to {}, but there are {} samples", total, count));
    }
    const std::vector<size_t> order = shuffle ? shuffled_indices(count, draw_shuffling_seed()) : std::vector<size_t>();
    std::vector<std::vector<size_t>> parts;
    size_t next = 0;
    for (const size_t size : sizes) {
        for (size_t& index : parts.emplace_back(size)) {
            index = shuffle ? order[next] : next;
            ++next;
        }
    }
    return parts;
}

}  // namespace tilework

namespace ttml::datasets {

InMemoryTokenDataset::InMemoryTokenDataset(std::vector<uint32_t> tokens, uint32_t seq_length)
    : tokens_(std::move(tokens)), length_(seq_length) {
    TT_FATAL(seq_length > 0, "InMemoryTokenDataset: seq_length must be positive");
}

InMemoryFloatVecDataset make_regression(MakeRegressionParams params) {
    std::normal_distribution<float> normal;
    const auto draw = [&](size_t count) {
        std::vector<float> values(count);
        std::ranges::generate(values, [&] { return normal(autograd::ctx().get_generator()); });
        return values;
    };
    const std::vector<float> offsets = draw(params.n_targets);
    const std::vector<float> slopes = draw(params.n_targets * params.n_features);
    std::vector<std::vector<float>> inputs;
    std::vector<std::vector<float>> targets;
    while (inputs.size() < params.n_samples) {
        const std::vector<float>& input = inputs.emplace_back(draw(params.n_features));
        std::vector<float>& target = targets.emplace_back(draw(params.n_targets));
        for (size_t i = 0; i < params.n_targets; ++i) {
            const float start = target[i] * params.noise + (params.bias ? offsets[i] : 0);
            target[i] = std::inner_product(input.begin(), input.end(), slopes.data() + i * params.n_features, start);
        }
    }
    return {std::move(inputs), std::move(targets)};
}

}  // namespace ttml::datasets
