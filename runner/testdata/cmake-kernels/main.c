#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

enum { COUNT = 1 << 16, GROUP = 64 };

int main(void) {
  static char text[4096];
  static int values[COUNT];
  const char *source = text, *names[] = {"count", "triple", "mirror"};
  FILE *file = fopen("kernels.cl", "r");
  if (!file || !fread(text, 1, sizeof text - 1, file)) return 2;

  cl_platform_id platform;
  cl_device_id device;
  if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 3;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  if (clBuildProgram(program, 1, &device, NULL, NULL, NULL)) return 4;

  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);
  size_t count = COUNT, group = GROUP;
  for (int i = 0; i < 3; i++) {
    cl_kernel kernel = clCreateKernel(program, names[i], NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, &group, 0, NULL, NULL)) return 5;
  }
  if (clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL)) return 6;
  for (int i = 0; i < COUNT; i++) {
    if (values[i] != 3 * (i ^ (GROUP - 1))) {
      printf("WRONG at %d\n", i);
      return 1;
    }
  }
  puts("right");
}
