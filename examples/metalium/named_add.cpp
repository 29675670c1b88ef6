// `eltwise_add` again, in Metal 2.0. A spec names the program's kernels, buffers, tensors and arguments, and the
// kernels use those names in place of numbers. The host checks that they fit together before anything runs.

#include <tt-metalium/experimental/metal2_host_api/program.hpp>
#include <tt-metalium/tensor/host_tensor.hpp>

#include "common.hpp"

using namespace tt::tt_metal::experimental;

namespace {

const KernelSpecName kReader{"reader"}, kAdder{"adder"}, kWriter{"writer"};
const DFBSpecName kLeftTiles{"left_tiles"}, kRightTiles{"right_tiles"}, kSumTiles{"sum_tiles"};
const TensorParamName kLeft{"left"}, kRight{"right"}, kSums{"sums"};

/// A dataflow buffer is a circular buffer with no index. It exists wherever the kernels that bind it run.
DataflowBufferSpec two_tiles(const DFBSpecName& name) {
    return {
        .unique_id = name, .entry_size = kTileBytes, .num_entries = 2, .data_format_metadata = DataFormat::Float16_b};
}

/// Each binding's second name is the one that its kernel sees, as `dfb::left` or `tensor::left`.
ProgramSpec addition(const TensorSpec& tensor, const NodeRange& nodes) {
    const KernelSpec reader{
        .unique_id = kReader,
        .source = kernel("named_read_pairs.cpp"),
        .dfb_bindings = {ProducerOf(kLeftTiles, "left"), ProducerOf(kRightTiles, "right")},
        .tensor_bindings = {{kLeft, "left"}, {kRight, "right"}},
        .runtime_arg_schema = {.runtime_arg_names = {"first"}, .common_runtime_arg_names = {"tiles"}},
        .hw_config = CreateReaderDataMovementConfig()};
    const KernelSpec adder{.unique_id = kAdder,
                           .source = kernel("named_add.cpp"),
                           .dfb_bindings = {ConsumerOf(kLeftTiles, "left"), ConsumerOf(kRightTiles, "right"),
                                            ProducerOf(kSumTiles, "sums")},
                           .runtime_arg_schema = {.common_runtime_arg_names = {"tiles"}},
                           .hw_config = ComputeHardwareConfig{}};
    const KernelSpec writer{
        .unique_id = kWriter,
        .source = kernel("named_write_tiles.cpp"),
        .dfb_bindings = {ConsumerOf(kSumTiles, "from")},
        .tensor_bindings = {{kSums, "to"}},
        .runtime_arg_schema = {.runtime_arg_names = {"first"}, .common_runtime_arg_names = {"tiles"}},
        .hw_config = CreateWriterDataMovementConfig()};
    return {.name = "addition",
            .kernels = {reader, adder, writer},
            .dataflow_buffers = {two_tiles(kLeftTiles), two_tiles(kRightTiles), two_tiles(kSumTiles)},
            .tensor_parameters = {{kLeft, tensor}, {kRight, tensor}, {kSums, tensor}},
            .work_units = {{"all", {kReader, kAdder, kWriter}, nodes}}};
}

}  // namespace

int main() {
    constexpr uint32_t kTilesEach = 16;
    const NodeRange nodes({0, 0}, {3, 0});
    const auto device = MeshDevice::create_unit_mesh(0);
    MeshCommandQueue& queue = device->mesh_command_queue();

    const TensorSpec spec(Shape{32 * kTilesEach, 32 * 4},
                          TensorLayout(DataType::BFLOAT16, PageConfig(Layout::TILE), MemoryConfig()));
    const Values a = random_values(spec.logical_shape().volume(), 1);
    const Values b = random_values(spec.logical_shape().volume(), 2);
    const MeshTensor left = queue.enqueue_write_tensor(HostTensor::from_vector(a, spec));
    const MeshTensor right = queue.enqueue_write_tensor(HostTensor::from_vector(b, spec));
    const MeshTensor sums = MeshTensor::allocate_on_device(*device, spec);

    KernelRunArgs::RuntimeArgValues firsts;
    for (const NodeCoord& node : nodes) {
        firsts["first"][node] = node.x * kTilesEach;
    }
    const KernelRunArgs::CommonRuntimeArgValues tiles{{"tiles", kTilesEach}};
    Program program = MakeProgramFromSpec(*device, addition(spec, nodes));
    SetProgramRunArgs(program,
                      {.kernel_run_args = {{kReader, firsts, tiles}, {kAdder, {}, tiles}, {kWriter, firsts, tiles}},
                       .tensor_args = {{kLeft, left}, {kRight, right}, {kSums, sums}}});
    run(*device, std::move(program));

    std::vector<float> expected(a.size());
    std::ranges::transform(a, b, expected.begin(), std::plus<>());
    return check("named_add", queue.enqueue_read_tensor(sums).to_vector<bfloat16>(), expected, 0.008F);
}
