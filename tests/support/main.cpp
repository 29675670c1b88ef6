#include <gmock/gmock.h>

#include <cstdlib>

#include "tilework/base/process.hpp"

int main(int argc, char** argv) {
    setenv("RC_PARAMS", "seed=1 max_success=100", 0);
    for (const char* name : {"TILEWORK_BOARD", "ARCH_NAME"}) {
        unsetenv(name);
    }
    setenv("TILEWORK_CACHE", (tilework::install_prefix() / "cache").c_str(), 0);
    testing::InitGoogleMock(&argc, argv);
    return RUN_ALL_TESTS();
}
