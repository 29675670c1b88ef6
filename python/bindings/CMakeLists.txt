find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS ${sources})
tilework_compile_in_groups(_native)
target_link_libraries(_native PRIVATE tilework tilework_warnings)
set_target_properties(_native PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
    INSTALL_RPATH "$ORIGIN/../tilework/lib;$ORIGIN/../tilework/lib/tilework")

nanobind_add_stub(_native_stub MODULE _native INCLUDE_PRIVATE OUTPUT _native.pyi PYTHON_PATH $<TARGET_FILE_DIR:_native>
                  PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt DEPENDS _native)

install(TARGETS _native LIBRARY DESTINATION ttnn)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_native.pyi DESTINATION ttnn)

# `tracy` and `tt_lib` go on the path after site-packages, so another distribution's package of such a name is kept.
set(upstream ${PROJECT_SOURCE_DIR}/python/upstream)
install(DIRECTORY ${upstream}/tracy ${upstream}/tt_lib DESTINATION tilework_upstream PATTERN __pycache__ EXCLUDE)
install(FILES ${upstream}/tilework_upstream.pth ${PROJECT_SOURCE_DIR}/python/tilework_startup.pth DESTINATION .)
