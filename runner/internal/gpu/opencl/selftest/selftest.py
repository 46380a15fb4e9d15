"""Runs the kernel of selftest.c, on a machine with no C compiler."""
import ctypes
import os
import re
import sys
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p

THREADS = 64
PLATFORM_NAME, DEVICE_TYPE, DEVICE_NAME, DEVICE_VENDOR, DRIVER_VERSION = 0x902, 0x1000, 0x102B, 0x102C, 0x102D
PCI_BUS_INFO, CPU_DEVICE, ANY_DEVICE, READ_WRITE = 0x410F, 2, c_uint64(0xFFFFFFFF), c_uint64(1)
BUILD_LOG = 0x1183
SOURCE = b"kernel void squares(global uint *out) { uint i = get_global_id(0); out[i] = i * i; }"


def absent(cause):
    print("absent", cause, sep="\t")
    sys.exit()


def load():
    for library in "libOpenCL.so.1", "libOpenCL.so":
        try:
            return ctypes.CDLL(library)
        except OSError:
            pass
    return None


def info(function, of, what, into):
    return None if function(of, what, c_size_t(ctypes.sizeof(into)), byref(into), None) else into


def text(function, of, what):
    answer = info(function, of, what, ctypes.create_string_buffer(256))
    return answer.value.decode(errors="replace") if answer else ""


def check(status, function):
    if status:
        sys.exit(f"{function.__name__} gave error {status} on {name}")


def call(function, *arguments):
    check(function(*arguments), function)


def create(function, *arguments):
    function.restype, status = c_void_p, c_int()
    made = function(*arguments, byref(status))
    check(status.value, function)
    return c_void_p(made)


def build(program: c_void_p) -> None:
    status = cl.clBuildProgram(program, 1, byref(device), b"", None, None)
    if not status:
        return
    log = ctypes.create_string_buffer(1 << 16)
    cl.clGetProgramBuildInfo(program, device, BUILD_LOG, c_size_t(ctypes.sizeof(log)), log, None)
    error = re.search("error.*", log.value.decode(errors="replace"))
    if error:
        sys.exit(f"building a kernel on {name} gave {error.group()}")
    check(status, cl.clBuildProgram)


cl, platform, device, count = load(), c_void_p(), c_void_p(), c_uint()
if not cl or cl.clGetPlatformIDs(1, byref(platform), byref(count)) or not count.value:
    if "OCL_ICD_FILENAMES" not in os.environ:
        absent("")
    absent("no installed OpenCL driver offers a platform" if cl else "libOpenCL.so.1 is not installed")
platform_name = text(cl.clGetPlatformInfo, platform, PLATFORM_NAME)
if cl.clGetDeviceIDs(platform, ANY_DEVICE, 1, byref(device), None):
    absent(f"the OpenCL platform {platform_name} has no device")
name, vendor, version = (text(cl.clGetDeviceInfo, device, n) for n in (DEVICE_NAME, DEVICE_VENDOR, DRIVER_VERSION))

results = (c_uint * THREADS)()
size = c_size_t(ctypes.sizeof(results))
context = create(cl.clCreateContext, None, 1, byref(device), None, None)
queue = create(cl.clCreateCommandQueue, context, device, c_uint64(0))
buffer = create(cl.clCreateBuffer, context, READ_WRITE, size, None)
program = create(cl.clCreateProgramWithSource, context, 1, byref(c_char_p(SOURCE)), None)
build(program)
kernel = create(cl.clCreateKernel, program, b"squares")
call(cl.clSetKernelArg, kernel, 0, c_size_t(ctypes.sizeof(buffer)), byref(buffer))
call(cl.clEnqueueNDRangeKernel, queue, kernel, 1, None, byref(c_size_t(THREADS)), None, 0, None, None)
call(cl.clEnqueueReadBuffer, queue, buffer, 1, c_size_t(0), size, results, 0, None, None)
for i, result in enumerate(results):
    if result != i * i:
        sys.exit(f"{name} computed {result} instead of {i * i}")

kind = "cpu" if info(cl.clGetDeviceInfo, device, DEVICE_TYPE, c_uint64()).value & CPU_DEVICE else "gpu"
driver = "PoCL " + version if platform_name == "Portable Computing Language" else version
pci = None if "NVIDIA" in vendor else info(cl.clGetDeviceInfo, device, PCI_BUS_INFO, (c_uint * 4)())
print("passed", kind, vendor, name, driver, "%04x:%02x:%02x.%x" % tuple(pci) if pci else "", sep="\t")
