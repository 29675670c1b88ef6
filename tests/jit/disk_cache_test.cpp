#include "tilework/jit/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "support/support.hpp"

namespace tilework::test {
namespace {

namespace fs = std::filesystem;

class CacheFolder : public testing::Test {
protected:
    void SetUp() override {
        fs::create_directories(root_);
        std::ofstream(root_ / "input") << "first";
    }
    void TearDown() override { fs::remove_all(root_); }

    /// The "build" copies the input.
    std::string fetch(const std::string& key = "key", uint64_t capacity = 1 << 20, bool dies = false) {
        last_ = DiskCache(root_ / "cache", capacity).find_or_build(key, ".out", [&](const fs::path& product) {
            ++builds_;
            std::ofstream(product) << std::ifstream(root_ / "input").rdbuf() << ' ' << key;
            if (dies) {
                raise(SIGKILL);
            }
            return BuildInputs{{root_ / "input"}};
        });
        std::string word;
        std::ifstream(last_) >> word;
        return word;
    }

    fs::path root_ = fs::temp_directory_path() / ("tilework cache " + std::to_string(getpid()));
    fs::path last_;
    int builds_ = 0;
};

TEST_F(CacheFolder, BuildsAgainOnlyWhenContentsChangeOrTheProductIsDamaged) {
    EXPECT_EQ(fetch(), "first");
    std::ofstream(root_ / "input") << "first";
    EXPECT_EQ(fetch(), "first");
    EXPECT_EQ(builds_, 1);
    std::ofstream(root_ / "input") << "second";
    EXPECT_EQ(fetch(), "second");
    fs::resize_file(last_, 2);
    EXPECT_EQ(fetch(), "second");
    EXPECT_EQ(builds_, 3);
}

TEST_F(CacheFolder, SurvivesRacingAndKilledProcesses) {
    std::vector<pid_t> children;
    for (int i = 0; i < 8; ++i) {
        children.push_back(fork());
        if (children.back() == 0) {
            _exit(fetch(i % 2 == 0 ? "doomed" : "key", 1 << 20, i % 2 == 0) == "first" ? 0 : 1);
        }
    }
    for (size_t i = 0; i < children.size(); ++i) {
        int status = 0;
        waitpid(children[i], &status, 0);
        EXPECT_EQ(status, i % 2 == 0 ? SIGKILL : 0);
    }
    EXPECT_EQ(fetch("key") + fetch("doomed"), "firstfirst");
    EXPECT_EQ(builds_, 1);
}

TEST_F(CacheFolder, DropsWhatWasUsedLongestAgoWhenFull) {
    fetch("old");
    const fs::path old = last_;
    const std::array<timespec, 2> long_ago{{{1000, 0}, {1000, 0}}};
    utimensat(AT_FDCWD, old.c_str(), long_ago.data(), 0);
    fetch("new", 1);
    EXPECT_FALSE(fs::exists(old));
    EXPECT_TRUE(fs::exists(last_));
    EXPECT_EQ(fetch("old"), "first");
}

TEST_F(CacheFolder, SaysWhenItCannotBeMade) {
    EXPECT_THAT([&] { DiskCache(root_ / "input/below"); }, Refuses("input/below", "TILEWORK_CACHE"));
}

}  // namespace
}  // namespace tilework::test
