#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <random>
#include <stdexcept>

#include "tilework/tile/target.hpp"

namespace tilework::test {

/// Matches a callable that throws a std::runtime_error with all these fragments in its message.
template <class... Fragments>
auto Refuses(const Fragments&... fragments) {
    return testing::ThrowsMessage<std::runtime_error>(testing::AllOf(testing::HasSubstr(fragments)...));
}

/// Runs a test once on each SIMD target that the machine has.
class OnEachTarget : public testing::TestWithParam<std::string> {
protected:
    void SetUp() override {
        use_simd_target(GetParam());
        ASSERT_EQ(simd_target(), GetParam());
    }
    void TearDown() override { use_simd_target(simd_targets().front()); }
};

#define TILEWORK_ON_EACH_TARGET(Suite)                                       \
    using Suite = OnEachTarget;                                              \
    INSTANTIATE_TEST_SUITE_P(Simd, Suite, testing::ValuesIn(simd_targets()), \
                             [](const auto& test) { return test.param; })

class ScopedVariable {
public:
    ScopedVariable(const char* name, const std::string& value) : name_(name) { setenv(name, value.c_str(), 1); }
    ~ScopedVariable() { unsetenv(name_); }
    ScopedVariable(const ScopedVariable&) = delete;
    ScopedVariable& operator=(const ScopedVariable&) = delete;

private:
    const char* name_;
};

inline std::vector<float> uniform_values(size_t count, float low, float high, uint32_t seed = 1) {
    std::mt19937 random(seed);
    std::vector<float> values(count);
    for (float& value : values) {
        value = std::uniform_real_distribution<float>(low, high)(random);
    }
    return values;
}

}  // namespace tilework::test
