#pragma once

#include "tilework/train/core/state_dict.hpp"

#pragma GCC visibility push(default)

namespace ttml::datasets {

/// Which order an epoch has, and how many of its batches are done.
struct EpochPlace {
    uint64_t seed = 0;
    size_t taken = 0;
};

/// One pass over a dataset, whose last batch may be short.
struct Epoch : std::enable_shared_from_this<Epoch> {
    EpochPlace place;
    std::vector<size_t> shuffled;
};

/// Starts epochs, each with an order of its own, so that any number may be under way.
class BatchOrder {
public:
    BatchOrder(size_t samples, size_t batch_size, bool shuffle);

    size_t batch_count() const;
    /// A new epoch, shuffled by the context's generator, or else the one that was restored part-way.
    std::shared_ptr<Epoch> begin_epoch();
    /// The indices of a batch's samples. It counts as done from now on.
    std::vector<size_t> take(Epoch& epoch, size_t batch);

    /// It is of the epoch that moved last among those that are still held, so a look at the data from inside a loop
    /// does not take the loop's place. With none held, it is of the one that moved last.
    serialization::StateDict get_state_dict() const;
    void set_state_dict(const serialization::StateDict& dict);

private:
    void note_move(Epoch& epoch);

    size_t samples_;
    size_t batch_size_;
    bool shuffle_;
    std::vector<std::weak_ptr<Epoch>> held_;  // in the order of their last moves
    EpochPlace last_;
    std::optional<EpochPlace> restored_;
};

template <class Sample>
std::vector<Sample> default_collate_fn(std::vector<Sample>&& samples) {
    return std::move(samples);
}

/// Each iteration over it is an epoch. The dataset must outlive it.
template <class Dataset,
          class Collate = std::function<std::vector<typename Dataset::Sample>(std::vector<typename Dataset::Sample>&&)>,
          class Batch = std::vector<typename Dataset::Sample>>
class DataLoader : public BatchOrder {
public:
    using Sample = Dataset::Sample;

    DataLoader(Dataset& dataset, size_t batch_size, bool shuffle = false,
               Collate collate_fn = default_collate_fn<Sample>)
        : BatchOrder(dataset.get_size(), batch_size, shuffle), dataset_(&dataset), collate_(std::move(collate_fn)) {}

    struct Iterator {
        Batch operator*() const { return loader->collate_(loader->dataset_->get_batch(loader->take(*epoch, batch))); }
        Iterator& operator++() {
            ++batch;
            return *this;
        }
        bool operator==(const Iterator& other) const { return loader == other.loader && batch == other.batch; }

        DataLoader* loader;
        size_t batch;
        std::shared_ptr<Epoch> epoch;
    };

    Iterator begin() {
        const std::shared_ptr<Epoch> epoch = begin_epoch();
        return {this, epoch->place.taken, epoch};
    }
    Iterator end() { return {this, batch_count(), nullptr}; }

private:
    Dataset* dataset_;
    Collate collate_;
};

}  // namespace ttml::datasets

#pragma GCC visibility pop
