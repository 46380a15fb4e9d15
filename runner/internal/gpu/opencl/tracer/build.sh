# shellcheck shell=sh
# Builds the OpenCL tracer, which needs neither OpenCL's headers nor its loader.
exec cc -O1 -Wall -shared -fPIC -fvisibility=hidden -pthread ./*.c -o libgpurepro-opencl.so -ldl
