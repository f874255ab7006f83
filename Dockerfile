FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN GOARCH=$TARGETARCH make build VERSION=$VERSION

# The image holds no Postgres, so the server needs DATABASE_URL.
FROM alpine:3.22
RUN adduser -D -u 10001 pinion
COPY --from=build /src/bin/ /usr/local/bin/
USER 10001
ENV PINION_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["pinion-server", "healthcheck"]
ENTRYPOINT ["pinion-server"]
