#!/bin/sh
# Builds the GPU health probe against the CUDA 12 or 13 toolkit in CUDA_HOME. It links to the
# toolkit's stub of the driver, so it builds on a machine with no GPU.
# Usage: cuprobe.sh OUTPUT. Exits 3 if there is no toolkit.
set -eu
cd "$(dirname "$0")/.."
home=${CUDA_HOME:-/usr/local/cuda}
target=$home/targets/$(uname -m | sed s/aarch64/sbsa/)-linux

for include in "$home/include" "$target/include" /usr/include; do
  [ -e "$include/cuda.h" ] || continue
  # Go's build cache does not see a header change, but it does see a flag change.
  version=$(sed -n 's/^#define CUDA_VERSION *//p' "$include/cuda.h")
  version=${version}_$(cksum <runner/cuprobe/include/cuda.h | cut -d' ' -f1)
  export CGO_ENABLED=1
  export CGO_CFLAGS="-O2 -Wno-deprecated-declarations -DTOOLKIT_$version '-I$PWD/runner/cuprobe/include' '-I$include'"
  export CGO_LDFLAGS="'-L$home/lib64/stubs' '-L$target/lib/stubs'"
  go build -tags cuda -trimpath -ldflags='-s -w' -o "$1" ./runner/cuprobe
  exit
done
echo "There is no cuda.h in $home. Set CUDA_HOME to a CUDA 12 or 13 toolkit." >&2
exit 3
