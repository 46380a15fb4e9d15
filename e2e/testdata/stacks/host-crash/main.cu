#include <cuda_runtime.h>

int main(int argc, char **) {
  cudaFree(nullptr);
  volatile int *nowhere = argc > 5 ? &argc : nullptr;
  *nowhere = 1; // here
  return 0;
}
