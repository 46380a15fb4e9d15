#!/bin/sh
# Installs with apt what a make target needs and this machine lacks. Where it cannot, it names what
# is missing and lets the target go on, except in CI, where a skipped test would pass unnoticed.
# Usage: setup.sh run|gpu|test|lint|hip
set -eu
cd "$(dirname "$0")/.."
target=$1
missing='' packages=''

has() { command -v "$1" >/dev/null; }
has_library() { /sbin/ldconfig -p 2>/dev/null | grep -qF "$1"; }
has_header() { echo "#include <$1>" | cc -E - >/dev/null 2>&1; }
has_pocl() { grep -qs pocl /etc/OpenCL/vendors/*.icd; }
can_link() { echo 'int main(void) { return 0; }' | cc -x c - -o /dev/null "-l$1" 2>/dev/null; }

# want WHAT PACKAGES
want() {
  missing="${missing:+$missing, }$1"
  packages="$packages $2"
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
  has apt-get || return
  echo "Installing $missing with apt-get:$packages"
  # One broken source in the machine's list should not stop the rest.
  as_root apt-get -qq update || true
  # shellcheck disable=SC2086 # a list of words
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $packages || return
  case $packages in *nginx*)
    # The package starts a public web server, and the tests want only the program.
    [ ! -d /run/systemd/system ] || as_root systemctl disable --now nginx
  esac
}

if [ "$target" != lint ]; then
  has_header stdio.h || want 'a C compiler' 'gcc libc6-dev'
  has bwrap || want bubblewrap bubblewrap
  has_library libOpenCL.so.1 || want 'an OpenCL loader' ocl-icd-libopencl1
  has_pocl || want PoCL pocl-opencl-icd
fi
case $target in gpu | test)
  can_link openblas || want OpenBLAS libopenblas-dev
  { has_header CL/cl.h && can_link OpenCL; } || want "OpenCL's headers" ocl-icd-opencl-dev
  { has_header vulkan/vulkan.h && can_link vulkan; } || want "Vulkan's headers" libvulkan-dev
  has glslangValidator || want glslang glslang-tools
esac
if [ "$target" = test ]; then
  has chromium || has chromium-browser || has google-chrome || want Chromium chromium
  [ -x /usr/bin/python3 ] || want Python python3
  has cmake || want CMake 'cmake make'
  has gdb || want gdb gdb
  has_library libvulkan_lvp.so || want lavapipe mesa-vulkan-drivers
  has_library libVkLayer_khronos_validation.so || want "Vulkan's validation layer" vulkan-validationlayers
  has mpicc || want 'Open MPI' 'openmpi-bin libopenmpi-dev'
  has oclgrind || want Oclgrind oclgrind
  has nginx || [ -x /usr/sbin/nginx ] || want nginx nginx
fi
case $target in test | lint)
  has git || want git git
  has patch || want patch patch
  has npm || want 'Node.js and npm' 'nodejs npm'
esac
if [ "$target" = hip ]; then
  has hipcc || want hipcc 'hipcc libamdhip64-dev'
fi
if [ "$target" = lint ]; then
  has shellcheck || want ShellCheck shellcheck
fi

if [ -n "$missing" ] && ! install_packages; then
  echo "This machine lacks $missing. Going on without; Debian's packages are:$packages" >&2
  [ -z "${CI:-}" ]
fi

# Debian has neither of the tools that install a repro's packages. The tests look for uv in .tools.
if [ "$target" = test ] && ! has micromamba; then
  echo 'This machine lacks micromamba, which mamba.readthedocs.io says how to get. Going on without.' >&2
  [ -z "${CI:-}" ]
elif [ "$target" = test ] && ! has uv && [ ! -x .tools/uv/bin/uv ]; then
  echo 'Installing uv into .tools with micromamba'
  micromamba create -q -y -p "$PWD/.tools/uv" -c conda-forge --override-channels uv || [ -z "${CI:-}" ]
fi

case $target in test | lint)
  if has npm && [ -z "$(find node_modules/.package-lock.json -newer package-lock.json 2>/dev/null)" ]; then
    echo 'Installing axe-core and the checkers for browser code into node_modules with npm ci'
    npm ci --no-audit --no-fund
  fi
esac
