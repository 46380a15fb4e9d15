# shellcheck shell=sh
# Builds the CUDA tracer against the CUPTI that belongs to the toolkit in CUDA_HOME.
set -eu
home=${CUDA_HOME:-/usr/local/cuda}
target=$home/targets/$(uname -m | sed s/aarch64/sbsa/)-linux

# folder_of FILE FOLDER... prints the first folder that holds the file.
folder_of() {
  file=$1
  shift
  for folder; do
    if [ -e "$folder/$file" ]; then
      echo "$folder"
      return
    fi
  done
  echo "CUPTI is not installed, or not all of it: $file was not found in $home" >&2
  return 1
}

cupti=$(folder_of cupti.h "$home/include" "$target/include" "$home/extras/CUPTI/include" /usr/include)
cuda=$(folder_of driver_types.h "$home/include" "$target/include" /usr/include)
folder_of crt/host_defines.h "$cuda" >/dev/null
library=$(folder_of libcupti.so "$home/lib64" "$target/lib" "$home/extras/CUPTI/lib64" "$home/lib" \
  "/usr/lib/$(uname -m)-linux-gnu")

# Asking CUDA for an error's name would itself be a traced call, so the names come from its headers.
error_names() { sed -n "s/^ *\($1[A-Za-z0-9_]*\) *= *\([0-9][0-9]*\).*/[\2] = \"\1\",/p" "$2"; }
error_names cudaError "$cuda/driver_types.h" >runtime_errors.inc
error_names CUDA_ERROR_ "$cuda/cuda.h" >driver_errors.inc

cc -O1 -Wall -Wno-deprecated-declarations -shared -fPIC -fvisibility=hidden -pthread -I"$cupti" -I"$cuda" ./*.c \
  -o libgpurepro-cuda.so -L"$library" -Wl,-rpath,"$library" -Wl,-z,nodelete -lcupti -ldl
