# An image that can stand where a Kafka container stood: see docs/reference/serve.md. CI does not build it.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /isrsim ./cmd/isrsim

FROM scratch
COPY --from=build /isrsim /isrsim
USER 65534:65534
# The control port, and one for each of three brokers.
EXPOSE 9091 9092 9093 9094
ENTRYPOINT ["/isrsim", "serve", "--listen", "0.0.0.0:9092", "--control", "0.0.0.0:9091", "--expose-control"]
