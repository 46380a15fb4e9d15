// Runs a kernel on the first device of the first OpenCL platform. With an argument, it only prints a line for each
// platform, with its version and its first device. It needs no headers, since a machine may have only the driver.
#include "selftest.h"
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

enum { PLATFORM_VERSION = 0x901, PLATFORM_NAME = 0x902, MAX_PLATFORMS = 8, VERSION_WORDS = 4 };
enum { DEVICE_TYPE = 0x1000, DEVICE_NAME = 0x102b, DEVICE_VENDOR = 0x102c, DRIVER_VERSION = 0x102d };
enum { PCI_BUS_INFO = 0x410f, BUILD_LOG = 0x1183 };
static const uint64_t CPU_DEVICE = 2, ANY_DEVICE = 0xffffffff, READ_WRITE = 1;

static void *loader;
static char device_name[256];
static int status;

#define FUNCTION(result, name, ...) ((result(*)(__VA_ARGS__))dlsym(loader, #name))
#define GET_INFO(name, object, what, into) \
  FUNCTION(int, name, void *, unsigned, size_t, void *, size_t *)(object, what, sizeof into, &into, NULL)

static void check(const char *doing) {
  if (status)
    FAIL("%s gave error %d on %s", doing, status, device_name);
}

// The status says only that a build failed. The log says why, such as a CPU that is newer than the driver's compiler.
static void check_build(void *program, void *device) {
  if (!status)
    return;
  static char log[1 << 16];
  FUNCTION(int, clGetProgramBuildInfo, void *, void *, unsigned, size_t, void *, size_t *)(
      program, device, BUILD_LOG, sizeof log, log, NULL);
  const char *error = strstr(log, "error");
  if (error)
    FAIL("building a kernel on %s gave %.*s", device_name, (int)strcspn(error, "\n"), error);
  check("building a kernel");
}

static void *first_device(void *platform) {
  void *device;
  strcpy(device_name, "no device");
  if (FUNCTION(int, clGetDeviceIDs, void *, uint64_t, unsigned, void **, unsigned *)(
          platform, ANY_DEVICE, 1, &device, NULL))
    return NULL;
  GET_INFO(clGetDeviceInfo, device, DEVICE_NAME, device_name);
  return device;
}

// After "OpenCL 3.0 PoCL 3.1" comes a list of build options.
static void keep_words(char *text, int words) {
  for (; (text = strchr(text, ' ')); text++)
    if (--words == 0)
      *text = 0;
}

static void describe(void *platform) {
  char name[256] = "", version[512] = "";
  GET_INFO(clGetPlatformInfo, platform, PLATFORM_NAME, name);
  GET_INFO(clGetPlatformInfo, platform, PLATFORM_VERSION, version);
  keep_words(version, VERSION_WORDS);
  first_device(platform);
  printf("platform %s (%s) on %s\n", name, version, device_name);
}

static void run_kernel(void *device, unsigned *results) {
  const char *source = "kernel void squares(global uint *out) { uint i = get_global_id(0); out[i] = i * i; }";
  const size_t threads = THREADS, bytes = THREADS * sizeof *results;
  void *context = FUNCTION(void *, clCreateContext, void *, unsigned, void **, void *, void *, int *)(
      NULL, 1, &device, NULL, NULL, &status);
  check("creating a context");
  void *queue = FUNCTION(void *, clCreateCommandQueue, void *, void *, uint64_t, int *)(context, device, 0, &status);
  check("creating a queue");
  void *buffer = FUNCTION(void *, clCreateBuffer, void *, uint64_t, size_t, void *, int *)(
      context, READ_WRITE, bytes, NULL, &status);
  check("allocating memory");
  void *program = FUNCTION(void *, clCreateProgramWithSource, void *, unsigned, const char **, size_t *, int *)(
      context, 1, &source, NULL, &status);
  check("loading a kernel");
  status = FUNCTION(int, clBuildProgram, void *, unsigned, void **, const char *, void *, void *)(
      program, 1, &device, "", NULL, NULL);
  check_build(program, device);
  void *kernel = FUNCTION(void *, clCreateKernel, void *, const char *, int *)(program, "squares", &status);
  check("finding the kernel");
  status = FUNCTION(int, clSetKernelArg, void *, unsigned, size_t, void *)(kernel, 0, sizeof buffer, &buffer);
  check("setting an argument");
  status = FUNCTION(int, clEnqueueNDRangeKernel, void *, void *, unsigned, void *, const size_t *, void *, unsigned,
                    void *, void *)(queue, kernel, 1, NULL, &threads, NULL, 0, NULL, NULL);
  check("launching a kernel");
  status = FUNCTION(int, clEnqueueReadBuffer, void *, void *, unsigned, size_t, size_t, void *, unsigned, void *,
                    void *)(queue, buffer, 1, 0, bytes, results, 0, NULL, NULL);
  check("reading a kernel's result");
}

static void test(void *platform) {
  char name[256] = "", vendor[256] = "", version[256] = "", driver[520];
  GET_INFO(clGetPlatformInfo, platform, PLATFORM_NAME, name);
  void *device = first_device(platform);
  if (!device)
    ABSENT("the OpenCL platform %s has no device", name);
  uint64_t type = 0;
  GET_INFO(clGetDeviceInfo, device, DEVICE_TYPE, type);
  GET_INFO(clGetDeviceInfo, device, DEVICE_VENDOR, vendor);
  GET_INFO(clGetDeviceInfo, device, DRIVER_VERSION, version);
  int is_pocl = strcmp(name, "Portable Computing Language") == 0;
  snprintf(driver, sizeof driver, "%s%s", is_pocl ? "PoCL " : "", version);
  unsigned results[THREADS] = {0}, pci[4];
  run_kernel(device, results);
  // NVIDIA's driver offers only the GPUs of CUDA_VISIBLE_DEVICES, while Intel's and Mesa's may begin with any.
  char address[40] = "";
  if (!strstr(vendor, "NVIDIA") && GET_INFO(clGetDeviceInfo, device, PCI_BUS_INFO, pci) == 0)
    sprintf(address, "%04x:%02x:%02x.%x", pci[0], pci[1], pci[2], pci[3]);
  conclude(results, !(type & CPU_DEVICE), vendor, device_name, driver, address); // a simulator claims to be every type
}

int main(int argc, char **argv) {
  setvbuf(stdout, NULL, _IOLBF, 0); // a driver may crash
  loader = dlopen("libOpenCL.so.1", RTLD_NOW) ?: dlopen("libOpenCL.so", RTLD_NOW);
  void *platforms[MAX_PLATFORMS];
  unsigned count = 0;
  if (loader)
    FUNCTION(int, clGetPlatformIDs, unsigned, void **, unsigned *)(MAX_PLATFORMS, platforms, &count);
  if (argc > 1)
    for (unsigned i = 0; i < count && i < MAX_PLATFORMS; i++)
      describe(platforms[i]);
  else if (count > 0)
    test(platforms[0]);
  else if (!getenv("OCL_ICD_FILENAMES"))
    ABSENT(""); // no driver is installed, which needs no explaining
  else
    ABSENT("%s", loader ? "no installed OpenCL driver offers a platform" : "libOpenCL.so.1 is not installed");
}
