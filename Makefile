# Pinned tools are installed here, outside the checkout, when a target needs them.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/function-machines
override TOOLS := $(abspath $(TOOLS))
export TOOLS
export PATH := $(TOOLS)/bin:$(TOOLS)/lint/bin:$(TOOLS)/conda/bin:$(TOOLS)/cbc/bin:$(PATH)
# Without a shell of its own, the make that macOS ships ignores that PATH.
SHELL := /usr/bin/env bash

MODULE := github.com/function-machines/function-machines
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
ARCH ?= $(shell go env GOARCH)
EXAMPLE ?= example
# A folder of Unbounded's own CRDs, to test with those instead of the sandbox's.
ifneq ($(UNBOUNDED_CRDS),)
override UNBOUNDED_CRDS := $(abspath $(UNBOUNDED_CRDS))
export UNBOUNDED_CRDS
endif

need = @hack/tools.sh "$(TOOLS)"
CONTROL_PLANE := kubernetes crossplane-cli crossplane-core kube-state-metrics

.PHONY: help test cosi-client vet lint vulncheck generate check-generated check-install tools render xpkg workload-image cli alerts demo e2e transcripts digest soak optimum bench scale

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "%-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

test: ## Run the tests that need only Go.
	go test -timeout 30m ./...

cosi-client: ## Test the sandbox with COSI's own client and conformance suite.
	go test -C proto/stockclient -count 1 .

vet: ## Run go vet, on the end-to-end tests too.
	go vet -tags e2e,scale ./...

lint: ## Run golangci-lint, and actionlint on the workflow.
	$(need) lint
	golangci-lint run
	actionlint .github/workflows/*.yml

vulncheck: ## Run govulncheck, on the database at VULNDB if that is set.
	$(need) govulncheck
	govulncheck $(if $(VULNDB),-db $(VULNDB)) ./...

generate: ## Regenerate CRDs, XRDs, protocol code and the API reference.
	$(need) generators lint
	go generate ./...

check-generated: ## Fail if a generated file is out of date.
	$(need) generators lint
	hack/check-generated.sh

check-install: ## Install the programs from a git URL, and run them outside the checkout.
	hack/check-install.sh

tools: ## Install every pinned tool.
	$(need) generators lint promtool govulncheck $(CONTROL_PLANE)

render: ## Run crossplane render on the folder EXAMPLE.
	$(need) crossplane-cli crossplane-core
	@go build -o bin/function .
	@hack/render.sh bin/function $(EXAMPLE) $(ARGS)

xpkg: ## Build the package for ARCH into dist/, with no Docker engine.
	$(need) crossplane-cli
	CGO_ENABLED=0 GOOS=linux GOARCH=$(ARCH) go build -trimpath \
		-ldflags '-s -w -X $(MODULE)/internal/version.version=$(VERSION)' -o dist/function-$(ARCH) .
	go run ./hack/image --arch $(ARCH) dist/function-$(ARCH) dist/runtime-$(ARCH).tar
	crossplane xpkg build --package-root package --embed-runtime-image-tarball dist/runtime-$(ARCH).tar \
		--package-file dist/function-machines-$(ARCH).xpkg

workload-image: ## Build the workload controller's image for ARCH into dist/, with no Docker engine.
	CGO_ENABLED=0 GOOS=linux GOARCH=$(ARCH) go build -trimpath \
		-ldflags '-s -w -X $(MODULE)/internal/version.version=$(VERSION)' -o dist/workload-controller-$(ARCH) ./cmd/workload-controller
	go run ./hack/image --arch $(ARCH) --name workload-controller --tag workload-controller:latest --port 8080 \
		dist/workload-controller-$(ARCH) dist/workload-controller-$(ARCH).tar

cli: ## Build bin/machines, and bin/kubectl-machines.
	go build -o bin/ ./cmd/machines ./cmd/kubectl-machines

alerts: ## Check and test the Prometheus alerts and recording rules.
	$(need) promtool
	promtool check rules deploy/monitoring/alerts.yaml deploy/monitoring/cost.yaml
	promtool test rules test/alerts/alerts_test.yaml test/alerts/cost_test.yaml

bin/demo: xpkg cli
	$(need) $(CONTROL_PLANE)
	go build -tags e2e -o $@ ./hack/demo

demo: bin/demo ## Open a shell on a real Crossplane, with a simulated cloud and a pool. Linux only.
	@bin/demo

e2e: bin/demo workload-image ## Test on a real Crossplane and API server. ARGS go to go test.
	go test -tags e2e -count 1 ./internal/sandbox/cluster/apiserver ./test/e2e/controlplane
	go test -tags e2e -count 1 -parallel 32 -timeout 1h -v ./test/e2e $(ARGS)

transcripts: ## Rewrite the scenarios' transcripts. Review the diff.
	go test -count 1 ./internal/sandbox/scenariotest -update

digest: ## Print one digest of every response in 2,000 random histories.
	@mkdir -p dist
	go test -count 1 -timeout 0 -v ./internal/sandbox/explore -run '^TestDigest$$' -histories 2000 -digests $(CURDIR)/dist/digests.txt

soak: ## Explore 50,000 random histories in the sandbox.
	go test -count 1 -timeout 0 -v ./internal/sandbox/explore -run '^TestExplore$$' -histories 50000

optimum: ## Compare bills and time with CBC's, on the price list CATALOGUE. ARGS go to go test.
	@test -f "$(CATALOGUE)" || { echo "Name a price list: make optimum CATALOGUE=prices.csv. internal/placement/README.md has its columns." >&2; exit 2; }
	$(need) cbc
	CATALOGUE=$(abspath $(CATALOGUE)) go test -count 1 -timeout 0 -v ./internal/placement -run '^TestOptimum$$' -bench Catalogue $(ARGS)

bench: ## Compare time and memory with an empty function. ARGS go to hack/bench.
	go run ./hack/bench $(ARGS)

scale: xpkg cli ## Measure a fleet of MACHINES (default 1000) on a real Crossplane.
	$(need) $(CONTROL_PLANE)
	go test -tags e2e,scale -count 1 -timeout 3h -v ./test/e2e -run '^TestScale$$' $(if $(MACHINES),-machines $(MACHINES)) $(ARGS)
