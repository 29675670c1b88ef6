#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace tilework::triton {

/// Holds the architecture that a process stands in for.
inline constexpr const char* kGpuVariable = "TILEWORK_GPU";

/// The commonest card of an NVIDIA architecture.
struct Gpu {
    std::string_view architecture;
    std::string_view name;
    uint32_t capability;
    uint32_t shared_bytes;  // the most that one block may have
    uint32_t multiprocessors;
    uint32_t threads_per_multiprocessor;
    uint64_t l2_bytes;
    uint64_t memory_bytes;
};

inline constexpr auto kGpus = std::to_array<Gpu>({
    {"sm_75", "Tesla T4", 75, 64 << 10, 40, 1024, 4 << 20, uint64_t{16} << 30},
    {"sm_80", "NVIDIA A100-SXM4-80GB", 80, 163 << 10, 108, 2048, 40 << 20, uint64_t{80} << 30},
    {"sm_86", "NVIDIA GeForce RTX 3090", 86, 99 << 10, 82, 1536, 6 << 20, uint64_t{24} << 30},
    {"sm_89", "NVIDIA GeForce RTX 4090", 89, 99 << 10, 128, 1536, 72 << 20, uint64_t{24} << 30},
    {"sm_90", "NVIDIA H100 80GB HBM3", 90, 227 << 10, 132, 2048, 50 << 20, uint64_t{80} << 30},
    {"sm_100", "NVIDIA B200", 100, 227 << 10, 148, 2048, 126 << 20, uint64_t{180} << 30},
    {"sm_120", "NVIDIA GeForce RTX 5090", 120, 99 << 10, 170, 1536, 96 << 20, uint64_t{32} << 30},
});

/// Null if there is none.
constexpr const Gpu* find_gpu(std::string_view architecture) {
    const auto* found = std::ranges::find(kGpus, architecture, &Gpu::architecture);
    return found != kGpus.end() ? found : nullptr;
}

}  // namespace tilework::triton
