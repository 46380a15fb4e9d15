// Stands in for libcuda.so.1, with the functions that the self-test calls. Its kernel adds ERROR to each result.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int cuInit(unsigned flags) { return flags; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal; }
int cuDeviceGetName(char *name, int size, int device) { return !strncpy(name, "Test Card", size); }
int cuCtxCreate_v2(void **context, unsigned flags, int device) { return 0; }
int cuMemAlloc_v2(void **memory, size_t size) { return !(*memory = malloc(size)); }
int cuModuleLoad(void **module, const char *file) { return access(file, R_OK); }
int cuModuleGetFunction(void **kernel, void *module, const char *name) { return strcmp(name, "squares"); }
int cuMemcpyDtoH_v2(void *to, void *from, size_t size) { return !memcpy(to, from, size); }

int cuLaunchKernel(void *kernel, int grid_x, int grid_y, int grid_z, int x, int y, int z, int shared, void *stream,
                   void **arguments, void **extra) {
  for (int i = 0; i < grid_x * grid_y * grid_z * x * y * z; i++)
    (*(unsigned **)arguments[0])[i] = i * i + ERROR;
  return 0;
}
