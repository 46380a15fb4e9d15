#!/bin/sh
# Prints what the machine's debuggers say of the stopped process $1, in sections that each begin with "@@ NAME".
# HUNG is set at a hang, and FAULTHANDLER if Python was started with its fault handler on.
process=$1
has() { [ "$1" ] && command -v "$1" >/dev/null; }

echo "@@ maps"
cat "/proc/$process/maps"

if has gdb; then
  echo "@@ mi"
  {
    echo "-thread-info"
    number=0
    for _ in "/proc/$process/task"/*; do
      number=$((number + 1))
      echo "$number-stack-list-frames --thread $number 0 $((FRAMES - 1))"
    done
    echo "-target-detach"
  } | safely gdb --interpreter=mi -p "$process"
  host=taken
elif has eu-stack; then
  echo "@@ elfutils"
  eu-stack --pid "$process" --inlines --source -n "$FRAMES" 2>/dev/null
  host=taken
fi

# A GPU's debugger is read as text, because cuda-gdb 13.0 crashes under its machine interface.
threads="thread apply all -ascending -c backtrace $FRAMES"
if has "$GPU_DEBUGGER"; then
  if [ "$HUNG" ] && grep -q "$GPU_LIBRARY" "/proc/$process/maps"; then
    kill -CONT "$process" # The driver in the process has to answer.
    [ "$host" ] && threads="echo"
    echo "@@ attach"
    on_gpu -p "$process" -ex 'echo \n@@ text\n' -ex 'thread 1' -ex "$threads"
  elif [ ! "$host" ]; then
    echo "@@ text"
    safely "$GPU_DEBUGGER" -batch -iex 'set may-call-functions off' -p "$process" -ex sharedlibrary -ex "$threads"
  fi
fi

program=$(readlink "/proc/$process/exe")
case $HUNG:${program##*/} in
?*:python*)
  if [ "$FAULTHANDLER" ]; then
    # Processes share one terminal, so they take turns to print.
    until mkdir "$TMPDIR/gpurepro-printing" 2>/dev/null; do sleep 0.1; done
    kill -ABRT "$process"
    kill -CONT "$process"
    for _ in 1 2 3 4 5 6 7 8 9 10; do [ -e "/proc/$process/exe" ] && sleep 0.2; done
    rmdir "$TMPDIR/gpurepro-printing"
  elif has py-spy; then
    echo "@@ py-spy"
    py-spy dump --json --nonblocking --pid "$process" 2>/dev/null
  fi
  ;;
esac
