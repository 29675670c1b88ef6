# Lays out build/include: our own folders under tilework/, and upstream's paths under upstream/.

set(TILEWORK_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
set(TILEWORK_LAYERS base format tile jit card memory queue device tensix tensor op observe runtime ops triton train)

file(MAKE_DIRECTORY ${TILEWORK_INCLUDE_DIR}/tilework)
foreach(layer IN LISTS TILEWORK_LAYERS)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${layer} ${TILEWORK_INCLUDE_DIR}/tilework/${layer} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/api ${TILEWORK_INCLUDE_DIR}/tilework/api SYMBOLIC)

configure_file(cmake/version.h.in ${TILEWORK_INCLUDE_DIR}/tilework/version.h)

# Expands the first {a,b} in `pattern`, and so on until none is left.
function(tilework_expand_braces pattern result)
    if(NOT pattern MATCHES "^([^{]*){([^}]*)}(.*)$")
        set(${result} ${pattern} PARENT_SCOPE)
        return()
    endif()
    set(before "${CMAKE_MATCH_1}")
    set(after "${CMAKE_MATCH_3}")
    string(REPLACE "," ";" choices "${CMAKE_MATCH_2}")
    set(paths)
    foreach(choice IN LISTS choices)
        tilework_expand_braces("${before}${choice}${after}" expanded)
        list(APPEND paths ${expanded})
    endforeach()
    set(${result} ${paths} PARENT_SCOPE)
endfunction()

# Programs written for fmt 11 include this, and older versions lack it.
if(fmt_VERSION VERSION_LESS 11)
    file(CONFIGURE OUTPUT ${TILEWORK_INCLUDE_DIR}/tilework/upstream/fmt/base.h
         CONTENT "#pragma once\n#include <tilework/api/metalium/println.hpp>\n")
endif()

# Kernels and host programs give some of the same paths different meanings, so each has a folder of its own.
file(GLOB_RECURSE tables RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS api/*/forwarding.txt)
foreach(table IN LISTS tables)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
    set(folder upstream)
    if(table MATCHES "^api/kernel/")
        set(folder upstream_kernel)
    elseif(table MATCHES "^api/2024/")
        set(folder upstream_2024)
    endif()
    file(STRINGS ${table} rows REGEX "^[^#]")
    foreach(row IN LISTS rows)
        if(row MATCHES "^\\[(.+)\\]$")
            set(target ${CMAKE_MATCH_1})
        else()
            tilework_expand_braces("${row}" paths)
            foreach(path IN LISTS paths)
                file(CONFIGURE OUTPUT ${TILEWORK_INCLUDE_DIR}/tilework/${folder}/${path}
                     CONTENT "#pragma once\n#include <tilework/api/${target}>\n")
                if(target MATCHES "^(ttnn/(ttnn|core)|ttml/ttml).hpp$")
                    cmake_path(GET target PARENT_PATH adapter)
                    file(CONFIGURE OUTPUT ${TILEWORK_INCLUDE_DIR}/tilework/upstream_2024/${path}
                         CONTENT "#pragma once\n#include <tilework/api/2024/${adapter}.hpp>\n")
                endif()
            endforeach()
        endif()
    endforeach()
endforeach()
