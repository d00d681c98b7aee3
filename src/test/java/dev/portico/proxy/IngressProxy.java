package dev.portico.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.portico.api.LoadBalancer;
import dev.portico.api.RouteTable;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.ParsedRouteTable;
import dev.portico.routing.PasswordFile;
import dev.portico.testing.EchoBackend;
import dev.portico.testing.HttpCall;
import dev.portico.testing.Manifests;
import dev.portico.testing.OfflineCluster;
import dev.portico.testing.Processes;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A real HAProxy behind the operator's pure functions, for tests that go from an Ingress to a
 * request. Each test starts without Ingresses, and must end without a reload.
 */
final class IngressProxy
    implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback {
  static final String HOST = "shop.test";
  static final String NGINX = "nginx.ingress.kubernetes.io/";

  OfflineCluster cluster;
  TestProxy proxy;

  /** The pods of the Services web and other. */
  EchoBackend web;

  EchoBackend other;

  private final String classSpec;
  private final Set<ObjectKey> tables = new HashSet<>();
  private int reloads;

  IngressProxy(String classSpec) {
    this.classSpec = classSpec;
  }

  @Override
  public void beforeAll(ExtensionContext context) {
    proxy = new TestProxy(Processes.scratchDirectory(), 128).start();
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    cluster = new OfflineCluster().withClass(classSpec);
    sync();
    web = service("web");
    other = service("other");
    reloads = proxy.reloads();
  }

  @Override
  public void afterEach(ExtensionContext context) {
    assertThat(proxy.reloads()).as("reloads").isEqualTo(reloads);
  }

  @Override
  public void afterAll(ExtensionContext context) {
    proxy.close();
  }

  /** With annotations as lines of "name: value". A name without a prefix is ingress-nginx's. */
  static TestIngress ingress(String name, String annotations) {
    TestIngress ingress = TestIngress.named("shop", name);
    annotations
        .lines()
        .map(line -> line.split(": ", 2))
        .forEach(
            parts -> ingress.annotated((parts[0].contains("/") ? "" : NGINX) + parts[0], parts[1]));
    return ingress;
  }

  /** One Ingress that sends all of the host to web. */
  void serve(String annotations) {
    put(ingress("shop", annotations).route(HOST, "/", "web"));
  }

  void put(TestIngress... ingresses) {
    Stream.of(ingresses).forEach(cluster::put);
    sync();
  }

  void put(HasMetadata object) {
    cluster.put(object);
    sync();
  }

  /** Takes keys and values in turn. */
  void secret(String name, String... entries) {
    SecretBuilder secret =
        new SecretBuilder().withNewMetadata().withNamespace("shop").withName(name).endMetadata();
    for (int i = 0; i < entries.length; i += 2) {
      secret.addToData(
          entries[i], Base64.getEncoder().encodeToString(entries[i + 1].getBytes(UTF_8)));
    }
    put(secret.build());
  }

  /** The data is YAML in flow style, without the braces. */
  void configMap(String name, String data) {
    put(
        Manifests.parse(
            ConfigMap.class, "metadata: {namespace: shop, name: %s}\ndata: {%s}", name, data));
  }

  EchoBackend service(String name) {
    return service(name, Protocol.HTTP);
  }

  EchoBackend service(String name, Protocol protocol) {
    cluster.services("shop", name);
    EchoBackend pod = proxy.pod(name, TestProxy.POD_ADDRESS, protocol);
    proxy.endpoints("shop/" + name, pod);
    return pod;
  }

  HttpCall http(String path) {
    return proxy.http(HOST, path);
  }

  HttpCall https(String path) {
    return proxy.https(HOST, path);
  }

  /** The backend's name, or the status. */
  String get(String path) {
    return proxy.get(HOST, path);
  }

  List<String> reasons(String ingress) {
    return cluster.reasons("shop/" + ingress);
  }

  /** For a test of what does reload. */
  void awaitReload() {
    await().until(() -> proxy.reloads() > reloads);
    reloads++;
  }

  void sync() {
    LoadBalancer loadBalancer = cluster.all(LoadBalancer.class).get(0);
    Map<ObjectKey, Optional<ParsedRouteTable>> changes = new HashMap<>();
    tables.forEach(key -> changes.put(key, Optional.empty()));
    KubernetesSerialization json = new KubernetesSerialization();
    for (RouteTable table : cluster.all(RouteTable.class)) {
      // The operator waits until what is stored equals what it has planned.
      assertThat(json.clone(table).getSpec()).isEqualTo(table.getSpec());
      changes.put(
          ObjectKey.of(table),
          Optional.of(
              ParsedRouteTable.onHaproxy(json.clone(table), loadBalancer.getMetadata().getName())));
      table
          .keyPairSecrets()
          .forEach(
              key ->
                  cluster
                      .secret(key)
                      .ifPresent(
                          secret ->
                              proxy.secret(
                                  key.toString(),
                                  text(secret, "tls.crt"),
                                  text(secret, "tls.key"))));
      table
          .passwordFiles()
          .forEach(
              auth ->
                  proxy.passwords(
                      StoredNames.passwordsCopy(ObjectKey.parse(auth.secret()), auth.keyPerUser()),
                      cluster
                          .secret(ObjectKey.parse(auth.secret()))
                          .map(secret -> PasswordFile.of(secret.getData(), auth.keyPerUser()))));
    }
    tables.addAll(changes.keySet());
    proxy.sync(loadBalancer.getSpec(), changes);
  }

  private static String text(Secret secret, String key) {
    return new String(Base64.getDecoder().decode(secret.getData().get(key)), UTF_8);
  }
}
