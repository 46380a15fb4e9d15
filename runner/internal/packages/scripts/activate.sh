#!/bin/sh
# Prints the variables before and after activating $ENV_PREFIX, each list ending in an empty entry.
# Scripts in activate.d are often written for bash.
shell=$(command -v bash || echo sh)
# shellcheck disable=SC2016 # the inner shell expands them
exec "$shell" -c '
  env -0 && printf "\0"
  activation=$(MAMBA_ROOT_PREFIX=$TMPDIR/root "$INPUTS/micromamba" shell activate -s bash -p "$ENV_PREFIX") || exit
  eval "$activation" >&2
  env -0 && printf "\0"'
