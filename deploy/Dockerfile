# From the repository's root: docker build -f deploy/Dockerfile -t tenon .
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package tenon

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/release/tenon /tenon
USER 65532:65532
ENTRYPOINT ["/tenon"]
