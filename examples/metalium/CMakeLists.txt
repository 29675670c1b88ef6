cmake_minimum_required(VERSION 3.22)
project(metalium_examples CXX)

find_package(TT-Metalium REQUIRED)

add_library(common OBJECT common.cpp)
target_link_libraries(common PUBLIC TT::Metalium)
target_precompile_headers(common PRIVATE common.hpp)

foreach(name loopback eltwise_add named_add custom_sfpi untilize matmul_single_core matmul_multi_core matmul_multicast sharded_add
        mixed_formats relay two_queues ring_all_gather)
    add_executable(${name} ${name}.cpp)
    target_link_libraries(${name} PRIVATE common)
    target_precompile_headers(${name} REUSE_FROM common)
endforeach()
