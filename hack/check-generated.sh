#!/usr/bin/env bash
# Fails if go generate would change any file. It works on a copy, so the
# checkout stays as it is.
set -euo pipefail
cd "$(dirname "$0")/.."

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
hack/snapshot.sh "$copy/current"
cp -R "$copy/current" "$copy/generated"

go -C "$copy/generated" generate ./...
if ! (cd "$copy" && diff -ru current generated); then
  echo "Generated files are out of date: run make generate." >&2
  exit 1
fi
echo "Generated files are current."
