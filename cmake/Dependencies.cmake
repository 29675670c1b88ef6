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
tilework_require(CLI11 libcli11-dev)
