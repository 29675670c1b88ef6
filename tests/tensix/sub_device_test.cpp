#include <tt-metalium/distributed.hpp>
#include <tt-metalium/sub_device.hpp>

#include "support/support.hpp"

namespace tilework::test {
namespace {

using testing::ElementsAre;
using tt::tt_metal::HalProgrammableCoreType;
using tt::tt_metal::SubDevice;
using tt::tt_metal::SubDeviceId;

class SubDevices : public testing::Test {
protected:
    void TearDown() override { device_->close(); }

    static SubDevice column(size_t x) { return SubDevice(std::array{CoreRangeSet(CoreRange({x, 0}, {x, 1}))}); }

    /// Waits for the semaphore to reach `awaited`, and then adds `value` to it on `other`.
    void launch(const CoreRange& cores, uint32_t awaited, const CoreCoord& other, uint32_t value, bool blocking) {
        Program program = CreateProgram(*device_);
        const auto kernel = CreateKernelFromString(program, R"(void kernel_main() {
            const uint32_t address = get_arg_val<uint32_t>(0);
            noc_semaphore_wait((volatile uint32_t*)address, get_arg_val<uint32_t>(1));
            noc_semaphore_inc(get_noc_addr(get_arg_val<uint32_t>(2), get_arg_val<uint32_t>(3), address), get_arg_val<uint32_t>(4));
        })",
                                                   cores, ReaderDataMovementConfig());
        const CoreCoord node = device_->worker_core_from_logical_core(other);
        SetRuntimeArgs(program, kernel, cores, {semaphore_.address(), awaited, node.x, node.y, value});
        tt::tt_metal::distributed::MeshWorkload workload;
        workload.add_program(MeshCoordinateRange(device_->shape()), std::move(program));
        EnqueueMeshWorkload(device_->mesh_command_queue(), workload, blocking);
    }

    std::shared_ptr<MeshDevice> device_ = MeshDevice::create_unit_mesh(0);
    tt::tt_metal::GlobalSemaphore semaphore_ =
        CreateGlobalSemaphore(*device_, CoreRangeSet(CoreRange({0, 0}, {1, 1})), 0);
};

TEST_F(SubDevices, LoadingAManagerReplacesTheSubDevicesAndTheStallGroup) {
    const auto manager = device_->create_sub_device_manager({column(0), column(3)}, 3200);
    EXPECT_EQ(device_->num_worker_cores(HalProgrammableCoreType::TENSIX, SubDeviceId(0)), 64U);
    device_->load_sub_device_manager(manager);
    EXPECT_EQ(device_->worker_cores(HalProgrammableCoreType::TENSIX, SubDeviceId(1)),
              CoreRangeSet(CoreRange({3, 0}, {3, 1})));
    device_->set_sub_device_stall_group({SubDeviceId(1)});
    EXPECT_THAT(device_->get_sub_device_stall_group(), ElementsAre(SubDeviceId(1)));
    device_->reset_sub_device_stall_group();
    EXPECT_THAT(device_->get_sub_device_stall_group(), ElementsAre(SubDeviceId(0), SubDeviceId(1)));

    EXPECT_THAT([&] { device_->remove_sub_device_manager(manager); }, Refuses("Cannot remove active"));
    EXPECT_THAT([&] { device_->remove_sub_device_manager(MeshDevice::get_default_sub_device_manager_id()); },
                Refuses("Cannot remove default"));
    device_->clear_loaded_sub_device_manager();
    EXPECT_THAT(device_->get_sub_device_stall_group(), ElementsAre(SubDeviceId(0)));
    device_->remove_sub_device_manager(manager);
    EXPECT_THAT([&] { device_->load_sub_device_manager(manager); }, Refuses("does not exist"));
}

TEST_F(SubDevices, AKernelThatWaitsHoldsUpOnlyItsOwnSubDeviceAndTheStallGroup) {
    device_->load_sub_device_manager(device_->create_sub_device_manager({column(0), column(1)}, 0));
    auto& queue = device_->mesh_command_queue();
    launch(CoreCoord(0, 0), 2, {0, 1}, 7, false);
    launch(CoreCoord(1, 0), 0, {0, 0}, 1, true);
    Finish(queue, {SubDeviceId(1)});
    EXPECT_TRUE(EventQuery(queue.enqueue_record_event({SubDeviceId(1)})));

    device_->set_sub_device_stall_group({SubDeviceId(1)});
    const auto buffer = CreateBuffer(BufferConfig{device_.get(), 32, 32, BufferType::DRAM});
    EnqueueWriteBuffer(queue, buffer, std::vector<uint32_t>(8), true);
    Finish(queue);

    launch(CoreCoord(1, 0), 0, {0, 0}, 1, true);
    EXPECT_TRUE(EventQuery(queue.enqueue_record_event({SubDeviceId(0)})));
    std::vector<uint32_t> words;
    tt::tt_metal::detail::ReadFromDeviceL1(device_.get(), {0, 1}, semaphore_.address(), 4, words);
    EXPECT_THAT(words, ElementsAre(7));
}

TEST_F(SubDevices, AnEventThatAwaitsAStalledSubDeviceHoldsUpItsQueue) {
    device_->load_sub_device_manager(device_->create_sub_device_manager({column(0), column(1)}, 0));
    launch(CoreCoord(0, 0), 1, {0, 1}, 7, false);
    EXPECT_FALSE(EventQuery(device_->mesh_command_queue().enqueue_record_event()));
    EXPECT_THAT([&] { launch(CoreCoord(1, 0), 0, {0, 0}, 1, true); }, Refuses("deadlock"));
}

TEST_F(SubDevices, AProgramWaitsForTheOneBeforeItOnItsSubDeviceAndCannotSpanTwo) {
    device_->load_sub_device_manager(device_->create_sub_device_manager({column(0), column(1)}, 0));
    launch(CoreCoord(0, 0), 1, {0, 0}, 0, false);
    EXPECT_THAT([&] { launch(CoreCoord(0, 1), 0, {0, 0}, 1, true); }, Refuses("deadlock"));
    EXPECT_THAT([&] { launch(CoreRange({0, 0}, {1, 0}), 0, {0, 0}, 0, true); }, Refuses("single sub-device"));
    EXPECT_THAT([&] { Finish(device_->mesh_command_queue(), {SubDeviceId(2)}); }, Refuses("index 2 out of bounds"));
}

TEST_F(SubDevices, BadOnesAreRefused) {
    const auto creating = [&](const std::vector<SubDevice>& parts, uint64_t l1_bytes = 0) {
        return [=, this] { device_->create_sub_device_manager(parts, l1_bytes); };
    };
    EXPECT_THAT(creating({column(0), column(1), column(0)}), Refuses("0 and 2 intersect"));
    EXPECT_THAT(creating({column(8)}), Refuses("within device grid 8x8"));
    EXPECT_THAT(creating(std::vector(9, column(0))), Refuses("from 1 to 8 sub-devices, not 9"));
    EXPECT_THAT(creating({column(0)}, 2 << 20), Refuses("local_l1_size"));
    EXPECT_THAT([] { SubDevice({CoreRangeSet(), CoreRangeSet(CoreCoord(0, 0))}); }, Refuses("Ethernet"));
    EXPECT_THAT([&] { device_->set_sub_device_stall_group({}); }, Refuses("cannot be empty"));
    EXPECT_THAT([&] { device_->set_sub_device_stall_group({SubDeviceId(1)}); }, Refuses("index 1 out of bounds"));

    const auto large = CreateBuffer(BufferConfig{device_.get(), 1 << 20, 1 << 20, BufferType::L1});
    const auto manager = device_->create_sub_device_manager({column(0)}, 1 << 19);
    EXPECT_THAT([&] { device_->load_sub_device_manager(manager); }, Refuses("a buffer is allocated at"));
}

}  // namespace
}  // namespace tilework::test
