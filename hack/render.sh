#!/usr/bin/env bash
# Runs the real crossplane render on one example folder, against a function on
# loopback. A folder without its own classes, Composition or functions uses those
# of example/. Its xrd.yaml and observed.yaml are used if it has them, and its
# requests.yaml in place of classes. Flags are passed on to crossplane render.
#
# Usage: hack/render.sh FUNCTION-BINARY FOLDER [FLAG...]
set -euo pipefail

binary=$1 folder=$2
shift 2
examples=$(dirname "$0")/../example
port=${PORT:-9443}

pick() { if [[ -f $folder/$1 ]]; then echo "$folder/$1"; else echo "$examples/$1"; fi; }
listening() { (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; }

if listening; then
  echo "Port $port is in use: set PORT to a free one." >&2
  exit 1
fi
"$binary" --insecure --address "127.0.0.1:$port" --metrics-address= &
pid=$!
trap 'kill $pid 2>/dev/null; wait' EXIT
until listening; do
  kill -0 $pid
  sleep 0.1
done

[[ ! -f $folder/xrd.yaml ]] || set -- --xrd "$folder/xrd.yaml" "$@"
[[ ! -f $folder/requests.yaml ]] || required=$folder/requests.yaml
[[ ! -f $folder/observed.yaml ]] || set -- --observed-resources "$folder/observed.yaml" "$@"
crossplane render "$folder/xr.yaml" "$(pick composition.yaml)" "$(pick functions.yaml)" \
  --required-resources "${required:-$(pick classes.yaml)}" \
  --crossplane-binary "$(command -v crossplane-core)" \
  --function-annotations "render.crossplane.io/runtime-development-target=127.0.0.1:$port" \
  "$@"
