#!/bin/sh
# Its arguments are: the build command, the seconds that it may take, the judged build's folder, the folder in which
# the command builds, the folder for the dumps, and the architectures that the GPU runs, or none for all.
set +e
build=$1 seconds=$2 judged=$3 rebuilt=$4 dumps=$5 archs=$6

# dump_file FILE NAME TO
dump_file() (
  mkdir -p "$3" && cd "$3" && printf %s "$2" >name || exit
  case $1 in
  *.ptx) cp "$1" loose.ptx ;;
  *)
    cuobjdump -res-usage "$1" >all.usage
    cuobjdump -xelf all "$1"
    cuobjdump -xptx all "$1"
    ls ./*.ptx || { : >relocatable && cuobjdump -all -xptx all "$1"; }
    ;;
  esac
  for cubin in ./*.cubin; do
    arch=${cubin%.cubin}
    case " ${archs:-${arch##*.}} " in *" ${arch##*.} "*)
      # nvdisasm takes half a second even for a file with no code.
      cuobjdump -res-usage "$cubin" >"$cubin.usage" && grep -q Function "$cubin.usage" &&
        nvdisasm --print-code --print-line-info-inline "$cubin" >"$cubin.sass"
      ;;
    esac
    rm -f "$cubin"
  done
) >/dev/null 2>&1

# dump_files FOLDER TO reads the names of files, and fails if none has a function.
dump_files() {
  number=100
  sort | head -n 16 | while IFS= read -r file; do
    number=$((number + 1))
    dump_file "$file" "${file#"$1"/}" "$2/$number"
  done
  grep -rqs -e Function -e '\.entry' "$2"
}

# Objects are read only if nothing was linked, since a program holds the same code again.
dump_folder() {
  grep -rlF .nv_fatbin --exclude='*.[oa]' --exclude-dir=CMakeFiles "$1" | dump_files "$1" "$2/linked" ||
    find "$1" -type f ! -path '*/CompilerId*' \( -name '*.[oa]' -o -name '*.cubin' -o -name '*.fatbin' -o -name '*.ptx' \) |
    dump_files "$1" "$2/loose"
}

dump_folder "$judged" "$dumps/judged" && [ "$build" ] || exit 0
if NVCC_APPEND_FLAGS="${NVCC_APPEND_FLAGS:-} -lineinfo -Xptxas -v" timeout -s KILL "$seconds" sh -c "$build" \
  >"$TMPDIR/gpurepro-build" 2>&1; then
  grep -a -e '^ptxas info' -e 'bytes spill' "$TMPDIR/gpurepro-build" >"$dumps/ptxas"
  dump_folder "$rebuilt" "$dumps/rebuilt"
fi
exit 0
