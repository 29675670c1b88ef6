list(TRANSFORM TILEWORK_LAYERS APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})

list(FILTER sources EXCLUDE REGEX "/jit/pass/|/gpu_stubs/|/hosts/mpi/|/src/observe/profile/report/")

add_library(tilework SHARED ${sources})
tilework_compile_in_groups(tilework)
target_include_directories(tilework PUBLIC ${TILEWORK_INCLUDE_DIR} ${TILEWORK_INCLUDE_DIR}/tilework/upstream)
target_link_libraries(tilework PUBLIC fmt::fmt PRIVATE hwy::hwy Boost::context nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS} tilework_warnings)
target_compile_options(tilework PRIVATE -fno-semantic-interposition -fvisibility-inlines-hidden)
# At -O2, GCC vectorises only loops of known length.
target_compile_options(tilework PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fvect-cost-model=cheap>)
# The workers outlive any dlclose.
target_link_options(tilework PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
# A header that is used outside the library says so with a visibility pragma. Any release may change the ABI, but for a
# patch.
set_target_properties(tilework PROPERTIES CXX_VISIBILITY_PRESET hidden
                                          SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
function(tilework_read_with_schema source schema)
    cmake_path(GET schema STEM name)
    set(schema ${CMAKE_CURRENT_SOURCE_DIR}/${schema})
    add_custom_command(OUTPUT ${generated}/${name}_generated.h COMMAND ${FLATC} --cpp -o ${generated} ${schema} DEPENDS ${schema})
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${generated}/${name}_generated.h
                                COMPILE_OPTIONS "-isystem;${generated};-idirafter;${FLATBUFFERS_INCLUDE_DIR}")
endfunction()
tilework_read_with_schema(tensor/serialization.cpp tensor/tensorbin.fbs)
tilework_read_with_schema(train/serialization/flatbuffer_file.cpp train/serialization/metadata.fbs)

# On x86: a baseline, AVX2 and AVX-512.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(targets "HWY_AVX3|HWY_AVX2|HWY_EMU128|HWY_SCALAR")
    if(hwy_VERSION VERSION_GREATER_EQUAL 1.0.4)
        string(APPEND targets "|HWY_SSE2")
    endif()
else()
    # Not SVE: the routines need vectors whose size is known when they are compiled.
    set(targets "HWY_NEON|HWY_EMU128|HWY_SCALAR")
endif()
target_compile_definitions(tilework PRIVATE "HWY_DISABLED_TARGETS=(~(${targets}))")

# Contraction would make a result depend on how a loop was unrolled.
file(GLOB tile_sources CONFIGURE_DEPENDS tile/*.cpp)
set_property(SOURCE ${tile_sources} PROPERTY COMPILE_OPTIONS -ffp-contract=off -fno-math-errno -fno-trapping-math
                                                             -fopenmp-simd)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    # `omp simd` is only a hint: some integer formulas, such as gcd, have no vector form.
    set_property(SOURCE ${tile_sources} APPEND PROPERTY COMPILE_OPTIONS -Wno-pass-failed)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    # Highway marks its NEON code for this extension, and GCC inlines it only into code that is marked alike.
    set_property(SOURCE ${tile_sources} APPEND PROPERTY COMPILE_OPTIONS -march=armv8-a+crypto)
endif()

if(TILEWORK_SANITIZE)
    # Instrumenting its unrolled loops takes GCC many minutes.
    set_property(SOURCE tile/product.cpp tile/card_product.cpp APPEND PROPERTY COMPILE_OPTIONS -O0)
endif()

if(LLVM_INCLUDE_DIR)
    # clang has LLVM loaded already, so nothing is linked.
    add_library(tilework_pass MODULE jit/pass/plugin.cpp)
    set_target_properties(tilework_pass PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden COMPILE_OPTIONS "-O1;-DNDEBUG"
                                                   LINK_OPTIONS "LINKER:-Bsymbolic")
    target_include_directories(tilework_pass SYSTEM PRIVATE ${LLVM_INCLUDE_DIR})
    target_include_directories(tilework_pass PRIVATE ${TILEWORK_INCLUDE_DIR})
    add_dependencies(tilework tilework_pass)
    install(TARGETS tilework_pass LIBRARY DESTINATION ${TILEWORK_INSTALL_ROOT}/lib)
endif()

if(MPI_CXX_FOUND)
    # Loaded only under mpirun, so that nothing else needs MPI.
    add_library(tilework_mpi MODULE runtime/hosts/mpi/plugin.cpp)
    set_target_properties(tilework_mpi PROPERTIES PREFIX "" INSTALL_RPATH_USE_LINK_PATH ${TILEWORK_PIN_MPI})
    set_property(TARGET MPI::MPI_CXX PROPERTY INTERFACE_LINK_OPTIONS)  # they may hold a run path
    target_include_directories(tilework_mpi PRIVATE ${TILEWORK_INCLUDE_DIR})
    target_link_libraries(tilework_mpi PRIVATE MPI::MPI_CXX tilework_warnings)
    add_dependencies(tilework tilework_mpi)
    install(TARGETS tilework_mpi LIBRARY DESTINATION ${TILEWORK_INSTALL_ROOT}/lib)
endif()

if(TILEWORK_PYTHON)
    # Under --gpu, Python loads these in place of NVIDIA's.
    function(tilework_add_gpu_stub source name)
        add_library(tilework_${source}_stub SHARED triton/gpu_stubs/${source}.cpp)
        set_target_properties(tilework_${source}_stub PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.1
                              LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/gpu)
        target_include_directories(tilework_${source}_stub PRIVATE ${TILEWORK_INCLUDE_DIR})
        target_link_libraries(tilework_${source}_stub PRIVATE tilework_warnings)
        install(TARGETS tilework_${source}_stub LIBRARY DESTINATION ${TILEWORK_INSTALL_ROOT}/lib/gpu)
    endfunction()
    tilework_add_gpu_stub(driver cuda)
    tilework_add_gpu_stub(nvml nvidia-ml)
endif()

add_subdirectory(observe/profile/report)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(tilework_cli ${cli_sources})
set_target_properties(tilework_cli PROPERTIES OUTPUT_NAME tilework)
target_link_libraries(tilework_cli PRIVATE Threads::Threads tilework tilework_report CLI11::CLI11 tilework_warnings)
target_compile_definitions(tilework_cli PRIVATE TILEWORK_FMT_LIBRARY="$<TARGET_SONAME_FILE_NAME:fmt::fmt>"
                           TILEWORK_YAML_LIBRARY="$<TARGET_SONAME_FILE_NAME:yaml-cpp::yaml-cpp>")
