package dev.portico.proxy;

import dev.portico.api.HaproxySettings;
import dev.portico.api.HaproxySettings.SecretName;
import dev.portico.api.HaproxySettings.TlsVersion;
import dev.portico.api.Listener;
import dev.portico.api.LoadBalancerClassSpec.DomainPin;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.LoadBalancerSpec.DefaultBackend;
import dev.portico.api.ServiceBackend;
import java.util.ArrayList;
import java.util.List;

/** Builds a LoadBalancer's spec. */
final class TestSettings {
  private final List<DomainPin> domains = new ArrayList<>();
  private final List<Listener> listeners = new ArrayList<>();
  private boolean shareHosts;
  private boolean allowExternalName;
  private boolean proxyProtocol;
  private boolean accessLog = true;
  private List<String> trustedProxies = List.of();
  private TlsVersion minTlsVersion = TlsVersion.TLS_1_2;
  private DefaultBackend defaultBackend;
  private SecretName defaultCertificate;

  TestSettings pinning(String domain, String... namespaces) {
    domains.add(new DomainPin(domain, List.of(namespaces)));
    return this;
  }

  TestSettings listening(String name, int port, int targetPort, Listener.Type protocol) {
    listeners.add(new Listener(name, port, targetPort, protocol));
    return this;
  }

  TestSettings sharingHosts() {
    shareHosts = true;
    return this;
  }

  TestSettings allowingExternalName() {
    allowExternalName = true;
    return this;
  }

  TestSettings proxyProtocol() {
    proxyProtocol = true;
    return this;
  }

  TestSettings withoutAccessLog() {
    accessLog = false;
    return this;
  }

  TestSettings trusting(String... proxies) {
    trustedProxies = List.of(proxies);
    return this;
  }

  TestSettings onlyTls13() {
    minTlsVersion = TlsVersion.TLS_1_3;
    return this;
  }

  TestSettings defaultBackend(String namespace, String service) {
    defaultBackend =
        new DefaultBackend(
            namespace, TestTable.service(service, ServiceBackend.Protocol.HTTP), null);
    return this;
  }

  TestSettings defaultCertificate(String namespace, String name) {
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
        TestTable.LOAD_BALANCER,
        null,
        null,
        shareHosts,
        allowExternalName,
        defaultBackend,
        haproxy,
        null,
        domains,
        listeners,
        null);
  }
}
