# shellcheck shell=sh
# AMD's driver has no library of its own to run a kernel with, so this only sees that programs can reach it.
if [ ! -c /dev/kfd ]; then
  echo 'the device node /dev/kfd is missing' >&2
elif [ ! -r /dev/kfd ] || [ ! -w /dev/kfd ]; then
  echo 'commands may not open /dev/kfd, which is usually for the group render' >&2
else
  printf 'untested\t%s\n' 'there is no hipcc, and no OpenCL or Vulkan driver works on the GPU'
  exit
fi
exit 1
