# Only the command writes reports, so programs never load SQLite.

foreach(part style.css common.js ops.js timeline.js card.js cores.js memory.js main.js)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${part})
    file(READ page/${part} text)
    if(part MATCHES "css$")
        string(APPEND STYLE "${text}")
    else()
        string(APPEND SCRIPT "${text}")
    endif()
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/index.html)
file(READ page/index.html page)
string(CONFIGURE "${page}" page @ONLY)
file(CONFIGURE OUTPUT page_template.hpp @ONLY
     CONTENT "#pragma once\ninline constexpr const char* kPageTemplate = R\"page(@page@)page\";\n")

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tilework_report OBJECT ${sources})
target_include_directories(tilework_report SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tilework_report PRIVATE tilework nlohmann_json::nlohmann_json SQLite::SQLite3 tilework_warnings)
