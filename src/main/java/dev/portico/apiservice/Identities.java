package dev.portico.apiservice;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.APIServiceMonitorSpec;
import dev.portico.api.ObjectKey;
import dev.portico.apiservice.plan.Identity;
import dev.portico.kube.OperatorCaches;
import dev.portico.kube.watch.Index;
import dev.portico.routing.Parsed;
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
final class Identities {
  private record Version(String resourceVersion, Parsed<TlsKeyPair> pair) {}

  private final OperatorCaches shared;
  private final Index<ObjectKey, APIServiceMonitor> monitorsBySecret;
  private final Map<ObjectKey, Version> parsed = new ConcurrentHashMap<>();

  Identities(OperatorCaches shared, ApiCaches caches) {
    this.shared = shared;
    monitorsBySecret =
        caches.monitors.index(
            monitor ->
                Stream.ofNullable(monitor.specOrDefault().clientCertificate())
                    .map(APIServiceMonitorSpec.ClientCertificate::key)
                    .toList());
    caches.monitors.listenFromNow(change -> parsed.keySet().retainAll(monitorsBySecret.keys()));
  }

  Identity of(APIServiceMonitor monitor, Instant now) {
    return Identity.of(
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
