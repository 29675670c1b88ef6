#pragma once

#include "ttnn-nanobind/nanobind_fwd.hpp"

namespace ttnn::operations::data_movement {
void bind_clone(nb::module_& mod);
}
