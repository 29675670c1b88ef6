#pragma once

namespace tilework::python {

/// Tells the library whether Ctrl-C would raise KeyboardInterrupt. Called with the GIL, before code that may run a
/// kernel, since nothing can be asked of Python when the signal comes.
void note_ctrl_c_handler();

}  // namespace tilework::python
