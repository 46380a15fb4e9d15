__device__ __forceinline__ unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); // here
  return now;
}

// It gives up after 40 s, so that it cannot hold a GPU for long.
__global__ void spin() {
  for (auto began = nanoseconds(); nanoseconds() - began < 40000000000ULL;) {} // here
}

int main() {
  spin<<<1, 32>>>();
  cudaDeviceSynchronize(); // here
  return 0;
}
