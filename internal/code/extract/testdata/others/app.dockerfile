ARG VERSION=1.26
# Compiles the binary.
FROM golang:${VERSION} AS build
ENV CGO_ENABLED=0 MODE=fast
RUN go build .

FROM scratch
COPY --from=build /app /app
