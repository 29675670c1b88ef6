#include <nanobind/stl/filesystem.h>

#include "bindings.hpp"
#include "tilework/train/checkpoints/checkpoint.hpp"

namespace tilework::python {
namespace {

using GivenParameters = nb::typed<nb::mapping, std::string, autograd::Tensor>;

checkpoints::Training training_of(const GivenParameters& given, optimizers::OptimizerBase* optimizer,
                                  schedulers::LRSchedulerBase* scheduler, datasets::BatchOrder* loader,
                                  bool random_state) {
    checkpoints::Training training{{}, optimizer, scheduler, loader, random_state};
    if (!nb::try_cast(given, training.parameters)) {
        throw nb::type_error("a checkpoint's parameters must map names to tensors, as model.parameters() does");
    }
    training.buffers = nb::cast<serialization::NamedParameters>(
        nb::module_::import_("ttml._parameters").attr("buffers_beside")(given));
    return training;
}

void bind_checkpoints(nb::module_& module) {
    using checkpoints::Notes;
    using datasets::BatchOrder;
    using optimizers::OptimizerBase;
    using schedulers::LRSchedulerBase;
    using std::filesystem::path;

    module.def(
        "save_checkpoint",
        [](const path& file, const GivenParameters& parameters, OptimizerBase* optimizer, LRSchedulerBase* scheduler,
           BatchOrder* loader, bool random_state, const std::optional<Notes>& notes) {
            checkpoints::save(file, training_of(parameters, optimizer, scheduler, loader, random_state),
                              notes.value_or(Notes()));
        },
        "file"_a, "parameters"_a, optional_arg("optimizer"), optional_arg("scheduler"), optional_arg("loader"),
        nb::kw_only(), "random_state"_a = true, optional_arg("notes"),
        "Writes one safetensors file. A failure or a kill leaves the one that was there.");
    module.def(
        "load_checkpoint",
        [](const path& file, const GivenParameters& parameters, OptimizerBase* optimizer, LRSchedulerBase* scheduler,
           BatchOrder* loader, bool random_state) {
            return checkpoints::load(file, training_of(parameters, optimizer, scheduler, loader, random_state));
        },
        "file"_a, "parameters"_a, optional_arg("optimizer"), optional_arg("scheduler"), optional_arg("loader"),
        nb::kw_only(), "random_state"_a = true,
        "Restores what it is given and returns the notes, or raises and changes nothing.");
    module.def("read_checkpoint_notes", &checkpoints::read_notes, "file"_a, "The notes that it was saved with.");
}

const TrainingFamily kCheckpoints(bind_checkpoints);

}  // namespace
}  // namespace tilework::python
