cmake_minimum_required(VERSION 3.25)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(Tilework VERSION ${version} LANGUAGES CXX)

option(TILEWORK_PYTHON "Build the Python extension module" OFF)
option(TILEWORK_TESTS "Build the C++ tests" OFF)
option(TILEWORK_PIN_MPI "Load MPI from the folder that it was found in" ON)
set(TILEWORK_SANITIZE "" CACHE STRING "What to pass to -fsanitize=")

# In a wheel the installation lives inside the `tilework` package.
if(SKBUILD)
    set(TILEWORK_INSTALL_ROOT tilework)
else()
    set(TILEWORK_INSTALL_ROOT .)
endif()

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Headers.cmake)
include(cmake/Unity.cmake)

add_subdirectory(src)
if(TILEWORK_PYTHON)
    add_subdirectory(python/bindings)
    add_subdirectory(python/train_bindings)
endif()
if(TILEWORK_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

include(cmake/Install.cmake)
