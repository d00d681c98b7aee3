package dev.portico.dataplane.haproxy;

import dev.portico.api.Backend;
import dev.portico.api.HaproxySettings;
import dev.portico.api.HaproxySettings.SecretName;
import dev.portico.api.HaproxySettings.TlsVersion;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.LoadBalancerSpec.DefaultBackend;
import java.util.List;

/** Builds a LoadBalancer's spec. */
final class Settings {
  private boolean shareHosts;
  private boolean allowExternalName;
  private boolean proxyProtocol;
  private boolean accessLog = true;
  private List<String> trustedProxies = List.of();
  private TlsVersion minTlsVersion = TlsVersion.TLS_1_2;
  private DefaultBackend defaultBackend;
  private SecretName defaultCertificate;

  Settings sharingHosts() {
    shareHosts = true;
    return this;
  }

  Settings allowingExternalName() {
    allowExternalName = true;
    return this;
  }

  Settings proxyProtocol() {
    proxyProtocol = true;
    return this;
  }

  Settings withoutAccessLog() {
    accessLog = false;
    return this;
  }

  Settings trusting(String... proxies) {
    trustedProxies = List.of(proxies);
    return this;
  }

  Settings onlyTls13() {
    minTlsVersion = TlsVersion.TLS_1_3;
    return this;
  }

  Settings defaultBackend(String namespace, String service) {
    defaultBackend =
        new DefaultBackend(namespace, Table.service(service, Backend.Protocol.HTTP), null);
    return this;
  }

  Settings defaultCertificate(String namespace, String name) {
    defaultCertificate = new SecretName(namespace, name);
    return this;
  }

  LoadBalancerSpec build() {
    HaproxySettings haproxy =
        new HaproxySettings(
            null,
            null,
            null,
            null,
            null,
            null,
            proxyProtocol,
            trustedProxies,
            defaultCertificate,
            minTlsVersion,
            accessLog);
    return new LoadBalancerSpec(
        Table.LOAD_BALANCER,
        null,
        null,
        shareHosts,
        allowExternalName,
        defaultBackend,
        haproxy,
        null);
  }
}
