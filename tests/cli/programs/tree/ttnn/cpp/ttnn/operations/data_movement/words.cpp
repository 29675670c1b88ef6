#include "words.hpp"

uint32_t ttnn::words_in(const Tensor& tensor) { return tensor.buffer()->size() / sizeof(uint32_t); }
