#include <gmock/gmock.h>

#include <cstdlib>

int main(int argc, char** argv) {
    setenv("RC_PARAMS", "seed=1 max_success=100", 0);
    for (const char* name : {"TILEWORK_BOARD", "ARCH_NAME"}) {
        unsetenv(name);
    }
    testing::InitGoogleMock(&argc, argv);
    return RUN_ALL_TESTS();
}
