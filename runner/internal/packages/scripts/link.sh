#!/bin/sh
# Links the conda packages into $ENV_PREFIX, and runs their scripts.
# Files are copied, since a script could change the download cache through a hard link.
set -eu
mkdir -p "$ENV_PREFIX/conda-meta"
: >"$ENV_PREFIX/conda-meta/history"
cp -RP "$INPUTS/packages" "$TMPDIR/packages"

# micromamba ignores a script that fails, as one that wants the network will. It runs each with bash, which tells us.
cat >"$TMPDIR/watch.sh" <<'END'
unset BASH_ENV
trap '[ $? = 0 ] || echo "the script of $PKG_NAME failed" >"$TMPDIR/failed"' EXIT
END
export BASH_ENV="$TMPDIR/watch.sh" CONDA_PKGS_DIRS="$TMPDIR/packages"

"$INPUTS/micromamba" install --no-rc --offline --yes --quiet --log-level error \
  --always-copy --no-pyc --root-prefix "$TMPDIR/root" --prefix "$ENV_PREFIX" --file "$INPUTS/explicit.txt"
if [ -e "$TMPDIR/failed" ]; then
  cat "$TMPDIR/failed" >&2
  exit 1
fi
