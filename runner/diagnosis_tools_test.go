package runner

import (
	"strings"
	"testing"

	"gpurepro/internal/testbed"
	"gpurepro/repro"
)

func concluded(t *testing.T, manifest, source string) string {
	t.Helper()
	job := jobOf("stacks = false\ntrace = false\nrun = './main'\nsymptom.output = 'wrong'\n"+manifest, "main.c", source)
	job.Kind = repro.DiagnosisRun
	return record(t, newRunner(t, Options{StateDir: t.TempDir()}), job).Result().Conclusion
}

func TestAHostSanitizerNamesTheLineOfItsFinding(t *testing.T) {
	t.Parallel()
	for fault, want := range map[string]string{
		"cells[count + 3] = 1;":          "-fsanitize=address found “AddressSanitizer: heap-buffer-overflow",
		"cells[0] = count + 2147483647;": "-fsanitize=undefined found “signed integer overflow",
	} {
		got := concluded(t, "build = 'cc -c main.c && cc main.o -o main'", `#include <stdio.h>
#include <stdlib.h>
int main(int count, char **words) {
  int *cells = malloc(4 * sizeof(int));
  `+fault+`
  return puts("wrong") < 0;
}`)
		if !strings.HasPrefix(got, want) || !strings.Contains(got, "” at main.c:5.") {
			t.Errorf("%s: %s", fault, got)
		}
	}
}

func TestOclgrindNamesTheLineOfAKernel(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "oclgrind")
	testbed.NeedOpenCL(t)
	got := concluded(t, "needs = ['opencl']\nbuild = 'cc main.c -o main -lOpenCL'", `#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
int main(void) {
  const char *source = "kernel void fill(global int *out) {\n out[get_global_id(0) + 1] = 1;\n}";
  cl_platform_id platform;
  cl_device_id device;
  size_t items = 4;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 1, &device, "", NULL, NULL);
  cl_kernel fill = clCreateKernel(program, "fill", NULL);
  cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, items * sizeof(int), NULL, NULL);
  clSetKernelArg(fill, 0, sizeof out, &out);
  clEnqueueNDRangeKernel(queue, fill, 1, NULL, &items, NULL, 0, NULL, NULL);
  clFinish(queue);
  return puts("wrong") < 0;
}`)
	if !strings.HasPrefix(got, "oclgrind found “Invalid write of size 4") || !strings.Contains(got, "at line 2 of") {
		t.Error(got)
	}
}
