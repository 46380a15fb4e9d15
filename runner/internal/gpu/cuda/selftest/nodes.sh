# shellcheck shell=sh
# Runs a self-test. If it fails, and one of the driver's device nodes is out of reach, that is given as the cause.
"$@" && exit
if { [ -e /proc/driver/nvidia ] || [ -e /dev/nvidiactl ]; } && [ ! -e /dev/nvmap ]; then # WSL and Jetson differ
  for node in /dev/nvidiactl /dev/nvidia-uvm; do
    if [ ! -c "$node" ]; then
      echo "the device node $node is missing" >&2
      break
    elif [ ! -r "$node" ] || [ ! -w "$node" ]; then
      echo "commands may not open $node" >&2
      break
    fi
  done
fi
exit 1
