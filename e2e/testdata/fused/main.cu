// The GPU and the CPU disagree about a * a - b, where b is a * a rounded to a float.
#include <cstdio>

__global__ void residual(float *out, float a, float b) {
  float square = a * a;
  *out = square - b;  // here
}

int main() {
  volatile float a = 1.0f + 1.0f / 8192;
  volatile float square = a * a;
  float *out, on_gpu = -1;
  cudaMalloc(&out, sizeof(float));
  residual<<<1, 1>>>(out, a, square);
  cudaError_t status = cudaMemcpy(&on_gpu, out, sizeof(float), cudaMemcpyDeviceToHost);
  if (status != cudaSuccess) {
    std::printf("%s\n", cudaGetErrorString(status));
    return 2;
  }
  std::printf("%s: the GPU has %g, and the CPU 0\n", on_gpu == 0 ? "equal" : "MISMATCH", on_gpu);
}
