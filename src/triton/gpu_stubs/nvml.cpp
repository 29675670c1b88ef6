// libnvidia-ml.so.1 under `--gpu`. Libraries such as vLLM ask it, and not PyTorch, whether there is a GPU.

#include <cstdio>
#include <cstdlib>

#include "tilework/triton/gpus.hpp"

namespace {

using tilework::triton::Gpu;

enum Status : uint8_t { kSuccess = 0, kInvalidArgument = 2, kNotSupported = 3, kDriverNotLoaded = 9 };

const Gpu* chosen() {
    const char* name = std::getenv(tilework::triton::kGpuVariable);
    return name != nullptr ? tilework::triton::find_gpu(name) : nullptr;
}

int copy_text(std::string_view text, char* buffer, unsigned size) {
    std::snprintf(buffer, size, "%.*s", static_cast<int>(text.size()), text.data());
    return kSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return chosen() != nullptr ? kSuccess : kDriverNotLoaded; }
int nvmlInit() { return nvmlInit_v2(); }
int nvmlInitWithFlags(unsigned /*flags*/) { return nvmlInit_v2(); }
int nvmlShutdown() { return kSuccess; }
const char* nvmlErrorString(int /*status*/) { return "not available under Tilework's --gpu"; }

int nvmlDeviceGetCount_v2(unsigned* count) {
    *count = 1;
    return kSuccess;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, const Gpu** device) {
    *device = chosen();
    return index == 0 && *device != nullptr ? kSuccess : kInvalidArgument;
}

int nvmlDeviceGetIndex(const Gpu* /*device*/, unsigned* index) {
    *index = 0;
    return kSuccess;
}

int nvmlDeviceGetName(const Gpu* device, char* name, unsigned size) { return copy_text(device->name, name, size); }

int nvmlDeviceGetUUID(const Gpu* /*device*/, char* uuid, unsigned size) {
    return copy_text("GPU-00000000-0000-0000-0000-000000000000", uuid, size);
}

int nvmlDeviceGetCudaComputeCapability(const Gpu* device, unsigned* major, unsigned* minor) {
    *major = device->capability / 10;
    *minor = device->capability % 10;
    return kSuccess;
}

/// Its fields are the total, the free and the used.
int nvmlDeviceGetMemoryInfo(const Gpu* device, std::array<uint64_t, 3>* memory) {
    *memory = {device->memory_bytes, device->memory_bytes, 0};
    return kSuccess;
}

int nvmlDeviceGetNumaNodeId(const Gpu* /*device*/, unsigned* /*node*/) { return kNotSupported; }
}
// NOLINTEND(readability-identifier-naming)
