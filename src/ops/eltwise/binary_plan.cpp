// Which dtypes a card's binary ops take, and which programs it makes of them.

#include "tilework/ops/common.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/creation/creation.hpp"
#include "tilework/ops/eltwise/binary_op.hpp"
#include "tilework/ops/eltwise/card.hpp"

namespace tilework {
namespace {

constexpr std::string_view kSums = "add subtract rsub";
constexpr std::string_view kComparisons = "eq ne lt le gt ge";
constexpr std::string_view kLogicalOps = "logical_and logical_or logical_xor";
constexpr std::string_view kBitOps =
    "bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift logical_left_shift";

bool is_among(std::string_view name, std::string_view names) {
    return fmt::format(" {} ", names).find(fmt::format(" {} ", name)) != std::string::npos;
}

struct BinaryDtypes {
    std::string_view names;
    size_t integers;    // how many of kIntegersByReach
    bool mixes_floats;  // whether two tensors' float dtypes may differ
};

constexpr std::array kIntegersByReach{DataType::INT32, DataType::UINT32, DataType::UINT16, DataType::UINT8};

/// An op that is not here takes one float dtype.
constexpr auto kBinaryDtypes = std::to_array<BinaryDtypes>({
    {kComparisons, 4, true},
    {kSums, 3, true},
    {kLogicalOps, 3, true},
    {"multiply squared_difference", 3, true},
    {kBitOps, 3, false},
    {"logical_right_shift maximum minimum remainder", 2, false},
    {"divide", 1, true},
    {"fmod gcd lcm", 1, false},
});

void require_binary_dtypes(std::string_view name, DataType a, DataType b) {
    const auto* const row =
        std::ranges::find_if(kBinaryDtypes, [&](const BinaryDtypes& dtypes) { return is_among(name, dtypes.names); });
    const BinaryDtypes rule = row != kBinaryDtypes.end() ? *row : BinaryDtypes{name, 0, false};
    for (const DataType dtype : {a, b}) {
        CARD_REQUIRES(is_floating_point(dtype) ||
                          std::ranges::count(std::span(kIntegersByReach).first(rule.integers), dtype) != 0,
                      "Input tensor dtype {} is not supported for binary operation {}; use typecast", dtype, name);
    }
    CARD_REQUIRES(a == b || (rule.mixes_floats && is_floating_point(a) && is_floating_point(b)),
                  "Mixed dtype is not supported for binary operation {}, dtype A: {}, dtype B: {}; use typecast", name,
                  a, b);
}

/// Or else on the matrix engine.
bool runs_on_sfpu(std::string_view name, DataType a, DataType b, std::optional<bool> approximate) {
    const bool are_wide = a == b && a != DataType::BFLOAT16 && !is_block_float(a);
    if (is_among(name, kSums)) {
        return are_wide || approximate == false;
    }
    if (name == "multiply" || name == "divide") {
        return are_wide || (approximate != true && (name == "divide" || (!is_block_float(a) && !is_block_float(b))));
    }
    if (is_among(name, kComparisons)) {
        return a == b && !is_block_float(a);
    }
    return are_wide || !(is_among(name, kLogicalOps) || is_among(name, "squared_difference ldexp bias_gelu hypot"));
}

/// A card has the tensor first, whichever side the number is on.
const Tensor& leading_tensor(const Binary& op) { return op.a.tensor() != nullptr ? *op.a.tensor() : *op.b.tensor(); }

bool has_two_tensors(const Binary& op) { return op.a.tensor() != nullptr && op.b.tensor() != nullptr; }

Tensor converted_for(const Binary& op, const Tensor& tensor) {
    const DataType computed = op.computed_dtype();
    if (tensor.dtype() == DataType::UINT8 && is_among(op.name(), kComparisons) && !op.options.output_tensor) {
        return ttnn::typecast(tensor, DataType::UINT16);
    }
    const auto is_float = [](const Operand& operand) {
        return operand.tensor() != nullptr ? is_floating_point(operand.tensor()->dtype()) : operand.is_float();
    };
    if (is_32_bit_integer(tensor.dtype()) && is_floating_point(computed) && (is_float(op.a) || is_float(op.b))) {
        return ttnn::typecast(tensor, computed == DataType::FLOAT32 ? computed : DataType::BFLOAT16);
    }
    return tensor;
}

Tensor plan_one_program(Planner& card, const Binary& op) {
    const std::string_view name = op.name();
    const std::optional<bool> approximate = op.options.approximate;
    BinaryProgram program{name, converted_for(op, leading_tensor(op)), std::nullopt, op.dtype_of_result()};
    const DataType a = program.a.dtype();
    const DataType b = has_two_tensors(op) ? program.b.emplace(converted_for(op, *op.b.tensor())).dtype() : a;
    require_binary_dtypes(name, a, b);
    CARD_REQUIRES(!is_among(name, kSums) || approximate != false || program.dtype == DataType::BFLOAT16,
                  "fast_and_approximate_mode=false is only supported for a BFLOAT16 output, got output dtype {}; "
                  "leave it unset",
                  program.dtype);
    if (name == "divide" && a == DataType::INT32) {
        CARD_REQUIRES(approximate != true, "Integer Division does not support fast_and_approximate_mode=true");
        CARD_REQUIRES(op.function.type != BinaryOpType::DIV || program.dtype == DataType::FLOAT32,
                      "For integer division, supported output dtype is FLOAT32, and not {}", program.dtype);
    }
    program.is_on_sfpu = runs_on_sfpu(name, a, b, approximate);
    const bool prepares_both = is_among(name, kLogicalOps) || name == "hypot";
    program.prepares_a =
        prepares_both || (name == "rsub" && !program.is_on_sfpu) || (name == "ldexp" && is_block_float(a));
    program.prepares_b = prepares_both || name == "ldexp" || (name == "divide" && !program.is_on_sfpu);
    program.variant =
        4 * static_cast<uint32_t>(op.function.type) + (name == "bias_gelu" && approximate == true ? 2 : 0);
    if (op.a.tensor() != nullptr) {
        return binary_program_of_any_layout(card, std::move(program), op.options);
    }
    BinaryOptions swapped = op.options;
    std::swap(swapped.a_activations, swapped.b_activations);
    std::swap(program.prepares_a, program.prepares_b);
    ++program.variant;
    return binary_program_of_any_layout(card, std::move(program), swapped);
}

/// The options of a step whose result is not yet of the dtype that was asked for.
BinaryOptions without_result(BinaryOptions options) {
    options.dtype.reset();
    options.output_tensor.reset();
    return options;
}

/// The last step of an op is a unary one, and a typecast if another dtype was asked for.
Tensor finish_with(const Binary& op, const Tensor& input, const UnaryWithParam& unary) {
    const BinaryOptions& options = op.options;
    if (op.dtype_of_result() == input.dtype()) {
        return ttnn::unary_chain(input, {unary}, options.memory_config, options.output_tensor, options.cores);
    }
    return ttnn::typecast(ttnn::unary_chain(input, {unary}, options.memory_config, std::nullopt, options.cores),
                          op.dtype_of_result(), options.memory_config, options.output_tensor);
}

Tensor plan_rounded_quotient(const Binary& op) {
    const bool stays_float = is_floating_point(op.dtype_of_result());
    const Tensor quotient =
        binary_op(BinaryOpType::DIV, op.a, op.b, stays_float ? op.options : without_result(op.options));
    return finish_with(op, quotient, op.function.type == BinaryOpType::DIV_FLOOR ? FusableOp::FLOOR : FusableOp::TRUNC);
}

/// Of floor_div and div_no_nan. A number is multiplied by, as its reciprocal.
Tensor plan_guarded_quotient(Planner& card, const Binary& op) {
    const OptionalMemoryConfig& memory = op.options.memory_config;
    const bool floors = op.name() == "floor_div";
    if (op.b.tensor() == nullptr) {
        const Tensor product = binary_op(BinaryOpType::MUL, op.a, 1.0F, op.options);
        return floors ? ttnn::floor(product, std::nullopt, op.options.output_tensor) : product;
    }
    const Tensor quotient = ttnn::divide(op.a, op.b, op.options.dtype, memory);
    if (!floors) {
        const Tensor is_zero = ttnn::to_layout(ttnn::eqz(*op.b.tensor(), memory), quotient.layout());
        return ttnn::where(is_zero, 0.0F, quotient, std::nullopt, op.options.output_tensor);
    }
    const Tensor floored = ttnn::div(op.a, op.b, false, "floor", std::nullopt, memory);
    const std::array<Operand, 3> choice{ttnn::isinf(quotient, memory), quotient, floored};
    return ternary_program(card, "where", choice, quotient.dtype(), {.output_tensor = op.options.output_tensor});
}

Tensor plan_power_of_number(Planner& card, const Binary& op, const Tensor& base) {
    const double exponent = op.b.number();
    CARD_REQUIRES(is_floating_point(base.dtype()) || exponent >= 0,
                  "integers to negative integer powers are not allowed, got {}", exponent);
    CARD_REQUIRES(base.dtype() != DataType::UINT8 || exponent <= 1, "does not support integer input dtype {}",
                  base.dtype());
    return unary_program(card, base, {{FusableOp::POWER, exponent}}, op.dtype_of_result(),
                         {op.options.memory_config, op.options.output_tensor, op.options.cores});
}

/// The unary op that a card uses for this one of a tensor and a number.
std::optional<FusableOp> unary_twin(const Binary& op, DataType computed) {
    const BinaryOptions& options = op.options;
    const std::string_view name = op.name();
    const bool is_plain = options.activations.empty() && options.a_activations.empty() && options.b_activations.empty();
    const bool has_twin =
        name == "maximum" || name == "minimum" || (is_plain && is_among(name, kBitOps)) ||
        (is_plain && !options.dtype && computed != DataType::INT32 && is_among(name, "fmod remainder"));
    if (!has_twin) {
        return std::nullopt;
    }
    return name == "logical_left_shift" ? FusableOp::LEFT_SHIFT : UnaryWithParam(std::string(name)).op_type;
}

}  // namespace

Tensor Binary::plan(Planner& card) const {
    const Tensor& first = leading_tensor(*this);
    const DataType computed = computed_dtype();
    const bool rounds = function.type == BinaryOpType::DIV_FLOOR || function.type == BinaryOpType::DIV_TRUNC;
    if (name() == "rdiv") {
        CARD_REQUIRES(is_floating_point(first.dtype()), "does not support integer input dtype {}; use typecast",
                      first.dtype());
        return unary_program(card, first, {{FusableOp::RDIV, a.number(), static_cast<double>(function.type)}},
                             dtype_of_result(), {options.memory_config, options.output_tensor, options.cores});
    }
    if (name() == "floor_div" || name() == "div_no_nan") {
        return plan_guarded_quotient(card, *this);
    }
    if (rounds && is_floating_point(computed)) {
        return plan_rounded_quotient(*this);
    }
    if (name() == "pow" && a.tensor() == nullptr) {
        return binary_op(function, ttnn::full_like(first, a.number()), b, options);
    }
    if (b.tensor() != nullptr) {
        return plan_one_program(card, *this);
    }
    if (name() == "pow") {
        return plan_power_of_number(card, *this, first);
    }
    if (name() == "bias_gelu" && !options.output_tensor) {
        const Tensor sum =
            binary_op(BinaryOpType::ADD, a, b, {.memory_config = options.memory_config, .cores = options.cores});
        return finish_with(*this, sum, {FusableOp::GELU, options.approximate == true ? 1.0 : 0.0});
    }
    if (const std::optional<FusableOp> twin = unary_twin(*this, computed)) {
        return finish_with(*this, converted_for(*this, first), {*twin, b.number()});
    }
    return plan_one_program(card, *this);
}

}  // namespace tilework
