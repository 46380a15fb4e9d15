// Takes 3 GiB of GPU memory in 24 blocks, over about two seconds, and prints nothing.
// With an argument it frees each block before it takes the next.
#include <cuda_runtime.h>
#include <unistd.h>

int main(int count, char **) {
  for (int i = 0; i < 24; i++) {
    void *block;
    if (cudaMalloc(&block, 128 << 20) != cudaSuccess) return 1;
    usleep(80000);
    if (count > 1 && cudaFree(block) != cudaSuccess) return 1;
  }
  usleep(300000);
}
