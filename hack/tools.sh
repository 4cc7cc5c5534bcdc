#!/usr/bin/env bash
# Installs pinned tools into a folder outside the checkout. A group whose pins
# have not changed is left alone.
#
# Usage: hack/tools.sh FOLDER GROUP...
set -euo pipefail

crossplane_cli=v2.5.0
# Crossplane needs a newer Go than the function does.
crossplane_go=go1.27.3
kubernetes=(kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16)
lint=(golangci-lint=2.12.2 buf=1.66.0 actionlint=1.7.12)
kube_state_metrics=v2.19.1
govulncheck=v1.8.0
cbc=coin-or-cbc=2.10.13

mkdir -p "$1/bin" "$1/pins"
tools=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/tools"

# once NAME PINS COMMAND... runs the command unless it has succeeded with
# these pins before.
once() {
  local record=$tools/pins/$1 pins=$2
  shift 2
  [[ -f $record && $(<"$record") == "$pins" ]] && return
  echo "Installing ${record##*/} into $tools" >&2
  "$@"
  echo "$pins" >"$record"
}

conda() {
  local prefix=$tools/$1 verb=create
  shift
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to install $* from conda-forge." >&2
    echo "Install it (brew install micromamba, or see https://mamba.readthedocs.io) and run this again." >&2
    exit 1
  fi
  [[ -d $prefix/conda-meta ]] && verb=install
  micromamba "$verb" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

generators() {
  GOBIN=$tools/bin go -C generate install tool
}

cli() {
  GOTOOLCHAIN=$crossplane_go GOBIN=$tools/bin go install "github.com/crossplane/cli/v2/cmd/crossplane@$crossplane_cli"
}

# Like Crossplane's core, below, it is built from a module of our own. The tag
# leaves out every cloud's SDK.
promtool() {
  go -C promtool build -tags remove_all_sd -o "$tools/bin/promtool" github.com/prometheus/prometheus/cmd/promtool
}

scanner() {
  GOBIN=$tools/bin go install "golang.org/x/vuln/cmd/govulncheck@$govulncheck"
}

exporter() {
  GOBIN=$tools/bin go install "k8s.io/kube-state-metrics/v2@$kube_state_metrics"
}

# Crossplane's go.mod has a replace directive, which go install refuses, so the
# core is built from a module of our own. Unless it knows its version, it refuses
# every package that asks for one.
core() {
  local module=github.com/crossplane/crossplane/v2 source version
  version=$(GOTOOLCHAIN=$crossplane_go go -C crossplane list -m -f '{{.Version}}' "$module")
  GOTOOLCHAIN=$crossplane_go go -C crossplane build -o "$tools/bin/crossplane-core" \
    -ldflags "-s -w -X github.com/crossplane/crossplane-runtime/v2/pkg/version.version=$version" "$module/cmd/crossplane"
  source=$(GOTOOLCHAIN=$crossplane_go go -C crossplane list -m -f '{{.Dir}}' "$module")
  mkdir -p "$tools/crossplane/crds"
  install -m 644 "$source"/cluster/crds/*.yaml "$tools/crossplane/crds"
  install -m 644 "$source/cluster/charts/crossplane/templates/clusterrole.yaml" "$tools/crossplane"
}

for group; do
  case $group in
  generators) once generators "$(cksum <generate/go.mod)" generators ;;
  lint) once lint "${lint[*]}" conda lint "${lint[@]}" ;;
  kubernetes) once kubernetes "${kubernetes[*]}" conda conda "${kubernetes[@]}" ;;
  cbc) once cbc "$cbc" conda cbc "$cbc" ;;
  promtool) once promtool "$(cksum <promtool/go.mod)" promtool ;;
  kube-state-metrics) once kube-state-metrics "$kube_state_metrics" exporter ;;
  govulncheck) once govulncheck "$govulncheck" scanner ;;
  crossplane-cli) once crossplane-cli "$crossplane_cli" cli ;;
  crossplane-core) once crossplane-core "$(cksum <crossplane/go.mod) versioned" core ;;
  *)
    echo "Unknown group of tools: $group" >&2
    exit 2
    ;;
  esac
done
