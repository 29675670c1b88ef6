#include "tilework/train/datasets/datasets.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/unordered_map.h>
#include <nanobind/stl/variant.h>

#include "bindings.hpp"
#include "tilework/train/datasets/dataloader.hpp"

namespace tilework::python {
namespace {

void bind_datasets(nb::module_& module) {
    using datasets::BatchOrder;
    using datasets::InMemoryTokenDataset;
    using tokenizers::CharTokenizer;

    nb::class_<datasets::Epoch>(module, "Epoch", "One pass over a dataset.")
        .def_prop_ro("taken", [](const datasets::Epoch& self) { return self.place.taken; });
    nb::class_<BatchOrder>(module, "BatchOrder", "Starts epochs, and knows how far the running one has come.")
        .def(nb::init<size_t, size_t, bool>(), "samples"_a, "batch_size"_a, "shuffle"_a)
        .def("__len__", &BatchOrder::batch_count)
        .def("_begin_epoch", &BatchOrder::begin_epoch)
        .def("_take", &BatchOrder::take, "epoch"_a, "batch"_a)
        .def("get_state_dict", &BatchOrder::get_state_dict)
        .def("set_state_dict", &BatchOrder::set_state_dict, "dict"_a);
    nb::class_<InMemoryTokenDataset>(module, "InMemoryTokenDataset",
                                     "Every run of seq_length tokens, with the run that starts one later.")
        .def(nb::init<std::vector<uint32_t>, uint32_t>(), "tokens"_a, "seq_length"_a)
        .def("__len__", &InMemoryTokenDataset::get_size_impl)
        .def(
            "__getitem__",
            [](const InMemoryTokenDataset& self, size_t index) {
                const auto [input, target] = self.get_item(index);
                return std::pair(std::vector(input.begin(), input.end()), std::vector(target.begin(), target.end()));
            },
            "index"_a);
    nb::class_<CharTokenizer>(module, "CharTokenizer", "A token for each character.")
        .def(nb::init<CharTokenizer::Vocabulary>(), "vocabulary"_a)
        .def_static(
            "train",
            [](const std::string& text, bool add_padding_token) {
                return *tokenizers::CharTokenizerTrainer::train(text, add_padding_token);
            },
            "text"_a, "add_padding_token"_a = true, "Numbers the text's characters in order of their codes.")
        .def("encode", &CharTokenizer::encode, "text"_a)
        .def("decode", &CharTokenizer::decode, "tokens"_a)
        .def("get_vocab_size", &CharTokenizer::get_vocab_size)
        .def("get_vocabulary", &CharTokenizer::get_vocabulary);
}

const TrainingFamily kDatasets(bind_datasets);

}  // namespace
}  // namespace tilework::python
