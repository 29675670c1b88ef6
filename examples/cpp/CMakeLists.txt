cmake_minimum_required(VERSION 3.22)
project(softmax_example CXX)

find_package(TT-NN REQUIRED)

add_executable(softmax softmax.cpp)
target_link_libraries(softmax PRIVATE TTNN::TTNN)
