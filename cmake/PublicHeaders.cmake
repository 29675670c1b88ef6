# Run at installation, with SOURCE_DIR, STAGE_DIR, LAYERS and DESTINATION set.
#
# Only api/ is installed. The headers of src/ that it reaches go with it as api/detail/, and no others do.

cmake_policy(VERSION 3.25)

# The manual shows these two paths, so they lead there.
set(documented triton/run/kernel.hpp triton/run/tensors.hpp)

set(internal_include "#include [\"<]tilework/([a-z]+)/")
file(GLOB_RECURSE waiting RELATIVE ${SOURCE_DIR} ${SOURCE_DIR}/api/*)
list(FILTER waiting EXCLUDE REGEX "forwarding.txt$")
foreach(header IN LISTS documented)
    list(APPEND waiting src/${header})
    file(CONFIGURE OUTPUT ${STAGE_DIR}/${header} CONTENT "#pragma once\n#include <tilework/api/detail/${header}>\n")
    list(APPEND staged ${STAGE_DIR}/${header})
endforeach()

while(waiting)
    list(POP_FRONT waiting source)
    string(REGEX REPLACE "^src/" "api/detail/" place ${source})
    if(${STAGE_DIR}/${place} IN_LIST staged)
        continue()
    endif()
    list(APPEND staged ${STAGE_DIR}/${place})

    file(READ ${SOURCE_DIR}/${source} text)
    string(REGEX MATCHALL "${internal_include}[^\">]+" included "${text}")
    list(FILTER included EXCLUDE REGEX "tilework/(api|upstream)")
    list(TRANSFORM included REPLACE "^.*[\"<]tilework/" "src/")
    list(APPEND waiting ${included})

    string(REGEX REPLACE "(#include [\"<]tilework)/(${LAYERS})/" "\\1/api/detail/\\2/" text "${text}")
    # Kernels are cached by their headers' times, so an unchanged one keeps its own.
    file(WRITE ${STAGE_DIR}.new "${text}")
    configure_file(${STAGE_DIR}.new ${STAGE_DIR}/${place} COPYONLY)
endwhile()

file(GLOB_RECURSE stale ${STAGE_DIR}/*)
list(REMOVE_ITEM stale ${staged})
if(stale)
    file(REMOVE ${stale})
endif()
file(INSTALL ${STAGE_DIR}/ DESTINATION ${DESTINATION} MESSAGE_NEVER)
