#include "tensix/harness.hpp"
#include "tilework/device/trace.hpp"

namespace tilework::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Queues : public WithProgram {
protected:
    tt::tt_metal::distributed::MeshCommandQueue& queue(uint8_t id) { return device_->mesh_command_queue(id); }
    void open_two_queues() {
        device_->close();
        device_ = MeshDevice::create_unit_mesh(0, 0, 0, 2);
    }
    std::shared_ptr<tt::tt_metal::distributed::MeshBuffer> page_of(uint32_t value) {
        auto buffer = tt::tt_metal::distributed::MeshBuffer::create(
            tt::tt_metal::distributed::ReplicatedBufferConfig{64}, {.page_size = 32}, device_.get());
        EnqueueWriteMeshBuffer(queue(0), buffer, std::vector<uint32_t>(16, value), true);
        return buffer;
    }
    /// Waits for the first word to be its argument, and then appends that as a digit to the second.
    void enqueue_waiter(uint32_t awaited) {
        program_ = {};
        add_kernel(ProcessorKind::DataMovement0, R"(void kernel_main() {
            auto* words = reinterpret_cast<volatile uint32_t*>(SCRATCH);
            noc_semaphore_wait_min(words, get_arg_val<uint32_t>(0));
            words[1] = words[1] * 10 + get_arg_val<uint32_t>(0);
        })")
            .runtime_args[{0, 0}] = {awaited};
        run_program(program_, *device_, {}, HostWaits::No);
    }
    void signal(uint32_t value) { detail::WriteToDeviceL1(device_.get(), {0, 0}, kScratch, {value}); }
};

TEST_F(Queues, AStalledLaunchAndThoseBehindItGoOnWhenTheHostSignals) {
    enqueue_waiter(2);
    enqueue_waiter(1);
    signal(1);
    EXPECT_EQ(words(2)[1], 0);
    EXPECT_FALSE(EventQuery(device_->mesh_command_queue().enqueue_record_event()));
    signal(2);
    EXPECT_EQ(words(2)[1], 21);
    device_->command_queue().finish();
}

TEST_F(Queues, AStallIsADeadlockOnceTheHostWaitsAndLeavesTheDeviceUsable) {
    enqueue_waiter(1);
    EXPECT_THAT([&] { device_->command_queue().finish(); }, ThrowsMessage<std::runtime_error>(HasSubstr("deadlock")));
    signal(3);
    enqueue_waiter(3);
    EXPECT_EQ(words(2)[1], 3);
}

TEST_F(Queues, ClosingReportsAStallThatNobodyWaitedFor) {
    enqueue_waiter(1);
    EXPECT_THAT([&] { device_->close(); }, ThrowsMessage<std::runtime_error>(HasSubstr("deadlock")));
    EXPECT_FALSE(device_->is_initialized());
}

TEST_F(Queues, AnEventIsAPositionInItsQueue) {
    const auto before = queue(0).enqueue_record_event();
    enqueue_waiter(1);
    const auto between = queue(0).enqueue_record_event();
    enqueue_waiter(2);
    EventSynchronize(before);
    EXPECT_FALSE(EventQuery(between));
    signal(1);
    EventSynchronize(between);
    EXPECT_EQ(words(2)[1], 1);
    signal(2);
}

TEST_F(Queues, TransfersBehindAStallOwnTheirDataAndKeepTheirOrder) {
    open_two_queues();
    const auto buffer = page_of(1);
    enqueue_waiter(1);
    EnqueueWriteMeshBuffer(queue(0), buffer, std::vector<uint32_t>(10, 2), false);
    queue(1).enqueue_wait_for_event(queue(0).enqueue_record_event());
    std::vector<uint32_t> seen;
    ReadShard(queue(1), seen, buffer, {0, 0}, false);
    EXPECT_THAT(seen, testing::Each(0));
    signal(1);
    Finish(queue(1));
    std::vector<uint32_t> expected(16, 1);
    std::fill_n(expected.begin(), 10, 2);  // a short vector leaves the rest
    EXPECT_EQ(seen, expected);
}

TEST_F(Queues, ADeadlockFollowsAWaitForAnEventToTheOtherQueuesKernel) {
    open_two_queues();
    const auto buffer = page_of(1);
    enqueue_waiter(1);
    queue(1).enqueue_wait_for_event(queue(0).enqueue_record_event());
    std::vector<uint32_t> seen;
    EXPECT_THAT([&] { EnqueueReadMeshBuffer(queue(1), seen, buffer); },
                ThrowsMessage<std::runtime_error>(testing::ContainsRegex(
                    "Queue 1 waits at .* for an event of queue 0.*Queue 0 is running.*at least 1, but it is 0")));
    EnqueueReadMeshBuffer(queue(1), seen, buffer);
    EXPECT_THAT(seen, testing::Each(1));
}

TEST_F(Queues, ATraceKeepsTheArgumentsThatItsProgramHad) {
    signal(9);
    const uint32_t trace = BeginTraceCapture(device_.get(), 0);
    enqueue_waiter(4);
    enqueue_waiter(5);
    EndTraceCapture(device_.get(), 0, trace);
    EXPECT_EQ(words(2)[1], 0);
    ReplayTrace(device_.get(), 0, trace, true);
    ReplayTrace(device_.get(), 0, trace, true);
    EXPECT_EQ(words(2)[1], 4545);
}

}  // namespace
}  // namespace tilework::test
