#include <cstdio>

__device__ __noinline__ void store(int *values, long index) {
  values[index] = 1; // here
}

__global__ void fill(int *values, long far) {
  store(values, blockIdx.x == 2 && threadIdx.x == 5 ? far : 0);
  // A core dump needs the warp to be alive when its fault arrives.
  for (auto began = clock64(); clock64() - began < 10000000;) {}
}

int main() {
  int *values;
  cudaMalloc(&values, 1024);
  fill<<<4, 32>>>(values, 1L << 32);
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
  return 0;
}
