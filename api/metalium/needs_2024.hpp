#pragma once

#error \
    "This include path is from the 2024 API: build with `tilework c++ --api=2024`, or link the CMake target Tilework::Api2024"
