// Stands in for the OpenCL driver of a GPU, with the functions that loaders and the self-test call.
// Its kernel adds ERROR to each result.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>
#include <string.h>

static cl_icd_dispatch table;
static struct { cl_icd_dispatch *table; } object = {&table}; // stands for the platform and all that it makes

static int answer(const void *value, size_t size, void *into, size_t *needed) {
  if (into) memcpy(into, value, size);
  if (needed) *needed = size;
  return 0;
}

static int platform_info(void *platform, unsigned what, size_t room, void *into, size_t *needed) {
  const char *text = what == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : what == CL_PLATFORM_VERSION ? "OpenCL 1.2" : "Test";
  return answer(text, strlen(text) + 1, into, needed);
}

static int device_info(void *device, unsigned what, size_t room, void *into, size_t *needed) {
  if (what == CL_DEVICE_TYPE) return answer(&(cl_device_type){CL_DEVICE_TYPE_GPU}, 8, into, needed);
  const char *text = what == CL_DEVICE_NAME ? "Test Card" : what == CL_DEVICE_VENDOR ? "NVIDIA Corporation" : "550.1";
  return answer(text, strlen(text) + 1, into, needed);
}

static int platforms(unsigned room, void **into, unsigned *count) {
  if (into) *into = &object;
  if (count) *count = 1;
  return 0;
}

static int devices(void *platform, cl_device_type type, unsigned room, void **into, unsigned *count) {
  return type & CL_DEVICE_TYPE_GPU ? platforms(room, into, count) : CL_DEVICE_NOT_FOUND;
}

static int read_buffer(void *queue, void *buffer, unsigned wait, size_t offset, size_t size, unsigned *into) {
  for (unsigned i = 0; i < size / sizeof *into; i++) into[i] = i * i + ERROR;
  return 0;
}

static void *create(void) { return &object; }
static int succeed(void) { return 0; }

static cl_icd_dispatch table = {
    .clGetPlatformInfo = (void *)platform_info, .clGetDeviceIDs = (void *)devices,
    .clGetDeviceInfo = (void *)device_info, .clCreateContext = (void *)create, .clCreateCommandQueue = (void *)create,
    .clCreateBuffer = (void *)create, .clCreateProgramWithSource = (void *)create, .clCreateKernel = (void *)create,
    .clBuildProgram = (void *)succeed, .clSetKernelArg = (void *)succeed, .clEnqueueNDRangeKernel = (void *)succeed,
    .clEnqueueReadBuffer = (void *)read_buffer,
};

void *clGetExtensionFunctionAddress(const char *name) {
  if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0) return platforms;
  return strcmp(name, "clGetPlatformInfo") == 0 ? platform_info : NULL;
}
