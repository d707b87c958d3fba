# An image that runs the daemon. From the root of the repository:
#
#     docker build -f packaging/container/Dockerfile -t kerncache:0.1.0 .
FROM debian:12-slim AS build
SHELL ["/bin/bash", "-euo", "pipefail", "-c"]
WORKDIR /source
COPY . .
RUN source scripts/common.sh \
    && need_build_packages dpkg-dev file \
    && configure build -DKERNCACHE_REMOTE=ON -DKERNCACHE_SYSTEMD=ON \
    && compile build \
    && cpack --config build/CPackConfig.cmake -B /package

FROM debian:12-slim
COPY --from=build /package/kerncache_*.deb /tmp/
# The account comes first, so that its number is the same in every image. Debian's mirrors keep
# only the newest version of a package, so none is pinned.
# hadolint ignore=DL3008
RUN useradd --uid 61000 --home-dir /var/cache/kerncache --shell /usr/sbin/nologin kerncache \
    && apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates systemd-standalone-sysusers \
        /tmp/kerncache_*.deb \
    && rm -rf /tmp/kerncache_*.deb /var/lib/apt/lists/* \
    && install -d -o kerncache -g kerncache /run/kerncache /var/cache/kerncache

# A client that is told its socket never starts a daemon. That holds for probes and `docker exec`.
ENV KERNCACHE_SOCKET=/run/kerncache/socket
USER 61000
HEALTHCHECK --timeout=10s CMD ["kerncache", "stats"]
# The image has no compiler: each build runs in the container that asks for it.
ENTRYPOINT ["kerncached", "--config", "/etc/kerncache/kerncached.conf", "--sandbox", "no", \
            "--socket", "/run/kerncache/socket", "--cache-dir", "/var/cache/kerncache"]
