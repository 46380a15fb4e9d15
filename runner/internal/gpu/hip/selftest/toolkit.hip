// Runs a kernel that this toolkit built as most repros ask it to.
#include <hip/hip_runtime.h>

#include "selftest.h"

__global__ void squares(unsigned *results) { results[threadIdx.x] = threadIdx.x * threadIdx.x; }

static void check(hipError_t status, const char *doing) {
  if (status != hipSuccess)
    FAIL("%s gave %s", doing, hipGetErrorName(status));
}

int main() {
  hipDeviceProp_t properties;
  check(hipGetDeviceProperties(&properties, 0), "asking for the GPU");
  unsigned results[THREADS] = {0}, *memory;
  check(hipMalloc(&memory, sizeof results), "allocating memory");
  squares<<<1, THREADS>>>(memory);
  check(hipGetLastError(), "launching a kernel");
  check(hipMemcpy(results, memory, sizeof results, hipMemcpyDeviceToHost), "reading a kernel's result");
  // Some releases know a card only by its architecture.
  conclude(results, 1, "AMD", properties.name[0] ? properties.name : properties.gcnArchName, "", "");
}
