# syntax=docker/dockerfile:1

# The function's runtime image. Go cross-compiles, so the build stage runs on
# the builder's own platform.
FROM --platform=${BUILDPLATFORM} golang:1.26.8 AS build
WORKDIR /src
ARG TARGETOS TARGETARCH VERSION
RUN --mount=type=bind,target=. \
    --mount=type=cache,target=/go/pkg/mod \
    --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=${TARGETOS} GOARCH=${TARGETARCH} go build -trimpath \
      -ldflags "-s -w -X github.com/function-machines/function-machines/internal/version.version=${VERSION}" \
      -o /function .

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /function /function
EXPOSE 9443
USER 65532:65532
ENTRYPOINT ["/function"]
