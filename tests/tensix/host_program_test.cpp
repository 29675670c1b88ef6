#include <tt-metalium/distributed.hpp>
#include <tt-metalium/host_api.hpp>

#include "support/support.hpp"

namespace tilework::test {
namespace {

namespace metal = tt::tt_metal;
using testing::ElementsAre;

static_assert(std::is_same_v<::string, std::string>, "programs of 2025 count on upstream's headers leaking it");

class HostProgram : public testing::Test {
protected:
    static constexpr CoreCoord kCore{1, 2};

    void TearDown() override { device_->close(); }

    /// A kernel that stores the expressions' values at the start of `results_`.
    KernelHandle add_storing(const std::string& expressions, const AnyCores& cores = kCore) {
        const std::string text =
            "void kernel_main() { auto* to = (uint32_t*)get_compile_time_arg_val(0); const uint32_t values[] = {" +
            expressions + "}; for (uint32_t value : values) *to++ = value; }";
        return CreateKernelFromString(program_, text, cores,
                                      ReaderDataMovementConfig({results_->address()}, {{"SEVEN", "7"}}, {{"nine", 9}}));
    }

    std::vector<uint32_t> results(uint32_t count, const MeshCoordinate& chip = {0, 0}) {
        std::vector<uint32_t> words;
        metal::detail::ReadFromDeviceL1(device_->get_device(chip), kCore, results_->address(), count * 4, words);
        return words;
    }

    std::vector<uint32_t> launch(uint32_t count) {
        EnqueueProgram(device_->get_device(0, 0)->command_queue(), program_, false);
        return results(count);
    }

    static CircularBufferConfig cb_config(uint8_t index, uint32_t bytes) {
        return CircularBufferConfig(bytes, {{index, DataFormat::UInt32}}).set_page_size(index, 64);
    }

    std::shared_ptr<MeshDevice> device_ =
        MeshDevice::create(tt::tt_metal::distributed::MeshDeviceConfig(MeshShape(2, 2)));
    std::shared_ptr<Buffer> results_ = CreateBuffer(BufferConfig{device_.get(), 256, 256, BufferType::L1});
    Program program_;
};

TEST_F(HostProgram, ArgumentsReachTheKernelAndCanChangeBetweenLaunches) {
    const KernelHandle kernel = add_storing(
        R"(get_arg_val<uint32_t>(1), get_common_arg_val<uint32_t>(0), SEVEN, get_named_compile_time_arg_val("nine"))");
    SetRuntimeArgs(program_, kernel, kCore, {kCore.x, kCore.y});
    SetCommonRuntimeArgs(program_, kernel, {5});
    EXPECT_THAT(launch(4), ElementsAre(2, 5, 7, 9));

    RuntimeArgsData& args = GetRuntimeArgs(program_, kernel)[1][2];
    SetRuntimeArgs(program_, kernel, kCore, std::vector<uint32_t>{0, 30});
    args[1] += 1;
    GetCommonRuntimeArgs(program_, kernel)[0] = 6;
    EXPECT_THAT(launch(2), ElementsAre(31, 6));

    EXPECT_THAT([&] { args[2]; }, Refuses("no runtime argument 2"));
    EXPECT_THAT([&] { SetRuntimeArgs(program_, kernel, kCore, {1}); }, Refuses("from 2 to 1"));
    EXPECT_THAT([&] { SetRuntimeArgs(program_, kernel, kCore, std::vector<uint32_t>(4094)); }, Refuses("4094"));
    EXPECT_THAT([&] { SetRuntimeArgs(program_, 1, kCore, {1}); }, Refuses("no kernel with handle 1"));
}

TEST_F(HostProgram, ProgramSemaphoresStartAfreshAndGlobalOnesKeepTheirValue) {
    EXPECT_EQ(CreateSemaphore(program_, CoreCoord(0, 0), 0), 0);
    EXPECT_EQ(CreateSemaphore(program_, CoreRange({0, 0}, kCore), 40), 1);
    EXPECT_EQ(CreateSemaphore(program_, kCore, 0), 0);
    const GlobalSemaphore global = CreateGlobalSemaphore(device_.get(), CoreRange(kCore), 10);
    SetRuntimeArgs(program_, add_storing("++*(uint32_t*)get_semaphore(1), ++*(uint32_t*)get_arg_val<uint32_t>(0)"),
                   kCore, {global.address()});
    EXPECT_THAT(launch(2), ElementsAre(41, 11));
    EXPECT_THAT(launch(2), ElementsAre(41, 12));

    for (uint32_t id = 2; id < 16; ++id) {
        CreateSemaphore(program_, kCore, 0);
    }
    EXPECT_THAT([&] { CreateSemaphore(program_, kCore, 0); }, Refuses("a core has 16"));
}

TEST_F(HostProgram, CircularBuffersCanBeResizedAndMovedOntoABuffer) {
    const CBHandle cb = CreateCircularBuffer(program_, kCore, cb_config(3, 128));
    add_storing("get_write_ptr(3), get_local_cb_interface(3).fifo_num_pages");
    EXPECT_THAT(launch(2), ElementsAre(device_->allocator()->get_base_allocator_addr(HalMemType::L1), 2));

    UpdateDynamicCircularBufferAddressAndTotalSize(program_, cb, *results_, 256);
    UpdateCircularBufferPageSize(program_, cb, 3, 32);
    EXPECT_THAT(launch(2), ElementsAre(results_->address(), 8));

    EXPECT_THAT([&] { UpdateCircularBufferTotalSize(program_, cb, 512); }, Refuses("512", "256 B"));
    EXPECT_THAT([&] { CreateCircularBuffer(program_, CoreRange({0, 0}, kCore), cb_config(3, 64)); },
                Refuses("index 3", "1-2"));
    EXPECT_THAT([&] { cb_config(4, 100); }, Refuses("100 B", "64 B"));
    EXPECT_THAT([&] { CreateCircularBuffer(program_, kCore, {64, {{4, DataFormat::UInt32}}}); },
                Refuses("set_page_size"));
    CreateCircularBuffer(program_, kCore, cb_config(32, 64));
    EXPECT_THAT([&] { launch(1); }, Refuses("no circular buffer 32", "wormhole"));
}

TEST_F(HostProgram, KernelsThatCannotShareACoreAreRefused) {
    add_storing("1");
    const auto add = [&](const KernelConfig& config) {
        CreateKernelFromString(program_, "", CoreRange({0, 0}, kCore), config);
    };
    EXPECT_THAT([&] { add(ReaderDataMovementConfig()); }, Refuses("RISCV_1", "1-2", "already runs"));
    EXPECT_THAT([&] { add(DataMovementConfig{}); }, Refuses("both use NoC 0"));
    EXPECT_THAT([&] { add(EthernetConfig{}); }, Refuses("Ethernet"));
    add(WriterDataMovementConfig());
}

TEST_F(HostProgram, AWorkloadRunsEachProgramOnItsOwnChips) {
    tt::tt_metal::distributed::MeshWorkload workload;
    for (const uint32_t col : {0, 1}) {
        SetRuntimeArgs(program_, add_storing("get_arg_val<uint32_t>(0)"), kCore, {10 + col});
        workload.add_program({{col, col}, {1, col}}, std::exchange(program_, {}));
    }
    EnqueueMeshWorkload(device_->mesh_command_queue(), workload, false);
    EXPECT_THAT(
        (std::array{results(1, {0, 0})[0], results(1, {0, 1})[0], results(1, {1, 0})[0], results(1, {1, 1})[0]}),
        ElementsAre(10, 0, 10, 11));
    EXPECT_THAT([&] { workload.add_program(MeshCoordinateRange(device_->shape()), {}); }, Refuses("overlaps"));
}

/// On Blackhole's 13x10 grid these shapes give cores three one-tile blocks, which once corrupted the second on a card.
void expect_exact_untilize(const CoreCoord& grid, DataFormat format, uint32_t tile_rows, uint32_t tile_cols) {
    SCOPED_TRACE(fmt::format("{} by {} tiles of {}", tile_rows, tile_cols, format));
    const auto device = MeshDevice::create_unit_mesh(0);
    ASSERT_EQ(device->compute_with_storage_grid_size(), grid);
    const size_t value_bytes = datum_size(format);
    const size_t width = size_t{tile_cols} * 32;
    const std::vector<float> values = uniform_values(width * tile_rows * 32, -100, 100);
    std::vector<uint8_t> rows(values.size() * value_bytes);
    std::vector<uint8_t> tiles(rows.size());
    for (size_t i = 0; i < values.size(); ++i) {
        const size_t r = i / width;
        const size_t c = i % width;
        const size_t in_tiles =
            (r / 32 * tile_cols + c / 32) * 1024 + (r % 32 / 16 * 2 + c % 32 / 16) * 256 + r % 16 * 16 + c % 16;
        const auto* high_bytes = reinterpret_cast<const uint8_t*>(&values[i]) + 4 - value_bytes;
        std::memcpy(&rows[i * value_bytes], high_bytes, value_bytes);
        std::memcpy(&tiles[in_tiles * value_bytes], high_bytes, value_bytes);
    }
    const auto input = CreateBuffer(BufferConfig{device.get(), tiles.size(), tile_size(format)});
    const auto output = CreateBuffer(BufferConfig{device.get(), rows.size(), width * value_bytes});
    EnqueueWriteBuffer(device->command_queue(), input, tiles, false);

    const auto [count, cores, busier, others, more, fewer] = split_work_to_cores(grid, tile_rows);
    Program program;
    for (const uint8_t cb : {0, 16}) {
        CreateCircularBuffer(program, cores,
                             CircularBufferConfig(2 * tile_cols * tile_size(format), {{cb, format}})
                                 .set_page_size(cb, tile_size(format)));
    }
    std::vector<uint32_t> writer_args{tile_cols};
    TensorAccessorArgs(output).append_to(writer_args);
    const std::string kernels = TILEWORK_TEST_DATA "/../../examples/metalium/kernels/";
    const bool fp32 = format == DataFormat::Float32;
    const ComputeConfig config{
        .fp32_dest_acc_en = fp32,
        .unpack_to_dest_mode =
            std::vector(NUM_CIRCULAR_BUFFERS, fp32 ? UnpackToDestMode::UnpackToDestFp32 : UnpackToDestMode::Default),
        .compile_args = {tile_cols}};
    const auto reader = CreateKernel(program, kernels + "read_tiles.cpp", cores,
                                     ReaderDataMovementConfig(TensorAccessorArgs(input).get_compile_time_args()));
    const auto compute = CreateKernel(program, kernels + "untilize.cpp", cores, config);
    const auto writer = CreateKernel(program, kernels + "write_rows.cpp", cores, WriterDataMovementConfig(writer_args));
    uint32_t first = 0;
    for (const CoreCoord& core : corerange_to_cores(cores)) {
        const uint32_t share = busier.contains(core) ? more : fewer;
        SetRuntimeArgs(program, reader, core, {input->address(), first * tile_cols, share * tile_cols});
        SetRuntimeArgs(program, compute, core, {share});
        SetRuntimeArgs(program, writer, core, {output->address(), first, share});
        first += share;
    }
    EnqueueProgram(device->command_queue(), program, false);

    std::vector<uint8_t> result;
    EnqueueReadBuffer(device->command_queue(), output, result, true);
    EXPECT_TRUE(result == rows);
}

void expect_exact_untilizes(const CoreCoord& grid) {
    for (const DataFormat format : {DataFormat::Float16_b, DataFormat::Float32}) {
        expect_exact_untilize(grid, format, 261, 1);
        expect_exact_untilize(grid, format, 348, 1);
        expect_exact_untilize(grid, format, 3136, 2);
    }
}

TEST(HostUntilize, IsExactOnWormhole) { expect_exact_untilizes({8, 8}); }

TEST(HostUntilize, IsExactOnBlackholesWiderGrid) {
    const ScopedVariable board("TILEWORK_BOARD", "p150");
    const ScopedVariable grid("TT_METAL_CORE_GRID_OVERRIDE_TODEPRECATE", "12,9");
    expect_exact_untilizes({13, 10});
}

}  // namespace
}  // namespace tilework::test
