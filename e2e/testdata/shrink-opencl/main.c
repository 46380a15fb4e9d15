// Filters for sound. Each runs on the device, and is checked against the host.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GROUP 64

static const char *source =
    "// Makes the signal half as loud again.\n"
    "__kernel void gain(__global const int *in, __global int *out, int count) {\n"
    "  int i = get_global_id(0);\n"
    "  if (i >= count) return;\n"
    "  out[i] = in[i] * 3 / 2;\n"
    "}\n"
    "// Keeps the signal within what a speaker can take.\n"
    "__kernel void clip(__global const int *in, __global int *out, int count) {\n"
    "  int i = get_global_id(0);\n"
    "  if (i >= count) return;\n"
    "  out[i] = clamp(in[i], -200, 200);\n"
    "}\n"
    "// Averages each sample with its neighbours.\n"
    "__kernel void smooth(__global const int *in, __global int *out, int count) {\n"
    "  int i = get_global_id(0);\n"
    "  if (i >= count) return;\n"
    "  int left = in[max(i - 1, 0)];\n"
    "  int right = in[min(i + 1, count - 1)];\n"
    "  out[i] = (left + 2 * in[i] + right) / 4;\n"
    "}\n"
    "// Takes the difference from the sample before.\n"
    "__kernel void slope(__global const int *in, __global int *out, int count) {\n"
    "  int i = get_global_id(0);\n"
    "  if (i >= count) return;\n"
    "  out[i] = in[i] - in[max(i - 1, 0)];\n"
    "}\n"
    "// Finds the loudest sample of each group.\n"
    "__kernel void peak(__global const int *in, __global int *out, __local int *tile) {\n"
    "  tile[get_local_id(0)] = in[get_global_id(0)];\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  int loudest = 0;\n"
    "  for (int i = 0; i < get_local_size(0); i++) loudest = max(loudest, tile[i]);\n"
    "  out[get_group_id(0)] = loudest;\n"
    "}\n"
    "// Turns the signal upside down.\n"
    "__kernel void negate(__global const int *in, __global int *out, int count) {\n"
    "  int i = get_global_id(0);\n"
    "  if (i >= count) return;\n"
    "  out[i] = -in[i];\n"
    "}\n"
    "// Plays the signal backwards.\n"
    "__kernel void reverse(__global const int *in, __global int *out, int count) {\n"
    "  int i = get_global_id(0);\n"
    "  if (i >= count) return;\n"
    "  out[i] = in[count - 1 - i];\n"
    "}\n"
    "// Adds a fainter copy, a little later.\n"
    "__kernel void echo(__global const int *in, __global int *out, int count) {\n"
    "  int i = get_global_id(0);\n"
    "  if (i >= count) return;\n"
    "  int earlier = i >= 50 ? in[i - 50] : 0;\n"
    "  out[i] = in[i] + earlier / 3;\n"
    "}\n"
    "// Silences what is below the noise.\n"
    "__kernel void gate(__global const int *in, __global int *out, int count) {\n"
    "  int i = get_global_id(0);\n"
    "  if (i >= count) return;\n"
    "  out[i] = abs(in[i]) < 20 ? 0 : in[i];\n"
    "}\n";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;

static void must(cl_int status, const char *what) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "%s failed with %d\n", what, status);
    exit(2);
  }
}

static void show_build_log(void) {
  char log[4096];
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
  fprintf(stderr, "%s\n", log);
}

static void open_device(void) {
  cl_platform_id platform;
  cl_int status;
  must(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
  must(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  must(status, "making a context");
  queue = clCreateCommandQueue(context, device, 0, &status);
  must(status, "making a queue");
  program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  must(status, "making a program");
  status = clBuildProgram(program, 1, &device, "", NULL, NULL);
  if (status != CL_SUCCESS) {
    show_build_log();
    exit(2);
  }
}

static void describe_device(void) {
  char name[256];
  cl_uint units;
  must(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "asking its name");
  must(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL), "asking its size");
  printf("%s, with %u units\n", name, units);
}

static void close_device(void) {
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}

// Runs a kernel over a copy of the signal, which the caller frees.
static int *filter(const char *name, int *signal, int count, size_t threads) {
  size_t bytes = count * sizeof(int), group = GROUP;
  int *result = calloc(count, sizeof(int));
  cl_kernel kernel = clCreateKernel(program, name, NULL);
  cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, signal, NULL);
  cl_mem out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, result, NULL);
  must(clSetKernelArg(kernel, 0, sizeof in, &in), "setting the input");
  must(clSetKernelArg(kernel, 1, sizeof out, &out), "setting the output");
  must(clSetKernelArg(kernel, 2, sizeof count, &count), "setting the count");
  must(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &threads, &group, 0, NULL, NULL), name);
  must(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, bytes, result, 0, NULL, NULL), "reading");
  clReleaseMemObject(in);
  clReleaseMemObject(out);
  clReleaseKernel(kernel);
  return result;
}

static size_t whole_groups(int count) { return (count + GROUP - 1) / GROUP * GROUP; }

static int limited(int value, int low, int high) { return value < low ? low : value > high ? high : value; }

// Samples outside the signal repeat its ends.
static int at(const int *signal, int count, int i) { return signal[limited(i, 0, count - 1)]; }

static void report(const char *name, int wrong) {
  if (wrong > 0) {
    printf("%s: %d samples are wrong\n", name, wrong);
  } else {
    printf("%s: ok\n", name);
  }
}

static void check_gain(int *signal, int count) {
  int *got = filter("gain", signal, count, whole_groups(count));
  int wrong = 0;
  for (int i = 0; i < count; i++) {
    int want = signal[i] * 3 / 2;
    wrong += got[i] != want;
  }
  report("gain", wrong);
  free(got);
}

static void check_clip(int *signal, int count) {
  int *got = filter("clip", signal, count, whole_groups(count));
  int wrong = 0;
  for (int i = 0; i < count; i++) {
    int want = limited(signal[i], -200, 200);
    wrong += got[i] != want;
  }
  report("clip", wrong);
  free(got);
}

static void check_smooth(int *signal, int count) {
  int *got = filter("smooth", signal, count, whole_groups(count));
  int wrong = 0;
  for (int i = 0; i < count; i++) {
    int want = (at(signal, count, i - 1) + 2 * signal[i] + at(signal, count, i + 1)) / 4;
    wrong += got[i] != want;
  }
  report("smooth", wrong);
  free(got);
}

static void check_slope(int *signal, int count) {
  int *got = filter("slope", signal, count, whole_groups(count));
  int wrong = 0;
  for (int i = 0; i < count; i++) {
    int want = signal[i] - at(signal, count, i - 1);
    wrong += got[i] != want;
  }
  report("slope", wrong);
  free(got);
}

static void check_negate(int *signal, int count) {
  int *got = filter("negate", signal, count, whole_groups(count));
  int wrong = 0;
  for (int i = 0; i < count; i++) {
    int want = -signal[i];
    wrong += got[i] != want;
  }
  report("negate", wrong);
  free(got);
}

static void check_reverse(int *signal, int count) {
  int *got = filter("reverse", signal, count, whole_groups(count));
  int wrong = 0;
  for (int i = 0; i < count; i++) {
    int want = signal[count - 1 - i];
    wrong += got[i] != want;
  }
  report("reverse", wrong);
  free(got);
}

static void check_echo(int *signal, int count) {
  int *got = filter("echo", signal, count, whole_groups(count));
  int wrong = 0;
  for (int i = 0; i < count; i++) {
    int want = signal[i] + (i >= 50 ? signal[i - 50] : 0) / 3;
    wrong += got[i] != want;
  }
  report("echo", wrong);
  free(got);
}

static void check_gate(int *signal, int count) {
  int *got = filter("gate", signal, count, whole_groups(count));
  int wrong = 0;
  for (int i = 0; i < count; i++) {
    int want = (abs(signal[i]) < 20 ? 0 : signal[i]);
    wrong += got[i] != want;
  }
  report("gate", wrong);
  free(got);
}

static void show_peak(int *signal, int count) {
  size_t bytes = count * sizeof(int), threads = count / GROUP * GROUP, group = GROUP;
  int first = 0;
  cl_kernel kernel = clCreateKernel(program, "peak", NULL);
  cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, signal, NULL);
  cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, bytes, NULL, NULL);
  must(clSetKernelArg(kernel, 0, sizeof in, &in), "setting the input");
  must(clSetKernelArg(kernel, 1, sizeof out, &out), "setting the output");
  must(clSetKernelArg(kernel, 2, bytes * bytes, NULL), "setting the tile");
  must(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &threads, &group, 0, NULL, NULL), "peak");
  must(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof first, &first, 0, NULL, NULL), "reading");
  printf("the first peak is %d\n", first);
  clReleaseMemObject(in);
  clReleaseMemObject(out);
  clReleaseKernel(kernel);
}

// The signal is a sawtooth with some noise.
static void synthesise(int *signal, int count) {
  unsigned state = 12345;
  for (int i = 0; i < count; i++) {
    signal[i] = 1 + i % 300;
    state = state * 1664525u + 1013904223u;
    signal[i] += state >> 28;
  }
}

static void describe_signal(const int *signal, int count) {
  int lowest = signal[0], highest = signal[0];
  long total = 0;
  for (int i = 0; i < count; i++) {
    if (signal[i] < lowest) {
      lowest = signal[i];
    }
    if (signal[i] > highest) {
      highest = signal[i];
    }
    total += signal[i];
  }
  printf("%d samples from %d to %d, with a mean of %ld\n", count, lowest, highest, total / count);
}

static void draw_levels(const int *signal, int count) {
  int bins[8];
  memset(bins, 0, sizeof bins);
  for (int i = 0; i < count; i++) {
    bins[limited(signal[i] / 40, 0, 7)]++;
  }
  for (int bin = 0; bin < 8; bin++) {
    for (int mark = 0; mark < bins[bin] / 10; mark++) {
      putchar('#');
    }
    putchar('\n');
  }
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s SAMPLES\n", argv[0]);
    return 2;
  }
  int count = atoi(argv[1]);
  int *signal = calloc(count, sizeof(int));
  synthesise(signal, count);
  describe_signal(signal, count);
  draw_levels(signal, count);
  open_device();
  describe_device();
  check_gain(signal, count);
  check_clip(signal, count);
  check_smooth(signal, count);
  check_slope(signal, count);
  show_peak(signal, count);
  check_negate(signal, count);
  check_reverse(signal, count);
  check_echo(signal, count);
  check_gate(signal, count);
  close_device();
  free(signal);
  return 0;
}
