if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Errors name their source file by its path in the repository.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/= -fmacro-prefix-map=${PROJECT_BINARY_DIR}/include/=
                    -fmacro-prefix-map=../../=)

if(TILEWORK_SANITIZE)
    add_compile_options(-fsanitize=${TILEWORK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
    add_link_options(-fsanitize=${TILEWORK_SANITIZE})
endif()

add_library(tilework_warnings INTERFACE)
target_compile_options(tilework_warnings INTERFACE -Wall -Wextra)
if(TILEWORK_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # The instrumentation sets this warning off inside the standard library.
    target_compile_options(tilework_warnings INTERFACE -Wno-maybe-uninitialized)
endif()

# The build tree has the shape of an installation, so that the library finds its headers in both.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
