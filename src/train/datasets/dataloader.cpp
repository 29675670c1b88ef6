#include "tilework/train/datasets/dataloader.hpp"

#include "tilework/base/math.hpp"
#include "tilework/train/datasets/datasets.hpp"

namespace ttml::datasets {

BatchOrder::BatchOrder(size_t samples, size_t batch_size, bool shuffle)
    : samples_(samples), batch_size_(batch_size), shuffle_(shuffle) {
    TT_FATAL(batch_size > 0, "DataLoader: batch_size must be positive");
}

size_t BatchOrder::batch_count() const { return tt::div_up(samples_, batch_size_); }

std::shared_ptr<Epoch> BatchOrder::begin_epoch() {
    const std::optional<EpochPlace> restored = std::exchange(restored_, std::nullopt);
    const bool is_part_way = restored && restored->taken > 0 && restored->taken < batch_count();
    auto epoch = std::make_shared<Epoch>();
    epoch->place = is_part_way ? *restored : EpochPlace{shuffle_ ? tilework::draw_shuffling_seed() : 0};
    note_move(*epoch);
    return epoch;
}

std::vector<size_t> BatchOrder::take(Epoch& epoch, size_t batch) {
    TT_FATAL(batch < batch_count(), "DataLoader: there is no batch {} among {}", batch, batch_count());
    if (shuffle_ && epoch.shuffled.empty()) {
        epoch.shuffled = tilework::shuffled_indices(samples_, epoch.place.seed);
    }
    const size_t first = batch * batch_size_;
    std::vector<size_t> indices(std::min(batch_size_, samples_ - first));
    for (size_t i = 0; i < indices.size(); ++i) {
        indices[i] = shuffle_ ? epoch.shuffled[first + i] : first + i;
    }
    epoch.place.taken = batch + 1;
    note_move(epoch);
    return indices;
}

void BatchOrder::note_move(Epoch& epoch) {
    std::erase_if(held_, [&](const auto& other) { return other.expired() || other.lock().get() == &epoch; });
    held_.push_back(epoch.weak_from_this());
    last_ = epoch.place;
}

serialization::StateDict BatchOrder::get_state_dict() const {
    EpochPlace shown = last_;
    for (const auto& held : held_) {
        if (const auto epoch = held.lock()) {
            shown = epoch->place;
        }
    }
    return {{"samples", samples_},
            {"batch_size", batch_size_},
            {"shuffle", shuffle_},
            {"seed", shown.seed},
            {"taken", shown.taken}};
}

void BatchOrder::set_state_dict(const serialization::StateDict& dict) {
    using serialization::get_value_type;
    for (const auto& [key, own] : std::initializer_list<std::pair<const char*, size_t>>{
             {"samples", samples_}, {"batch_size", batch_size_}, {"shuffle", shuffle_}}) {
        TT_FATAL(get_value_type<size_t>(dict, key) == own, "DataLoader: '{}' is {} in the state, but {} here", key,
                 get_value_type<size_t>(dict, key), own);
    }
    const auto taken = static_cast<size_t>(tilework::whole_number_in(dict, "taken", 0, batch_count()));
    last_ = {get_value_type<uint64_t>(dict, "seed"), taken};
    restored_ = last_;
    held_.clear();
}

}  // namespace ttml::datasets
