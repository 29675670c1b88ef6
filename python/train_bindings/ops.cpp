#include "tilework/train/ops/ops.hpp"

#include <nanobind/stl/tuple.h>

#include "bindings.hpp"

namespace tilework::python {
namespace {

using autograd::TensorPtr;
using Input = const TensorPtr&;

void bind_arithmetic(nb::module_& module) {
    const auto add = nb::overload_cast<Input, Input>(&ops::add);
    const auto add_constant = nb::overload_cast<Input, const Tensor&>(&ops::add);
    const auto add_autocast = nb::overload_cast<Input, const autograd::AutocastTensor&>(&ops::add);
    const auto mul = nb::overload_cast<Input, Input>(&ops::mul);
    const auto scale = nb::overload_cast<Input, float>(&ops::mul);
    module.def("add", add, "a"_a, "b"_a, "a + b, with broadcasting.")
        .def("add", add_constant, "a"_a, "b"_a)
        .def("add", add_autocast, "a"_a, "b"_a)
        .def("sub", &ops::sub, "a"_a, "b"_a, "a - b, with broadcasting.")
        .def("mul", mul, "a"_a, "b"_a, "a * b, with broadcasting.")
        .def("mul", scale, "a"_a, "b"_a)
        .def("div", &ops::div, "a"_a, "b"_a, "a / b, with broadcasting.")
        .def("minimum", &ops::min, "a"_a, "b"_a, "The smaller of each pair; equal values share the gradient.")
        .def("maximum", &ops::max, "a"_a, "b"_a, "The larger of each pair; equal values share the gradient.");
    bound_class<autograd::Tensor>()
        .def("__add__", add, nb::is_operator())
        .def("__add__", add_constant, nb::is_operator())
        .def("__add__", add_autocast, nb::is_operator())
        .def("__sub__", &ops::sub, nb::is_operator())
        .def("__mul__", mul, nb::is_operator())
        .def("__mul__", scale, nb::is_operator())
        .def("__rmul__", scale, nb::is_operator())
        .def("__div__", &ops::div, nb::is_operator())
        .def("__truediv__", &ops::div, nb::is_operator());

    module.def("relu", &ops::relu, "tensor"_a, "max(x, 0).")
        .def("gelu", &ops::gelu, "tensor"_a, "The exact GELU, with erf.")
        .def("silu", &ops::silu, "tensor"_a, "use_composite_bw"_a = false, "x * sigmoid(x).")
        .def("log_softmax", &ops::log_softmax, "tensor"_a, "dim"_a, "The logarithm of the softmax along `dim`.")
        .def("total", &ops::sum, "tensor"_a, "The sum of all the values, as [1, 1, 1, 1].")
        .def("mean", &ops::mean, "tensor"_a, "The mean of all the values, as [1, 1, 1, 1].")
        .def("broadcast_batch", &ops::broadcast_batch, "tensor"_a, "new_batch_dim"_a, "Repeats a first dimension of 1.")
        .def(
            "reshape", [](Input tensor, const std::vector<uint32_t>& shape) { return ops::reshape(tensor, shape); },
            "tensor"_a, "shape"_a, "The same values in row-major order.")
        .def("dropout", &ops::dropout, "tensor"_a, "probability"_a, "use_per_device_seed"_a = false,
             "Zeroes values with `probability`, drawn from the context's generator, and scales the rest up.");
}

void bind_layer_ops(nb::module_& module) {
    module
        .def(
            "linear", [](Input tensor, Input weight, Input bias) { return ops::linear_op(tensor, weight, bias); },
            "tensor"_a, "weight"_a, optional_arg("bias"),
            "The input times the transpose of weight [1, 1, out, in], plus the bias.")
        .def("matmul_op", &ops::matmul_op, "a"_a, "b"_a, "transpose_a"_a = false, "transpose_b"_a = false,
             "The matrix product.")
        .def("swiglu", &ops::swiglu, "tensor"_a, "w1"_a, "w2"_a, "w3"_a, "(silu(x @ w1) * (x @ w3)) @ w2.")
        .def("embedding", &ops::embedding_op, "tensor"_a, "weight"_a,
             "The weight's rows for ids [B, 1, 1, S], as [B, 1, S, E].")
        .def(
            "layernorm", [](Input tensor, Input gamma, Input beta) { return ops::layernorm(tensor, gamma, beta); },
            "tensor"_a, "gamma"_a, optional_arg("beta"), "Layer norm over the last dimension, with an epsilon of 1e-6.")
        .def("rmsnorm", &ops::rmsnorm, "tensor"_a, "gamma"_a, "epsilon"_a, "RMS norm over the last dimension.")
        .def(
            "sample_op",
            [](Input logits, float temperature, uint32_t seed, Input mask) {
                return ops::sample_op(logits, temperature, seed, mask);
            },
            "logits"_a, "temperature"_a, "seed"_a, optional_arg("logits_padding_mask"),
            "Draws a column for each row from softmax(logits / temperature - mask); at 0, the largest.");

    nb::enum_<ops::ReduceType>(module, "ReduceType", "What a loss does with its terms.")
        .value("NONE", ops::NONE)
        .value("MEAN", ops::MEAN)
        .value("SUM", ops::SUM);
    const auto bind_loss = [&](const char* name, decltype(&ops::mse_loss) loss, const char* doc) {
        module.def(name, loss, "prediction"_a, "target"_a, "reduce"_a = ops::MEAN, doc);
    };
    bind_loss("mse_loss", ops::mse_loss, "The squared differences.");
    bind_loss("cross_entropy_loss", ops::cross_entropy_loss,
              "Logits [B, 1, S, C] against classes [B, S], or probabilities.");
    bind_loss("nll_loss", ops::nll_loss, "Log-probabilities [B, 1, S, C] against classes [B, S], or probabilities.");
}

void bind_attention_ops(nb::module_& module) {
    module
        .def("heads_creation", &ops::heads_creation, "qkv"_a, "num_heads"_a,
             "From [B, 1, S, 3 * heads * D] to three of [B, heads, S, D].")
        .def("grouped_heads_creation", &ops::grouped_heads_creation, "qs"_a, "kvs"_a, "num_heads"_a, "num_groups"_a,
             "The queries' heads, and the groups of the keys and of the values.")
        .def("heads_fusion", &ops::heads_fusion, "x"_a, "From [B, heads, S, D] to [B, 1, S, heads * D].");

    const auto bind_attention = [&](const char* name, decltype(&ops::scaled_dot_product_attention) attend,
                                    const char* doc) {
        module.def(
            name, [attend](Input query, Input key, Input value, Input mask) { return attend(query, key, value, mask); },
            "query"_a, "key"_a, "value"_a, optional_arg("mask"), doc);
        module.def(
            name,
            [attend](Input query, Input key, Input value, const Tensor& mask) {
                return attend(query, key, value, autograd::create_tensor(mask));
            },
            "query"_a, "key"_a, "value"_a, "mask"_a);
    };
    bind_attention("scaled_dot_product_attention", ops::scaled_dot_product_attention,
                   "Attention to the keys where the mask is not zero; with no mask, causal.");
    bind_attention("scaled_dot_product_attention_composite", ops::scaled_dot_product_attention_composite,
                   "Attention to the keys where the mask is not zero; with no mask, to all.");

    using Scaling = ops::RopeScalingParams;
    nb::class_<Scaling>(module, "RopeScalingParams", "Llama 3's stretching of the long wavelengths.")
        .def(nb::init<>())
        .def_rw("original_context_length", &Scaling::original_context_length)
        .def_rw("scaling_factor", &Scaling::scaling_factor)
        .def_rw("high_freq_factor", &Scaling::high_freq_factor)
        .def_rw("low_freq_factor", &Scaling::low_freq_factor);
    using Rotary = ops::RotaryEmbeddingParams;
    nb::class_<Rotary>(module, "RotaryEmbeddingParams", "The tables of a rotary embedding.")
        .def(nb::init<>())
        .def_rw("cos_cache", &Rotary::cos_cache)
        .def_rw("sin_cache", &Rotary::sin_cache)
        .def_rw("neg_cos_cache", &Rotary::neg_cos_cache)
        .def_rw("neg_sin_cache", &Rotary::neg_sin_cache)
        .def_rw("trans_mat", &Rotary::trans_mat)
        .def_rw("sequence_length", &Rotary::sequence_length)
        .def_rw("head_dim", &Rotary::head_dim)
        .def_rw("theta", &Rotary::theta)
        .def_rw("rope_scaling_params", &Rotary::rope_scaling_params);
    module
        .def("build_rope_params", &ops::build_rope_params, "sequence_length"_a, "head_dim"_a, "theta"_a = 10000.0F,
             "rope_scaling_params"_a = Scaling(), "Makes the tables for `rope`.")
        .def("rope", &ops::rope, "input"_a, "rope_params"_a, "token_position"_a = 0,
             "Rotates each pair of neighbouring values by its position.");
}

}  // namespace

void bind_ops(nb::module_& module) {
    bind_arithmetic(module);
    bind_layer_ops(module);
    bind_attention_ops(module);
}

}  // namespace tilework::python
