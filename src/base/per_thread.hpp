#pragma once

#include <pthread.h>

namespace tilework {

/// The thread's one `T`; `Use` tells apart those of one type. Unlike a `thread_local`, it is never used after its end:
/// the main thread's lasts through the static destructors, and one that is wanted again as a thread ends is made again.
template <class T, class Use = T>
T& per_thread() {
    static constinit thread_local T* value = nullptr;
    if (value == nullptr) [[unlikely]] {
        static const pthread_key_t key = [] {
            pthread_key_t made{};
            pthread_key_create(&made, [](void* ended) {
                value = nullptr;
                delete static_cast<T*>(ended);
            });
            return made;
        }();
        value = new T();
        pthread_setspecific(key, value);
    }
    return *value;
}

}  // namespace tilework
