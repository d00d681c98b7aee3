package dev.portico.operator.loadbalancer.gcp.resources;

import dev.portico.api.configconnector.Compute;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import java.util.Arrays;
import java.util.function.Supplier;

/** What the provider makes, in the order of creation. The codes are part of stored names. */
public enum CloudKind {
  ADDRESS("ip", Compute.Address.class, Compute.Address::new),
  FIREWALL("fw", Compute.Firewall.class, Compute.Firewall::new),
  INSTANCE_GROUP("ig", Compute.InstanceGroup.class, Compute.InstanceGroup::new),
  HEALTH_CHECK("hc", Compute.HealthCheck.class, Compute.HealthCheck::new),
  SECRET("se", Secret.class, Secret::new),
  CERTIFICATE("cr", Compute.SslCertificate.class, Compute.SslCertificate::new),
  MANAGED_CERTIFICATE(
      "mc", Compute.ManagedSslCertificate.class, Compute.ManagedSslCertificate::new),
  BACKEND_SERVICE("be", Compute.BackendService.class, Compute.BackendService::new),
  URL_MAP("um", Compute.UrlMap.class, Compute.UrlMap::new),
  HTTP_PROXY("tp", Compute.TargetHttpProxy.class, Compute.TargetHttpProxy::new),
  HTTPS_PROXY("ts", Compute.TargetHttpsProxy.class, Compute.TargetHttpsProxy::new),
  FORWARDING_RULE("fr", Compute.ForwardingRule.class, Compute.ForwardingRule::new);

  private final String code;
  private final Class<? extends HasMetadata> type;

  @SuppressWarnings("ImmutableEnumChecker") // a constructor reference has no state
  private final Supplier<HasMetadata> constructor;

  CloudKind(String code, Class<? extends HasMetadata> type, Supplier<HasMetadata> constructor) {
    this.code = code;
    this.type = type;
    this.constructor = constructor;
  }

  public Class<? extends HasMetadata> type() {
    return type;
  }

  String code() {
    return code;
  }

  HasMetadata newObject() {
    return constructor.get();
  }

  static CloudKind of(HasMetadata object) {
    return Arrays.stream(values())
        .filter(kind -> kind.type.isInstance(object))
        .findFirst()
        .orElseThrow();
  }
}
