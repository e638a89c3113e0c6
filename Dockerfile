FROM node:22-bookworm-slim AS page
WORKDIR /web
COPY web/package.json web/package-lock.json ./
RUN npm ci --no-audit --no-fund
COPY web .
RUN npm run build -- --outDir /page --emptyOutDir

FROM rust:1.95-bookworm AS binary
WORKDIR /source
COPY . .
COPY --from=page /page /page
RUN SKILLWIRE_PAGE_DIR=/page cargo build --profile dist --locked -p skillwire

FROM debian:bookworm-slim
# git installs skills, Python runs their scripts, and curl is the health check.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl git python3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home skillwire \
    && install -d -o skillwire -g skillwire -m 700 /data
COPY --from=binary /source/target/dist/skillwire /usr/local/bin/skillwire
USER 10001
ENV SKILLWIRE_HOME=/data HF_HOME=/data/cache/huggingface
VOLUME /data
EXPOSE 7455
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:7455/api/health"]
ENTRYPOINT ["skillwire"]
CMD ["serve", "--host", "0.0.0.0", "--no-open"]
