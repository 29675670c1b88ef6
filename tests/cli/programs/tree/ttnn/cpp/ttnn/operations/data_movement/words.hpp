#pragma once

// A helper outside the op's folder, which `tilework op` must find.

#include "ttnn/tensor/tensor.hpp"

namespace ttnn {

uint32_t words_in(const Tensor& tensor);
void declared_and_never_defined();

}  // namespace ttnn
