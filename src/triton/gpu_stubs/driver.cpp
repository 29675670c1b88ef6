// libcuda.so.1 under `--gpu`. It lets an extension that is linked to the driver be imported, so that the Triton
// kernels beside it can run. Every call fails, as CUDA code cannot run here.

namespace {

constexpr int kNoDevice = 100;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
#define TILEWORK_FAILS(name) \
    int name() { return kNoDevice; }

extern "C" {

int cuGetErrorString(int /*status*/, const char** text) {
    *text = "only Triton kernels run under Tilework's --gpu";
    return 0;
}
int cuGetErrorName(int /*status*/, const char** text) {
    *text = "CUDA_ERROR_NO_DEVICE";
    return 0;
}
/// Zero is what CUDA's runtime takes for no driver.
int cuDriverGetVersion(int* version) {
    *version = 0;
    return 0;
}

// clang-format off
TILEWORK_FAILS(cuInit) TILEWORK_FAILS(cuGetProcAddress) TILEWORK_FAILS(cuGetProcAddress_v2)
TILEWORK_FAILS(cuDeviceGet) TILEWORK_FAILS(cuDeviceGetCount) TILEWORK_FAILS(cuDeviceGetAttribute)
TILEWORK_FAILS(cuCtxGetCurrent) TILEWORK_FAILS(cuCtxSetCurrent) TILEWORK_FAILS(cuCtxGetDevice)
TILEWORK_FAILS(cuDevicePrimaryCtxRetain) TILEWORK_FAILS(cuPointerGetAttribute) TILEWORK_FAILS(cuTensorMapEncodeTiled)
TILEWORK_FAILS(cuMemAddressReserve) TILEWORK_FAILS(cuMemAddressFree) TILEWORK_FAILS(cuMemCreate)
TILEWORK_FAILS(cuMemRelease) TILEWORK_FAILS(cuMemMap) TILEWORK_FAILS(cuMemUnmap) TILEWORK_FAILS(cuMemSetAccess)
TILEWORK_FAILS(cuMemGetAllocationGranularity) TILEWORK_FAILS(cuModuleLoadData) TILEWORK_FAILS(cuModuleUnload)
TILEWORK_FAILS(cuModuleGetFunction) TILEWORK_FAILS(cuFuncSetAttribute) TILEWORK_FAILS(cuFuncGetAttribute)
TILEWORK_FAILS(cuLaunchKernel) TILEWORK_FAILS(cuLaunchKernelEx)
// clang-format on
}
// NOLINTEND(readability-identifier-naming)
