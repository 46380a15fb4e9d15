#!/bin/sh
# Fails if Go code that was written against a release in testdata/releases.txt would no longer compile.
# apidiff leaves out the packages under an internal folder.
set -eu
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The releases have no apidiff among their tools, so today's is run by its path.
apidiff=$(go tool -n apidiff)
"$apidiff" -m -w "$work/today.api" gpurepro

status=0
while read -r release commit; do
  case $release in '' | '#'*) continue ;; esac
  if ! git archive -o "$work/source.tar" "$commit" 2>"$work/errors"; then
    echo "Skipped release $release: this copy's history lacks commit $commit ($(cat "$work/errors"))."
    continue
  fi
  mkdir "$work/$commit"
  tar -xf "$work/source.tar" -C "$work/$commit"
  (cd "$work/$commit" && "$apidiff" -m -w "$work/released.api" gpurepro)

  # apidiff exits with 0 whatever it finds, and names each internal package on stderr.
  if ! "$apidiff" -m -incompatible "$work/released.api" "$work/today.api" >"$work/changes" 2>"$work/errors"; then
    cat "$work/errors" >&2
    exit 1
  fi
  changes=$(cat "$work/changes")
  if [ -n "$changes" ]; then
    printf 'These changes break Go code written against release %s:\n%s\n' "$release" "$changes" >&2
    status=1
  else
    echo "The Go API keeps all of release $release."
  fi
done <testdata/releases.txt
exit "$status"
