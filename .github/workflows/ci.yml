name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v3
      - uses: actions/cache@v6
        with:
          path: ~/.cache/function-machines
          key: tools-${{ hashFiles('hack/tools.sh', 'hack/tools/*/go.mod') }}
      - name: Let the end-to-end tests make a network of their own
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run
      - run: make vulncheck

  build:
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        arch: [amd64, arm64]
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - uses: docker/setup-buildx-action@v4
      - name: Build the runtime image
        run: >-
          docker buildx build --platform "linux/$ARCH" --build-arg "VERSION=$GITHUB_REF_NAME"
          --tag runtime --output type=docker,dest=runtime.tar .
      - name: Start it
        if: matrix.arch == 'amd64'
        run: docker load --input runtime.tar && docker run --rm runtime --version
      - name: Build the package
        run: |
          hack/tools.sh "$RUNNER_TEMP/tools" crossplane-cli
          "$RUNNER_TEMP/tools/bin/crossplane" xpkg build --package-root package \
            --embed-runtime-image-tarball runtime.tar --package-file "$ARCH.xpkg"
      - uses: actions/upload-artifact@v7
        with:
          name: package-${{ matrix.arch }}
          path: "*.xpkg"
          if-no-files-found: error

  push:
    if: github.ref_type == 'tag'
    needs: [check, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v8
        with:
          pattern: package-*
          merge-multiple: true
      - uses: docker/login-action@v4
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ secrets.GITHUB_TOKEN }}
      - name: Push one package for both architectures
        run: |
          hack/tools.sh "$RUNNER_TEMP/tools" crossplane-cli
          "$RUNNER_TEMP/tools/bin/crossplane" xpkg push --package-files amd64.xpkg,arm64.xpkg \
            "ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME"
