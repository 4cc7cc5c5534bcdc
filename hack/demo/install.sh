# Installs the function as docs/install.md does, and waits for the demo's pool.
set -euo pipefail

crossplane xpkg push --package-files "$XPKG" "$PACKAGE"
mkdir site
cat > site/kustomization.yaml <<EOF
resources: [../deploy]
patches:
- target: {kind: Function}
  patch: |
    - {op: replace, path: /spec/package, value: "$PACKAGE"}
EOF
kubectl apply -k deploy/guard
kubectl apply -k site
kubectl wait function/function-machines --for=condition=Healthy --timeout=5m
kubectl wait xrd/machinepools.machines.fn.crossplane.io --for=condition=Established --timeout=5m
kubectl apply -f work/pool.yaml
kubectl wait machinepool/web --for=condition=Settled --timeout=10m
