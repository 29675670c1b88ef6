#pragma once

#include <stdexcept>
#include <utility>

#include "tilework/base/api.hpp"

#pragma GCC visibility push(default)

namespace ttml::core {

template <class Pointer>
class not_null {  // NOLINT(readability-identifier-naming): upstream's name
public:
    explicit not_null(Pointer pointer) : pointer_(std::move(pointer)) {
        if (pointer_ == nullptr) {
            throw std::invalid_argument("not_null: the pointer is null");
        }
    }
    not_null& operator=(Pointer pointer) {
        *this = not_null(std::move(pointer));
        return *this;
    }

    Pointer get() const { return pointer_; }
    operator Pointer() const { return pointer_; }
    Pointer operator->() const { return pointer_; }
    auto& operator*() const { return *pointer_; }

private:
    Pointer pointer_;
};

}  // namespace ttml::core

#pragma GCC visibility pop
