// Runs a kernel that this toolkit built as most repros ask it to.
#include "selftest.h"

__global__ void squares(unsigned *results) { results[threadIdx.x] = threadIdx.x * threadIdx.x; }

static void check(cudaError_t status, const char *doing) {
  if (status != cudaSuccess)
    FAIL("%s gave %s (%s)", doing, cudaGetErrorName(status), cudaGetErrorString(status));
}

int main() {
  unsigned results[THREADS] = {0}, *memory;
  check(cudaMalloc(&memory, sizeof results), "allocating memory");
  squares<<<1, THREADS>>>(memory);
  check(cudaGetLastError(), "launching a kernel");
  check(cudaMemcpy(results, memory, sizeof results, cudaMemcpyDeviceToHost), "reading a kernel's result");
  cudaDeviceProp properties;
  check(cudaGetDeviceProperties(&properties, 0), "asking for the GPU's name");
  conclude(results, 1, "NVIDIA", properties.name, "", "");
}
