#!/bin/sh
# Links the conda packages into $ENV_PREFIX, and runs their scripts.
# Files are copied, since a script could change the download cache through a hard link.
set -eu
mkdir -p "$ENV_PREFIX/conda-meta"
: >"$ENV_PREFIX/conda-meta/history"
cp -RP "$INPUTS/packages" "$TMPDIR/packages"
CONDA_PKGS_DIRS=$TMPDIR/packages exec "$INPUTS/micromamba" install --no-rc --offline --yes --quiet --log-level error \
  --always-copy --no-pyc --root-prefix "$TMPDIR/root" --prefix "$ENV_PREFIX" --file "$INPUTS/explicit.txt"
