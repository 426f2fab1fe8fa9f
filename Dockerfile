FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /hopring ./cmd/cluster && mkdir /data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /hopring /hopring
# A new volume takes its owner from this folder.
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
ENV HOPRING_DATA=/data
VOLUME /data
EXPOSE 8080 7946 7946/udp
ENTRYPOINT ["/hopring"]
CMD ["serve"]
