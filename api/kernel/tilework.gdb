# Commands for use while a kernel is stopped at a breakpoint: gdb -x tilework.gdb --args PROGRAM

# Kernels are loaded when they are first launched.
set breakpoint pending on
# With one worker, nothing else moves while these commands look.
set environment TILEWORK_THREADS 1
# `step` goes over the API, and into the user's own functions.
skip -gfi tilework/api/kernel/*.h
skip -gfi tilework/api/kernel/*/*.h
skip -gfi tilework/api/kernel/*/*/*.h

define tilework-fibers
    call (void) tw_debug_fibers()
end
document tilework-fibers
Lists the kernels that have started and not finished, with the line at which each stands and what it waits for.
end

define tilework-cb
    if $argc == 1
        call (void) tw_debug_cb($arg0, 0)
    else
        call (void) tw_debug_cb($arg0, $arg1)
    end
end
document tilework-cb
tilework-cb INDEX [PAGE]: shows a circular buffer of the current core, and the tile PAGE pages from its front.
end

define tilework-dst
    call (void) tw_debug_dst($arg0)
end
document tilework-dst
tilework-dst TILE: shows a tile of the current core's DST, as floats.
end

define tilework-l1
    x/8xw *(char**) (void*) tw_processor() + (unsigned long) ($arg0)
end
document tilework-l1
tilework-l1 ADDRESS: shows eight words of the current core's L1, even below vm.mmap_min_addr, where x cannot.
end
