// Runs a kernel with the driver alone. It needs no toolkit, and calls only what every driver has.
#include "selftest.h"
#include <dlfcn.h>
#include <stdint.h>

static void *driver;

#define CALL(name, parameters, ...) check(((int(*) parameters)dlsym(driver, #name))(__VA_ARGS__), #name)

static void check(int status, const char *function) {
  if (status == 0)
    return;
  const char *name = NULL;
  ((int (*)(int, const char **))dlsym(driver, "cuGetErrorName"))(status, &name);
  FAIL("%s gave %s (%d)", function, name ? name : "an error", status);
}

int main(void) {
  driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!driver)
    FAIL("%s", dlerror());
  int device;
  char name[256] = "";
  void *context, *module, *kernel;
  uint64_t memory;
  void *arguments[] = {&memory};
  unsigned results[THREADS] = {0};
  CALL(cuInit, (unsigned), 0);
  CALL(cuDeviceGet, (int *, int), &device, 0);
  CALL(cuDeviceGetName, (char *, int, int), name, sizeof name, device);
  CALL(cuCtxCreate_v2, (void **, unsigned, int), &context, 0, device);
  CALL(cuMemAlloc_v2, (uint64_t *, size_t), &memory, sizeof results);
  CALL(cuModuleLoad, (void **, const char *), &module, "squares.ptx");
  CALL(cuModuleGetFunction, (void **, void *, const char *), &kernel, module, "squares");
  CALL(cuLaunchKernel, (void *, int, int, int, int, int, int, int, void *, void **, void **),
       kernel, 1, 1, 1, THREADS, 1, 1, 0, NULL, arguments, NULL);
  CALL(cuMemcpyDtoH_v2, (void *, uint64_t, size_t), results, memory, sizeof results);
  conclude(results, 1, "NVIDIA", name, "", "");
}
