#include <hip/hip_runtime.h>
#include <stdio.h>
#include <stdlib.h>

__global__ void count(int *total) { atomicAdd(total, 1); }

int main(int argc, char **argv) {
  int threads = atoi(argv[1]), total = 0, *on_gpu;
  if (hipMalloc(&on_gpu, sizeof total) != hipSuccess || hipMemset(on_gpu, 0, sizeof total) != hipSuccess)
    return 1;
  count<<<1, threads>>>(on_gpu); // Nothing asks whether the launch worked.
  if (hipMemcpy(&total, on_gpu, sizeof total, hipMemcpyDeviceToHost) != hipSuccess)
    return 1;
  printf("%s: %d of %d threads ran\n", total == threads ? "right" : "wrong result", total, threads);
}
