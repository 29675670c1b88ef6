# The installation is relocatable, and carries the libraries and headers that its users would otherwise have to install.

set(root ${TILEWORK_INSTALL_ROOT})
set(carried ${root}/lib/tilework)

set_target_properties(tilework PROPERTIES INSTALL_RPATH "$ORIGIN/tilework")
set_target_properties(tilework_cli PROPERTIES INSTALL_RPATH "$ORIGIN/../lib;$ORIGIN/../lib/tilework")
install(TARGETS tilework tilework_cli LIBRARY DESTINATION ${root}/lib RUNTIME DESTINATION ${root}/bin)
# Not in bin, so that it hides Triton's own only where it is asked to.
install(PROGRAMS src/cli/triton-opt DESTINATION ${root}/libexec)

foreach(layer IN LISTS TILEWORK_LAYERS)
    install(DIRECTORY src/${layer} DESTINATION ${root}/include/tilework
            FILES_MATCHING PATTERN "*.hpp" PATTERN "*.h" PATTERN "*-inl.hpp" EXCLUDE PATTERN pass EXCLUDE PATTERN report EXCLUDE)
endforeach()
file(GLOB generated ${TILEWORK_INCLUDE_DIR}/tilework/upstream*)
install(DIRECTORY api ${generated} DESTINATION ${root}/include/tilework PATTERN "forwarding.txt" EXCLUDE)

find_path(FMT_INCLUDE_DIR fmt/core.h HINTS ${fmt_DIR}/../../../include REQUIRED)
install(DIRECTORY ${FMT_INCLUDE_DIR}/fmt DESTINATION ${root}/include/tilework/carried)

# Only tt-train's headers use xtensor, and nothing here is compiled with it.
find_path(XTENSOR_INCLUDE_DIR xtensor/xarray.hpp)
find_path(XTL_INCLUDE_DIR xtl/xtl_config.hpp)
if(XTENSOR_INCLUDE_DIR AND XTL_INCLUDE_DIR)
    install(DIRECTORY ${XTENSOR_INCLUDE_DIR}/xtensor ${XTL_INCLUDE_DIR}/xtl DESTINATION ${root}/include/tilework/carried)
else()
    message(WARNING "xtensor was not found, so C++ programs that use tt-train must bring their own. "
                    "On Debian and Ubuntu: apt-get install libxtensor-dev")
endif()

find_path(YAML_INCLUDE_DIR yaml-cpp/yaml.h REQUIRED)
install(DIRECTORY ${YAML_INCLUDE_DIR}/yaml-cpp DESTINATION ${root}/include/tilework/carried)

foreach(library hwy::hwy fmt::fmt yaml-cpp::yaml-cpp)
    get_target_property(type ${library} TYPE)
    if(type STREQUAL "SHARED_LIBRARY")
        install(FILES $<TARGET_FILE:${library}> DESTINATION ${carried} RENAME $<TARGET_SONAME_FILE_NAME:${library}>)
    endif()
endforeach()

if(SQLite3_LIBRARIES MATCHES "\\.so$")
    file(REAL_PATH ${SQLite3_LIBRARIES} sqlite)
    install(FILES ${sqlite} DESTINATION ${carried} RENAME libsqlite3.so.0)
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(TileworkConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/TileworkConfig.cmake.in TileworkConfig.cmake.in @ONLY)
file(GENERATE OUTPUT TileworkConfig.cmake INPUT ${PROJECT_BINARY_DIR}/TileworkConfig.cmake.in)
install(FILES ${PROJECT_BINARY_DIR}/TileworkConfig.cmake ${PROJECT_BINARY_DIR}/TileworkConfigVersion.cmake
        DESTINATION ${root}/lib/cmake/Tilework)

# CMake looks for lower-case file names under any spelling of a package's name.
foreach(package tt-nn tt-metalium ttml)
    install(FILES cmake/UpstreamConfig.cmake DESTINATION ${root}/lib/cmake/${package} RENAME ${package}-config.cmake)
endforeach()
