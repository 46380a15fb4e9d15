"""Does what driver.c does, on a machine with no C compiler."""
import ctypes
import sys
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p

THREADS = 64

try:
    driver = ctypes.CDLL("libcuda.so.1")
except OSError as error:
    sys.exit(str(error))


def call(function, *arguments):
    status = getattr(driver, function)(*arguments)
    if status:
        error = c_char_p()
        driver.cuGetErrorName(status, byref(error))
        sys.exit(f"{function} gave {(error.value or b'an error').decode()} ({status})")


device, context, module, kernel, memory = c_int(), c_void_p(), c_void_p(), c_void_p(), c_uint64()
name, results = ctypes.create_string_buffer(256), (c_uint * THREADS)()
size = c_size_t(ctypes.sizeof(results))
call("cuInit", 0)
call("cuDeviceGet", byref(device), 0)
call("cuDeviceGetName", name, len(name), device)
call("cuCtxCreate_v2", byref(context), 0, device)
call("cuMemAlloc_v2", byref(memory), size)
call("cuModuleLoad", byref(module), b"squares.ptx")
call("cuModuleGetFunction", byref(kernel), module, b"squares")
call("cuLaunchKernel", kernel, 1, 1, 1, THREADS, 1, 1, 0, None, (c_void_p * 1)(ctypes.addressof(memory)), None)
call("cuMemcpyDtoH_v2", results, memory, size)
for i, result in enumerate(results):
    if result != i * i:
        sys.exit(f"{name.value.decode()} computed {result} instead of {i * i}")
print("passed", "gpu", "NVIDIA", name.value.decode(), "", "", sep="\t")
