#pragma once

#include "tilework/base/error.hpp"

namespace tilework::python {

/// For one of upstream's arguments that would change the result.
inline void refuse_if_given(std::string_view op, std::string_view argument, bool is_given) {
    TILEWORK_REQUIRES(!is_given, "{}: {} is not implemented in Tilework", op, argument);
}

}  // namespace tilework::python
