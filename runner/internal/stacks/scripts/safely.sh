#!/bin/sh
# Runs a gdb that loads no script, fetches nothing and prints no argument's value.
safely() {
  debugger=$1
  shift
  # One from conda-forge would look for its Python where it was installed, not where it is now.
  home=$(command -v "$debugger")
  home=${home%/bin/*}
  [ -d "$home/conda-meta" ] || home=
  PYTHONHOME=$home DEBUGINFOD_URLS='' PYTHONNOUSERSITE=1 "$debugger" -nx -q \
    -iex 'set auto-load off' -iex 'set debuginfod enabled off' -iex 'set width 0' \
    -iex 'set print frame-arguments none' -iex 'set print entry-values no' \
    -iex 'set print frame-info location-and-address' -iex 'set filename-display absolute' "$@"
}
