#include <numeric>
#include <tt-metalium/experimental/metal2_host_api/program.hpp>

#include "support/support.hpp"

namespace tilework::test {
namespace {

namespace m2 = tt::tt_metal::experimental;
using testing::ElementsAre;
using testing::ElementsAreArray;

/// A producer and a consumer on one node, joined by a buffer, and a tensor in L1 for what the consumer has to say.
class Metal2 : public testing::Test {
protected:
    static constexpr CoreCoord kNode{1, 2};
    static constexpr std::string_view kHeaders = R"(
        #include "api/dataflow/dataflow_buffer.h"
        #include "api/scratchpad.h"
        #include "api/semaphore.h"
        #include "api/tensor/local_tensor_accessor.h"
        #include "api/tensor/noc_traits.h"
        #include "experimental/kernel_args.h"
    )";

    void TearDown() override { device_->close(); }

    static m2::KernelSpec::SourceCode code(const std::string& body) {
        return {fmt::format("{}void kernel_main() {{ {} }}", kHeaders, body)};
    }
    static m2::KernelSpec::SourceCode saying(const std::string& expressions, const std::string& before = "") {
        return code(before + "LocalTensorAccessor<uint32_t> said(tensor::said); const uint32_t values[] = {" +
                    expressions + "}; uint32_t at = 0; for (uint32_t value : values) said[at++] = value;");
    }
    static TensorSpec words(const Shape& shape, const MemoryConfig& memory = {}) {
        return {shape, {DataType::UINT32, Layout::ROW_MAJOR, memory}};
    }
    MeshTensor counting(const TensorSpec& spec) {
        std::vector<uint32_t> values(spec.logical_shape().volume());
        std::iota(values.begin(), values.end(), 0);
        return queue().enqueue_write_tensor(HostTensor::from_vector(values, spec));
    }

    tt::tt_metal::distributed::MeshCommandQueue& queue() { return device_->mesh_command_queue(); }
    m2::KernelSpec& producer() { return spec_.kernels[0]; }
    m2::KernelSpec& consumer() { return spec_.kernels[1]; }
    m2::DataflowBufferSpec& buffer() { return spec_.dataflow_buffers[0]; }
    void make() { program_ = m2::MakeProgramFromSpec(*device_, spec_); }
    void make_and_set() {
        make();
        m2::SetProgramRunArgs(program_, args_);
    }
    std::vector<uint32_t> launch(size_t count) {
        EnqueueProgram(queue(), program_, true);
        std::vector<uint32_t> all = queue().enqueue_read_tensor(said_).to_vector<uint32_t>();
        all.resize(count);
        return all;
    }

    const m2::KernelSpecName kProducer{"producer"}, kConsumer{"consumer"};
    const m2::DFBSpecName kBuffer{"pipe"};
    const m2::TensorParamName kSaid{"said"}, kInput{"input"};
    const MemoryConfig kOnTheNode{TensorMemoryLayout::HEIGHT_SHARDED, BufferType::L1,
                                  ShardSpec(CoreRangeSet(kNode), {1, 64})};

    std::shared_ptr<MeshDevice> device_ = MeshDevice::create_unit_mesh(0);
    MeshTensor said_ = counting(words({1, 64}, kOnTheNode));
    m2::ProgramSpec spec_{.name = "test",
                          .kernels = {{.unique_id = kProducer,
                                       .source = code(""),
                                       .dfb_bindings = {m2::ProducerOf(kBuffer, "out")},
                                       .hw_config = m2::CreateReaderDataMovementConfig()},
                                      {.unique_id = kConsumer,
                                       .source = code(""),
                                       .dfb_bindings = {m2::ConsumerOf(kBuffer, "in")},
                                       .tensor_bindings = {{kSaid, "said"}},
                                       .hw_config = m2::CreateWriterDataMovementConfig()}},
                          .dataflow_buffers = {{.unique_id = kBuffer, .entry_size = 64, .num_entries = 2}},
                          .tensor_parameters = {{kSaid, said_.tensor_spec()}},
                          .work_units = {{"main", {kProducer, kConsumer}, kNode}}};
    m2::ProgramRunArgs args_{.tensor_args = {{kSaid, said_}}};
    Program program_;
};

TEST_F(Metal2, EveryKindOfArgumentReachesItsNameAndAnUpdateKeepsTheRest) {
    consumer().source = saying(
        "get_arg(args::X), get_arg(args::b), get_arg(args::a), get_arg(args::c), get_vararg(1), get_common_vararg(0), "
        "get_compile_time_vararg<1>()");
    consumer().compile_time_args = {{"X", 1}};
    consumer().runtime_arg_schema = {{"b", "a"}, {"c"}};
    consumer().advanced_options = {
        .num_runtime_varargs = 2, .num_common_runtime_varargs = 1, .compile_time_varargs = {0, 7}};
    args_.kernel_run_args = {{kConsumer,
                              m2::MakeRuntimeArgsForSingleNode(kNode, {{"a", 3}, {"b", 2}}),
                              {{"c", 4}},
                              {{{kNode, {0, 5}}}, {6}}}};
    make_and_set();
    EXPECT_THAT(launch(7), ElementsAre(1, 2, 3, 4, 5, 6, 7));

    m2::UpdateProgramRunArgs(program_, {{{kConsumer, m2::MakeRuntimeArgsForSingleNode(kNode, {{"a", 30}})}}});
    const m2::ProgramRunArgs half_right{
        {{kConsumer, m2::MakeRuntimeArgsForSingleNode(kNode, {{"b", 20}}), {{"d", 0}}}}};
    EXPECT_THAT([&] { m2::UpdateProgramRunArgs(program_, half_right); }, Refuses("'d'", "not declared"));
    EXPECT_THAT(launch(7), ElementsAre(1, 2, 30, 4, 5, 6, 7));
}

TEST_F(Metal2, AFunctionTakesTheArgumentsOfItsParametersNames) {
    consumer().source = m2::KernelSpec::SourceCode{std::string(kHeaders) + R"(
        // Not TT_KERNEL void this_one(uint32_t z)
        template <uint32_t tens>
        TT_KERNEL void speak(uint32_t second /* of two */, uint32_t first) { LocalTensorAccessor<uint32_t>{tensor::said}[0] = first * 100 + tens * 10 + second; })"};
    consumer().compile_time_args = {{"tens", 2}};
    consumer().runtime_arg_schema.common_runtime_arg_names = {"first", "second"};
    args_.kernel_run_args = {{kConsumer, {}, {{"first", 1}, {"second", 3}}}};
    make_and_set();
    EXPECT_THAT(launch(1), ElementsAre(123));

    consumer().runtime_arg_schema.common_runtime_arg_names = {"first", "third"};
    EXPECT_THAT([&] { make(); }, Refuses("TT_KERNEL", "second, first", "first, third"));
}

TEST_F(Metal2, AScratchpadLiesAfterTheBuffersAndMovesWhenTheyGrow) {
    const m2::ScratchpadSpecName name{"notes"};
    spec_.scratchpads = {{name, 32}};
    consumer().scratchpad_bindings = {{name, "notes"}};
    consumer().source = saying("notes.get_base_address() - in.get_read_ptr(), notes.size(), in.get_entry_size()",
                               "Scratchpad<uint32_t> notes(scratch::notes); DataflowBuffer in(dfb::in);");
    make_and_set();
    EXPECT_THAT(launch(3), ElementsAre(128, 8, 64));
    m2::UpdateProgramRunArgs(program_, {.dfb_run_overrides = {{kBuffer, 256}}});
    EXPECT_THAT(launch(3), ElementsAre(512, 8, 256));
}

TEST_F(Metal2, ABorrowedBufferFollowsItsTensorAndAliasesShareStorage) {
    const m2::DFBSpecName alias{"alias"};
    buffer().borrowed_from = kInput;
    spec_.dataflow_buffers.push_back({alias, 32, 4, {}, {}, kInput, {{kBuffer}}});
    buffer().advanced_options.alias_with = {alias};
    producer().dfb_bindings.push_back(m2::ProducerOf(alias, "other"));
    consumer().dfb_bindings.push_back(m2::ConsumerOf(alias, "other"));
    consumer().source = saying(
        "DataflowBuffer(dfb::in).get_read_ptr(), DataflowBuffer(dfb::other).get_read_ptr(), "
        "DataflowBuffer(dfb::other).get_entry_size()");
    const MeshTensor first = counting(said_.tensor_spec());
    const MeshTensor second = counting(said_.tensor_spec());
    spec_.tensor_parameters.push_back({kInput, first.tensor_spec()});
    args_.tensor_args.emplace(kInput, first);
    make_and_set();
    EXPECT_THAT(launch(3), ElementsAre(first.address(), first.address(), 32));
    m2::UpdateTensorArgs(program_, {{kSaid, said_}, {kInput, second}});
    EXPECT_THAT(launch(3), ElementsAre(second.address(), second.address(), 32));
}

TEST_F(Metal2, ARelaxedParameterTakesOtherShapesInEveryKindOfMemory) {
    const CoreRangeSet grid(CoreRange({3, 3}, {4, 4}));
    const std::vector<std::tuple<MemoryConfig, Shape, Shape>> cases{
        {{}, {40, 16}, {40, 32}},
        {{TensorMemoryLayout::HEIGHT_SHARDED, BufferType::L1, ShardSpec(grid, {10, 16})}, {32, 16}, {40, 16}},
        {{BufferType::DRAM, NdShardSpec{{2, 3, 16}, CoreRange({0, 0}, {2, 0})}}, {4, 8, 16}, {5, 8, 16}}};
    consumer().tensor_bindings.push_back({kInput, "input"});
    consumer().source = code(R"(
        const TensorAccessor input(tensor::input);
        for (uint32_t page = 0; page < 4; ++page) {
            noc_async_read(input.get_noc_addr(36 + page), LocalTensorAccessor<uint32_t>(tensor::said).get_bank_base_address() + page * 64, 64);
        }
        noc_async_read_barrier();)");
    for (const auto& [memory, declared, given] : cases) {
        const MeshTensor input = counting(words(given, memory));
        spec_.tensor_parameters = {{kSaid, said_.tensor_spec()}, {kInput, words(declared, memory)}};
        args_.tensor_args.insert_or_assign(kInput, input);
        EXPECT_THAT([&] { make_and_set(); }, Refuses("'input'", "does not match"));
        spec_.tensor_parameters[1].relaxations.dynamic_tensor_shape = true;
        make_and_set();
        std::vector<uint32_t> expected;
        for (uint32_t word = 0; word < 64; ++word) {
            expected.push_back((36 + word / 16) * given[-1] + word % 16);
        }
        EXPECT_THAT(launch(64), ElementsAreArray(expected)) << memory;
    }
}

TEST_F(Metal2, ALaunchNeedsItsArgumentsAndLiveTensors) {
    consumer().runtime_arg_schema.runtime_arg_names = {"count"};
    make();
    EXPECT_THAT([&] { launch(0); }, Refuses("SetProgramRunArgs"));
    EXPECT_THAT([&] { m2::UpdateTensorArgs(program_, args_.tensor_args); }, Refuses("SetProgramRunArgs"));
    EXPECT_THAT([&] { m2::SetProgramRunArgs(program_, args_); }, Refuses("'count'", "1-2"));
    const m2::ProgramRunArgs counts{{{kConsumer, m2::MakeRuntimeArgsForSingleNode(kNode, {{"count", 1}})}}};
    EXPECT_THAT([&] { m2::SetProgramRunArgs(program_, counts); }, Refuses("'said'", "no TensorArgument"));
    EXPECT_THAT([&] { m2::MergeProgramRunArgs(counts, std::array{counts}); }, Refuses("'count'", "more than one"));
    m2::SetProgramRunArgs(program_, m2::MergeProgramRunArgs(counts, std::array{args_}));
    said_ = counting(said_.tensor_spec());
    EXPECT_THAT([&] { launch(0); }, Refuses("'said'", "freed"));
}

TEST_F(Metal2, WhatACardRefusesInASpecIsRefused) {
    const m2::ProgramSpec good = spec_;
    const auto compute = [&](m2::ComputeHardwareConfig config) {
        buffer().data_format_metadata = DataFormat::Float32;
        consumer().hw_config = std::move(config);
    };
    const std::vector<std::pair<std::string, std::function<void()>>> mistakes{
        {"Duplicate KernelSpec", [&] { spec_.kernels.push_back(good.kernels[0]); }},
        {"unknown DFB 'pipe'", [&] { spec_.dataflow_buffers.clear(); }},
        {"has no producer", [&] { producer().dfb_bindings.clear(); }},
        {"not referenced by any WorkUnitSpec", [&] { spec_.work_units[0].kernels.pop_back(); }},
        {"overlap", [&] { spec_.work_units.push_back(good.work_units[0]); }},
        {"no consumer there", [&] { spec_.work_units.push_back({"more", {kProducer}, CoreCoord(0, 0)}); }},
        {"more than one producer", [&] { consumer().dfb_bindings.push_back(m2::ProducerOf(kBuffer, "in")); }},
        {"WorkUnitSpec 'main'", [&] { spec_.work_units[0].target_nodes = CoreCoord(40, 0); }},
        {"already runs", [&] { consumer().hw_config = good.kernels[0].hw_config; }},
        {"config_1xx", [&] { consumer().hw_config = m2::DataMovementHardwareConfig(); }},
        {"multi-threaded", [&] { consumer().num_threads = 2; }},
        {"valid C++ identifier", [&] { consumer().compile_time_args = {{"a) int b", 1}}; }},
        {"naming collision", [&] { consumer().runtime_arg_schema = {{"n"}, {"n"}}; }},
        {"non-zero", [&] { buffer().num_entries = 0; }},
        {"no data_format_metadata", [&] { consumer().hw_config = m2::ComputeHardwareConfig(); }},
        {"no unpack_modes entry", [&] { compute({.enable_32_bit_dest = true}); }},
        {"enable_32_bit_dest is false", [&] { compute({.unpack_modes = {{kBuffer, UnpackMode::UnpackToDest}}}); }},
        {"larger than the per-bank allocation", [&] { buffer() = {kBuffer, 64, 5, {}, {}, kSaid}; }},
        {"not bound by any kernel", [&] { consumer().tensor_bindings.clear(); }},
        {"not bound by any kernel", [&] { spec_.scratchpads = {{m2::ScratchpadSpecName("notes"), 16}}; }},
    };
    for (const auto& [words, mistake] : mistakes) {
        spec_ = good;
        mistake();
        EXPECT_THAT([&] { make(); }, Refuses("ProgramSpec 'test'", words));
    }
}

}  // namespace
}  // namespace tilework::test
