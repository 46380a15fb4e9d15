#!/bin/sh
# Puts a wrapper that adds gpurepro_flags before each compiler. Setting CFLAGS instead would replace a makefile's
# own optimisation.
gpurepro_wrap() {
  gpurepro_real=$(command -v "$1") || return
  mkdir -p "$TMPDIR/gpurepro-compilers"
  gpurepro_wrapper=$TMPDIR/gpurepro-compilers/${1##*/}
  cat >"$gpurepro_wrapper" <<END
#!/bin/sh
flags="${gpurepro_flags:-}"
for word; do
  shift
  [ "\$word" = -E ] && flags=
  case \$word in -s | -Wl,-s | -Wl,--strip-all) ;; *) set -- "\$@" "\$word" ;; esac
done
PATH=\${PATH#"$TMPDIR/gpurepro-compilers:"} exec "$gpurepro_real" "\$@" \$flags
END
  chmod +x "$gpurepro_wrapper"
}
for gpurepro_name in cc c++ gcc g++ clang clang++ gfortran; do gpurepro_wrap "$gpurepro_name"; done
[ "$CC" ] && gpurepro_wrap "$CC" && CC=$gpurepro_wrapper
[ "$CXX" ] && gpurepro_wrap "$CXX" && CXX=$gpurepro_wrapper
PATH=$TMPDIR/gpurepro-compilers:$PATH
