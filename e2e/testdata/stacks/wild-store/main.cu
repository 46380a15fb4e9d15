#include <cstdio>

__global__ void scribble(int *wild) {
  *wild = 1; // here
}

int main() {
  scribble<<<1, 1>>>(reinterpret_cast<int *>(0xdeadbeef0000));
  printf("%s\n", cudaGetErrorString(cudaDeviceSynchronize()));
  return 0;
}
