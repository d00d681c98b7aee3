# Build the application first: make build
ARG BASE=docker.io/library/debian:12-slim
FROM ${BASE}

# The JRE's package fails without the man directory. Its class-data archive shortens start-up.
# The second line of packages is the node agent's.
RUN mkdir -p /usr/share/man/man1 \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      ca-certificates haproxy openjdk-17-jre-headless openssl tini \
      conntrack iproute2 iptables iputils-arping ndisc6 \
 && java -Xshare:dump >/dev/null \
 && groupadd --gid 65532 portico && useradd --uid 65532 --gid portico --no-log-init --home-dir /nonexistent portico \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb

COPY --chmod=755 hack/images/portico /usr/local/bin/portico
USER 65532:65532
# tini forwards signals to the JVM and reaps the HAProxy processes that outlive their parent.
ENTRYPOINT ["tini", "--", "portico"]

# Dependencies change less often than the application, so they have their own layer.
COPY --chmod=755 target/quarkus-app/lib /opt/portico/lib
COPY --chmod=755 target/quarkus-app/app /opt/portico/app
COPY --chmod=755 target/quarkus-app/quarkus /opt/portico/quarkus
COPY --chmod=755 target/quarkus-app/quarkus-run.jar /opt/portico/
