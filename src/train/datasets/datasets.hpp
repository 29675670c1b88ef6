#pragma once

#include <span>
#include <tuple>
#include <vector>

#include "tilework/train/tokenizers/char_tokenizer.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// The numbers below `count`, in an order that depends on the seed alone.
std::vector<size_t> shuffled_indices(size_t count, uint64_t seed);

/// From the context's generator.
uint64_t draw_shuffling_seed();

std::vector<std::vector<size_t>> split_indices(size_t count, std::span<const size_t> sizes, bool shuffle);

}  // namespace tilework

namespace ttml::datasets {

/// `Derived` gives `get_size_impl` and `get_item_impl`.
template <class Derived, class DataType, class TargetType>
class DatasetBase {  // NOLINT(*-crtp-*): users derive from it as they do upstream
public:
    using DataTypeT = DataType;
    using TargetTypeT = TargetType;
    using Sample = std::pair<DataType, TargetType>;

    size_t get_size() const { return static_cast<const Derived&>(*this).get_size_impl(); }

    Sample get_item(size_t index) const {
        if (index >= get_size()) {
            throw std::out_of_range(fmt::format("get_item: there is no sample {} among {}", index, get_size()));
        }
        return static_cast<const Derived&>(*this).get_item_impl(index);
    }

    std::vector<Sample> get_batch(std::span<const size_t> indices) const {
        std::vector<Sample> samples;
        samples.reserve(indices.size());
        for (const size_t index : indices) {
            samples.push_back(get_item(index));
        }
        return samples;
    }
};

template <class DataType, class TargetType>
class InMemoryDataset : public DatasetBase<InMemoryDataset<DataType, TargetType>, DataType, TargetType> {
public:
    InMemoryDataset(std::vector<DataType> data, std::vector<TargetType> targets)
        : data_(std::move(data)), targets_(std::move(targets)) {
        TT_FATAL(data_.size() == targets_.size(), "InMemoryDataset: there are {} inputs but {} targets", data_.size(),
                 targets_.size());
    }

    size_t get_size_impl() const { return data_.size(); }
    std::pair<DataType, TargetType> get_item_impl(size_t index) const { return {data_[index], targets_[index]}; }

private:
    std::vector<DataType> data_;
    std::vector<TargetType> targets_;
};

/// Every run of `seq_length` tokens, with the run that starts one later as its target.
class InMemoryTokenDataset
    : public DatasetBase<InMemoryTokenDataset, std::span<const uint32_t>, std::span<const uint32_t>> {
public:
    InMemoryTokenDataset(std::vector<uint32_t> tokens, uint32_t seq_length);

    size_t get_size_impl() const { return tokens_.size() - std::min(tokens_.size(), length_); }
    Sample get_item_impl(size_t index) const {
        return {std::span(tokens_).subspan(index, length_), std::span(tokens_).subspan(index + 1, length_)};
    }

private:
    std::vector<uint32_t> tokens_;
    size_t length_;
};

/// The dataset must outlive it.
template <class Dataset>
class DatasetSubset
    : public DatasetBase<DatasetSubset<Dataset>, typename Dataset::DataTypeT, typename Dataset::TargetTypeT> {
public:
    DatasetSubset(const Dataset& dataset, std::vector<size_t> indices)
        : dataset_(&dataset), indices_(std::move(indices)) {}

    size_t get_size_impl() const { return indices_.size(); }
    Dataset::Sample get_item_impl(size_t index) const { return dataset_->get_item(indices_[index]); }

private:
    const Dataset* dataset_;
    std::vector<size_t> indices_;
};

template <class Dataset>
std::vector<DatasetSubset<Dataset>> random_split(const Dataset& dataset, std::span<const size_t> split_sizes,
                                                 bool shuffle = true) {
    std::vector<DatasetSubset<Dataset>> parts;
    for (std::vector<size_t>& indices : tilework::split_indices(dataset.get_size(), split_sizes, shuffle)) {
        parts.emplace_back(dataset, std::move(indices));
    }
    return parts;
}

template <std::same_as<tokenizers::CharTokenizer> Tokenizer>
std::tuple<InMemoryTokenDataset, std::unique_ptr<tokenizers::TokenizerBase>> create_in_memory_token_dataset(
    const std::string& text, uint32_t seq_length, const std::string& /*json_file_path*/ = "") {
    auto tokenizer = tokenizers::CharTokenizerTrainer::train(text);
    InMemoryTokenDataset dataset(tokenizer->encode(text), seq_length);
    return {std::move(dataset), std::move(tokenizer)};
}

using InMemoryFloatVecDataset = InMemoryDataset<std::vector<float>, std::vector<float>>;

struct MakeRegressionParams {
    size_t n_samples = 1;
    size_t n_features = 1;
    size_t n_targets = 1;
    float noise = 0;
    bool bias = true;
};

/// Normal features, and targets that are a random linear function of them plus noise.
InMemoryFloatVecDataset make_regression(MakeRegressionParams params);

}  // namespace ttml::datasets

#pragma GCC visibility pop
