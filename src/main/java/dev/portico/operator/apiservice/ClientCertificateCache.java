package dev.portico.operator.apiservice;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.APIServiceMonitorSpec;
import dev.portico.kube.watch.CacheIndex;
import dev.portico.operator.apiservice.diagnosis.ProbeClientCertificate;
import dev.portico.operator.cache.OperatorCaches;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import dev.portico.tls.TlsKeyPair;
import io.fabric8.kubernetes.api.model.Secret;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The monitors' client certificates. A Secret is parsed once for each version. */
@Singleton
final class ClientCertificateCache {
  private record Version(String resourceVersion, Parsed<TlsKeyPair> pair) {}

  private final OperatorCaches shared;
  private final CacheIndex<ObjectKey, APIServiceMonitor> monitorsBySecret;
  private final Map<ObjectKey, Version> parsed = new ConcurrentHashMap<>();

  ClientCertificateCache(OperatorCaches shared, ApiServiceCaches caches) {
    this.shared = shared;
    monitorsBySecret =
        caches.monitors.index(
            monitor ->
                Stream.ofNullable(monitor.specOrDefault().clientCertificate())
                    .map(APIServiceMonitorSpec.ClientCertificate::key)
                    .toList());
    caches.monitors.listenFromNow(change -> parsed.keySet().retainAll(monitorsBySecret.keys()));
  }

  ProbeClientCertificate of(APIServiceMonitor monitor, Instant now) {
    return ProbeClientCertificate.of(
        monitor, key -> shared.secrets().get(key).map(this::parse), shared.namespace(), now);
  }

  List<APIServiceMonitor> usersOf(ObjectKey secret) {
    return monitorsBySecret.get(secret);
  }

  private Parsed<TlsKeyPair> parse(Secret secret) {
    String version = secret.getMetadata().getResourceVersion();
    return parsed
        .compute(
            ObjectKey.of(secret),
            (key, known) ->
                known != null && known.resourceVersion().equals(version)
                    ? known
                    : new Version(version, TlsKeyPair.parse(secret)))
        .pair();
  }
}
