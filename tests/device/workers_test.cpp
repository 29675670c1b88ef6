#include "tilework/base/workers.hpp"

#include <atomic>
#include <thread>

#include "support/support.hpp"

namespace tilework::test {
namespace {

TEST(Workers, RunEveryItemOnceFromSeveralCallersAndNested) {
    std::vector<std::atomic<int>> runs(1000);
    const auto call_often = [&] {
        for (int round = 0; round < 50; ++round) {
            run_ranges(runs.size(), 1000,
                       [&](size_t begin, size_t end) { run_tasks(end - begin, [&](size_t i) { ++runs[begin + i]; }); });
        }
    };
    std::thread other(call_often);
    call_often();
    other.join();
    EXPECT_TRUE(std::ranges::all_of(runs, [](const auto& count) { return count == 100; }));
}

TEST(Workers, PassOnAnExceptionAndStayUsable) {
    const auto failing = [](size_t i) {
        if (i % 7 == 3) {
            throw std::runtime_error("a task failed");
        }
    };
    EXPECT_THAT([&] { run_tasks(64, failing); }, Refuses("a task failed"));
    std::atomic<size_t> total = 0;
    run_tasks(10, [&](size_t i) { total += i; });
    EXPECT_EQ(total, 45U);
}

}  // namespace
}  // namespace tilework::test
