# From the repository's root: docker build -f deploy/Dockerfile -t chainmill .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY api api
COPY cmd cmd
COPY pkg pkg
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /out/chainmill ./cmd/server && mkdir /out/data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/chainmill /chainmill
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
# On this address the server starts only with CHAINMILL_TOKENS_FILE, or CHAINMILL_OPEN=true.
ENV CHAINMILL_ADDR=:8080 CHAINMILL_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=5s CMD ["/chainmill", "--probe"]
ENTRYPOINT ["/chainmill"]
