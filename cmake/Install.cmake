# The installation is relocatable, and carries the libraries and headers that its users would otherwise have to install.

set(root ${TILEWORK_INSTALL_ROOT})
set(carried ${root}/lib/tilework)

set_target_properties(tilework PROPERTIES INSTALL_RPATH "$ORIGIN/tilework")
set_target_properties(tilework_cli PROPERTIES INSTALL_RPATH "$ORIGIN/../lib;$ORIGIN/../lib/tilework")
install(TARGETS tilework tilework_cli LIBRARY DESTINATION ${root}/lib NAMELINK_SKIP RUNTIME DESTINATION ${root}/bin)
# A wheel holds no symbolic links, so the name for linking is a linker script.
file(GENERATE OUTPUT for_linking/libtilework.so CONTENT "INPUT($<TARGET_SONAME_FILE_NAME:tilework>)\n")
install(FILES ${PROJECT_BINARY_DIR}/for_linking/libtilework.so DESTINATION ${root}/lib)
# Not in bin, so that it hides Triton's own only where it is asked to.
install(PROGRAMS src/cli/triton-opt DESTINATION ${root}/libexec)

list(JOIN TILEWORK_LAYERS "|" layers)
install(CODE "set(SOURCE_DIR [==[${PROJECT_SOURCE_DIR}]==])
              set(STAGE_DIR [==[${PROJECT_BINARY_DIR}/public_headers]==])
              set(LAYERS ${layers})
              set(DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${root}/include/tilework\")")
install(SCRIPT cmake/PublicHeaders.cmake)
file(GLOB generated ${TILEWORK_INCLUDE_DIR}/tilework/upstream*)
install(DIRECTORY ${generated} DESTINATION ${root}/include/tilework)
install(FILES ${TILEWORK_INCLUDE_DIR}/tilework/version.h DESTINATION ${root}/include/tilework)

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

foreach(library hwy::hwy fmt::fmt yaml-cpp::yaml-cpp Boost::context)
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
