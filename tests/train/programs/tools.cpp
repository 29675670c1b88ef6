// tt-train's own ops against its differentiable ones, and a run that is configured, saved and resumed.

#include "metal/operations.hpp"
#include "optimizers/optimizer_registry.hpp"
#include "serialization/serialization.hpp"

namespace {

using namespace ttml;
using autograd::create_tensor;

ttnn::Tensor drawn(const ttnn::Shape& shape, uint32_t seed) {
    std::vector<float> values(shape.volume());
    core::parallel_generate(std::span(values), [] { return std::uniform_real_distribution<float>(-1, 1); }, seed);
    return core::from_vector(values, shape, &autograd::ctx().get_device());
}

bool near(const std::optional<ttnn::Tensor>& found, const ttnn::Tensor& expected) {
    const xt::xarray<float> right = core::to_xtensor(expected);
    return found && xt::amax(xt::abs(core::to_xtensor(*found) - right))() <= 0.02F * xt::amax(xt::abs(right))();
}

void pass_back(const autograd::TensorPtr& result, const ttnn::Tensor& grad) {
    result->set_grad(grad);
    result->backward();
}

void compare_ops() {
    const ttnn::Shape shape{1, 1, 32, 64};
    const ttnn::Tensor x = drawn(shape, 1);
    const ttnn::Tensor grad = drawn(shape, 2);
    const ttnn::Tensor row = drawn({1, 1, 1, 64}, 3);
    const auto leaf = [](const ttnn::Tensor& value) { return create_tensor(value, true); };

    std::array leaves{leaf(x), leaf(row), leaf(row)};
    const autograd::TensorPtr normal = ops::layernorm(leaves[0], leaves[1], leaves[2]);
    pass_back(normal, grad);
    metal::Results forward = metal::layernorm_fw(x, row, row, 1e-6F, true);
    metal::Results back = metal::layernorm_bw(x, row, forward[1].value_or(x), forward[2].value_or(x), grad);
    fmt::println("layernorm {} {} {} {}", near(forward[0], normal->get_value()), near(back[0], leaves[0]->get_grad()),
                 near(back[1], leaves[1]->get_grad()), near(back[2], leaves[2]->get_grad()));

    leaves = {leaf(x), leaf(row), nullptr};
    pass_back(ops::rmsnorm(leaves[0], leaves[1], 1e-6F), grad);
    back = metal::rmsnorm_bw(x, row, metal::rmsnorm_fw(x, row)[1].value_or(x), grad);
    fmt::println("rmsnorm {} {}", near(back[0], leaves[0]->get_grad()), near(back[1], leaves[1]->get_grad()));

    leaves = {leaf(x), leaf(grad), leaf(x)};
    pass_back(ops::scaled_dot_product_attention(leaves[0], leaves[1], leaves[2]), grad);
    forward = metal::sdpa_fw(x, grad, x, metal::AttentionMaskType::Causal, std::nullopt, 0, true);
    const ttnn::Tensor statistics = forward[1].value_or(x);
    const auto [of_query, of_key, of_value] =
        metal::sdpa_bw(grad, forward[0].value_or(x), x, grad, x, statistics, metal::AttentionMaskType::Causal);
    // The first query sees one key, so its exponentials sum to 1.
    fmt::println("attention {} {} {} {}", near(of_query, leaves[0]->get_grad()), near(of_key, leaves[1]->get_grad()),
                 near(of_value, leaves[2]->get_grad()), core::to_vector(statistics)[32]);

    const ttnn::Tensor weights = metal::softmax(x, 3);
    fmt::println("softmax {}",
                 near(metal::softmax_backward(weights, grad, 3), ttnn::moreh_softmax_backward(weights, grad, 3)));
}

struct Run {
    std::shared_ptr<modules::MultiLayerPerceptron> model =
        models::mlp::create(YAML::Load("{input_features: 8, hidden_features: [16], output_features: 2}"));
    std::unique_ptr<optimizers::OptimizerBase> optimizer =
        optimizers::create_optimizer(YAML::Load("{type: SGDComposite, lr: 1e-1, momentum: 0.9}"), model->parameters());

    float step() const {
        optimizer->zero_grad();
        const auto loss =
            ops::mse_loss((*model)(create_tensor(drawn({1, 1, 4, 8}, 4))), create_tensor(drawn({1, 1, 4, 2}, 5)));
        loss->backward();
        optimizer->step();
        return core::to_vector(loss->get_value(autograd::PreferredPrecision::FULL))[0];
    }
};

void resume(const std::string& folder) {
    const Run first;
    first.step();
    serialization::FlatBufferFile saved;
    serialization::write_module(saved, "mlp", first.model.get());
    serialization::write_optimizer(saved, "sgd", first.optimizer.get());
    saved.put("names", std::vector<std::string>{"a", ""});
    saved.serialize(folder);

    const Run second;
    serialization::FlatBufferFile read;
    read.deserialize(folder);
    serialization::read_module(read, "mlp", second.model.get());
    serialization::read_optimizer(read, "sgd", second.optimizer.get());
    const bool is_same = first.step() == second.step() && first.step() == second.step();
    fmt::println("resumed {} {}", is_same, std::get<std::vector<std::string>>(read.get_value_type("names")));
}

}  // namespace

int main() {
    compare_ops();
    resume("saved");
}
