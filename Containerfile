# `make image` builds the application and then this file. RUNTIME is native or jvm.
ARG BASE=docker.io/library/debian:13-slim
ARG RUNTIME=native

FROM ${BASE} AS programs
# The second line of packages is the node agent's.
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      ca-certificates haproxy openssl tini \
      conntrack iproute2 iptables nftables socat \
 && groupadd --gid 65532 portico && useradd --uid 65532 --gid portico --no-log-init --home-dir /nonexistent portico \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb
# tini forwards signals, and reaps the HAProxy processes that outlive their parent.
ENTRYPOINT ["tini", "--", "portico"]

FROM programs AS native
COPY --chmod=755 hack/images/portico-native /usr/local/bin/portico
COPY --chmod=755 target/jdklib /opt/portico/jdklib
COPY --chmod=755 target/portico /opt/portico/

FROM programs AS jvm
# The JRE's package fails without the man directory. Its class-data archive shortens start-up.
RUN mkdir -p /usr/share/man/man1 \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends openjdk-21-jre-headless \
 && java -Xshare:dump >/dev/null \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb
COPY --chmod=755 hack/images/portico /usr/local/bin/portico
# Dependencies change less often than the application, so they have their own layer.
COPY --chmod=755 target/quarkus-app/lib /opt/portico/lib
COPY --chmod=755 target/quarkus-app/app /opt/portico/app
COPY --chmod=755 target/quarkus-app/quarkus /opt/portico/quarkus
COPY --chmod=755 target/quarkus-app/quarkus-run.jar /opt/portico/

FROM ${RUNTIME}
USER 65532:65532
