#!/bin/sh
# Copies the unpacked $WHEELS into $ENV_PREFIX, and compiles the modules, which no command can do later.
set -eu
python=$ENV_PREFIX/bin/python
library=$ENV_PREFIX/lib/python$PYTHON_MINOR
if [ -n "$REPLACED" ]; then
  # shellcheck disable=SC2086 # a list of names
  "$python" -I -m pip uninstall --quiet --yes $REPLACED
fi
copy() { cp -RP --reflink=auto --remove-destination "$@"; }
if [ -n "$WHEELS" ]; then
  # uv laid the wheels out for another version of Python.
  for folder in "$WHEELS"/* "$WHEELS"/lib/* "$WHEELS"/lib64/*; do
    [ -e "$folder" ] || continue
    case ${folder#"$WHEELS"/} in
    lib | lib64) ;;
    lib*/python[0-9]*) copy "$folder/." "$library" ;;
    lib/* | lib64/*) copy "$folder" "$ENV_PREFIX/lib" ;;
    *) copy "$folder" "$ENV_PREFIX" ;;
    esac
  done
fi
# Many packages hold a file that does not compile, and that they never import.
"$python" -I -S -W ignore -m compileall -qq -j 0 -x "$RARELY_IMPORTED" "$library" || true
