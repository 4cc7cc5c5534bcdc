#!/usr/bin/env bash
# Copies the working tree, less what git ignores, into a new folder.
#
# Usage: hack/snapshot.sh FOLDER
set -euo pipefail
cd "$(dirname "$0")/.."

mkdir "$1"
git ls-files -z --cached --others --exclude-standard |
  while IFS= read -r -d '' file; do [[ ! -e $file ]] || printf '%s\0' "$file"; done |
  tar --null -T - -cf - | tar -xf - -C "$1"
