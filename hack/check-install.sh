#!/usr/bin/env bash
# Installs the programs as a user would, with go install from a git URL, and
# runs the example with them outside the checkout. The URL leads to a copy of the
# working tree, so nothing has to be published.
set -euo pipefail
cd "$(dirname "$0")/.."

module=$(go list -m) release=v0.0.1
work=$(mktemp -d)
trap 'kill ${pid:-} 2>/dev/null || true; wait; rm -rf "$work"' EXIT
hack/snapshot.sh "$work/origin"
cp -R example "$work"
cd "$work"

git -C origin init --quiet
git -C origin add .
git -C origin -c user.name=check -c user.email=check@example.org -c commit.gpgSign=false commit --quiet --message Snapshot
git -C origin -c tag.gpgSign=false tag "$release"

# A module cache of its own keeps the made-up release out of the real one, which
# still supplies the dependencies.
GOPROXY="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)" \
  GOMODCACHE=$work/modules GOFLAGS="-modcacherw -trimpath" GOBIN=$work/bin CGO_ENABLED=0 \
  GONOPROXY=$module GONOSUMDB='*' \
  GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$work/origin.insteadOf" GIT_CONFIG_VALUE_0="https://$module" \
  GIT_ALLOW_PROTOCOL=file go install "$module@$release" "$module/cmd/machines@$release" "$module/cmd/kubectl-machines@$release" 2>&1 | { grep -v '^go: downloading' || true; }

expect() {
  [[ $2 == *"$3"* ]] && return
  printf '%s: want %s, got:\n%s\n' "$1" "$3" "$2" >&2
  exit 1
}
expect "function-machines --version" "$(bin/function-machines --version)" "$release"
expect "machines --version" "$(bin/machines --version)" "$release"
expect "kubectl-machines --help" "$(bin/kubectl-machines --help)" "Usage: kubectl machines"

socket=$work/function.sock
bin/function-machines --insecure --network unix --address "$socket" --metrics-address= 2>function.log &
pid=$!
until [[ -S $socket ]]; do
  kill -0 $pid
  sleep 0.1
done
for function in "" "--function=unix://$socket"; do
  # shellcheck disable=SC2086 # The first time there is no flag.
  plan=$(bin/machines plan example --output yaml $function)
  expect "machines plan $function" "planned $(grep -c 'kind: MachineAllocation$' <<<"$plan") allocations" "planned 5 allocations"
done
echo "The programs install from git, and plan the example."
