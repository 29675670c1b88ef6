// Fits a line in today's API, and resumes from a checkpoint part-way through an epoch.

#include <set>
#include <xtensor/containers/xarray.hpp>

#include "core/tt_tensor_utils.hpp"
#include "datasets/dataloader.hpp"
#include "datasets/generators.hpp"
#include "models/linear_regression.hpp"
#include "ops/losses.hpp"
#include "optimizers/sgd.hpp"
#include "schedulers/sequential_scheduler.hpp"

using namespace ttml;

namespace {

using Dataset = datasets::DatasetSubset<datasets::InMemoryFloatVecDataset>;
using Batch = std::pair<autograd::TensorPtr, autograd::TensorPtr>;

Batch collate(const std::vector<Dataset::Sample>& samples) {
    std::vector<float> inputs;
    std::vector<float> targets;
    for (const auto& [input, target] : samples) {
        inputs.insert(inputs.end(), input.begin(), input.end());
        targets.insert(targets.end(), target.begin(), target.end());
    }
    const auto tensor_of = [count = static_cast<uint32_t>(samples.size())](const std::vector<float>& values) {
        const ttnn::Shape shape{count, 1, 1, static_cast<uint32_t>(values.size()) / count};
        return autograd::create_tensor(core::from_vector(values, shape, &autograd::ctx().get_device()));
    };
    return {tensor_of(inputs), tensor_of(targets)};
}

/// The losses up to step `last`. It saves there, and starts from the file if there is one.
std::vector<float> fit(Dataset& dataset, const char* file, size_t last) {
    datasets::DataLoader<Dataset, decltype(&collate), Batch> loader(dataset, 32, true, collate);
    const auto model = models::linear_regression::create(5, 3);
    optimizers::SGD optimizer(model->parameters(), {.lr = 0.3F, .momentum = 0.5F});
    std::vector<std::unique_ptr<schedulers::LRSchedulerBase>> stages;
    stages.push_back(std::make_unique<schedulers::LinearScheduler>(&optimizer, 0.1F, 1.0F, 5));
    stages.push_back(std::make_unique<schedulers::StepScheduler>(&optimizer, 20, 0.5F));
    schedulers::SequentialScheduler scheduler(&optimizer, std::move(stages), {5, 100});
    const checkpoints::Training training{model->parameters(), &optimizer, &scheduler, &loader};
    if (std::filesystem::exists(file)) {
        checkpoints::load(file, training);
    }
    for (std::vector<float> losses;;) {
        for (const auto& [input, target] : loader) {
            optimizer.zero_grad();
            const auto loss = ops::mse_loss((*model)(input), target);
            loss->backward();
            scheduler.step();
            optimizer.step();
            autograd::ctx().reset_graph();
            losses.push_back(core::to_xtensor(loss->get_value())(0));
            if (optimizer.get_steps() == last) {
                checkpoints::save(file, training);
                return losses;
            }
        }
    }
}

bool iterators_are_independent(Dataset& dataset) {
    datasets::DataLoader<Dataset> loader(dataset, 32, true);
    std::set<Dataset::Sample> seen;
    for (const auto& batch : loader) {
        seen.insert(batch.begin(), batch.end());
        *loader.begin();
    }
    return seen.size() == dataset.get_size();
}

}  // namespace

int main() {
    const auto all = datasets::make_regression({.n_samples = 300, .n_features = 5, .n_targets = 3});
    auto parts = datasets::random_split(all, std::array<size_t, 2>{250, 50});
    autograd::ctx().set_seed(1);
    const std::vector<float> whole = fit(parts[0], "whole.safetensors", 60);
    autograd::ctx().set_seed(1);
    fit(parts[0], "parts.safetensors", 19);
    autograd::ctx().set_seed(2);
    const std::vector<float> rest = fit(parts[0], "parts.safetensors", 60);
    fmt::print("fitted {}, resumed {}\n", whole.back() < whole.front() / 1000,
               std::ranges::equal(rest, whole | std::views::drop(19)));
    fmt::print("independent {}\n", iterators_are_independent(parts[0]));
}
