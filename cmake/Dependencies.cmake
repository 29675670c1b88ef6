macro(tilework_require package debian_package)
    find_package(${package} CONFIG QUIET)
    if(NOT ${package}_FOUND)
        message(FATAL_ERROR "${package} was not found. On Debian and Ubuntu: apt-get install ${debian_package} "
                            "(./dev setup installs everything)")
    endif()
endmacro()

find_package(Threads REQUIRED)
tilework_require(hwy libhwy-dev)
tilework_require(fmt libfmt-dev)
tilework_require(yaml-cpp libyaml-cpp-dev)
if(NOT TARGET yaml-cpp::yaml-cpp)
    add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()
tilework_require(CLI11 libcli11-dev)
tilework_require(nlohmann_json nlohmann-json3-dev)

option(Boost_USE_STATIC_LIBS "Link Boost.Context into the library" ON)
find_package(Boost CONFIG QUIET COMPONENTS context)
find_path(XXHASH_INCLUDE_DIR xxhash.h)
if(NOT TARGET Boost::context OR NOT XXHASH_INCLUDE_DIR)
    message(FATAL_ERROR "Boost.Context or xxHash was not found. On Debian and Ubuntu: "
                        "apt-get install libboost-context-dev libxxhash-dev (./dev setup installs everything)")
endif()

find_package(SQLite3 QUIET)
if(NOT SQLite3_FOUND)
    message(FATAL_ERROR "SQLite was not found. On Debian and Ubuntu: "
                        "apt-get install libsqlite3-dev (./dev setup installs everything)")
endif()

find_program(FLATC flatc)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h)
if(NOT FLATC OR NOT FLATBUFFERS_INCLUDE_DIR)
    message(FATAL_ERROR "FlatBuffers was not found. On Debian and Ubuntu: "
                        "apt-get install libflatbuffers-dev flatbuffers-compiler (./dev setup installs everything)")
endif()

find_path(LLVM_INCLUDE_DIR llvm/Passes/PassPlugin.h PATHS /usr/lib/llvm-19/include NO_DEFAULT_PATH)
if(NOT LLVM_INCLUDE_DIR)
    message(WARNING "LLVM 19's headers were not found, so this build runs TT-NN but not users' kernels. "
                    "On Debian and Ubuntu: apt-get install clang-19 lld-19 llvm-19-dev")
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(NOT MPI_CXX_FOUND)
    message(STATUS "Open MPI was not found, so this build does not run under mpirun. "
                   "On Debian and Ubuntu: apt-get install libopenmpi-dev openmpi-bin")
endif()
