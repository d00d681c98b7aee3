package dev.portico.operator.addresspool;

import static dev.portico.testing.Cluster.eventually;
import static dev.portico.testing.PoolManifests.OF_POOL_CLASS;
import static dev.portico.testing.PoolManifests.awaitEvent;
import static dev.portico.testing.PoolManifests.awaitReason;
import static dev.portico.testing.PoolManifests.balanced;
import static dev.portico.testing.PoolManifests.pool;
import static dev.portico.testing.PoolManifests.service;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.api.AddressPool;
import dev.portico.api.NodeAgentNames;
import dev.portico.testing.Cluster;
import dev.portico.testing.FaultProxy;
import dev.portico.testing.Manifests;
import dev.portico.testing.PoolManifests;
import dev.portico.testing.Rig;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceAccount;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AddressPoolIT {
  private final Rig rig = Rig.shared();
  private final Cluster cluster = rig.cluster;
  private final List<HasMetadata> made = new ArrayList<>();

  @AfterEach
  void removeAll() {
    if (!made.isEmpty()) {
      cluster.deleteAndWait(made.toArray(HasMetadata[]::new));
    }
  }

  @Test
  void anAddressPassesToAWaitingServiceAndItsPoolOutlastsIt() {
    AddressPool pool = poolFor("pool-life", "addresses: [198.19.99.101]");
    Service first = make(balanced("pool-life/first"));
    awaitAddress(first, "198.19.99.101");
    Service second = make(balanced("pool-life/second"));
    awaitEvent(cluster, second, "PoolExhausted", "AddressPool pool-life");
    assertThat(cluster.kubectl("", "get", "addresspool", "pool-life").orThrow())
        .containsPattern("198.19.99.101\"] +0 +1 +True");
    assertThat(rig.operator().metric("portico_pool_addresses", "pool-life", "used")).isEqualTo(1);

    cluster.apply(service("pool-life/first", "type: ClusterIP"));
    awaitAddress(second, "198.19.99.101");
    awaitEvent(cluster, second, "AddressAssigned", "198.19.99.101");
    eventually(() -> assertThat(PoolManifests.reason(cluster.reread(first))).isEmpty());

    cluster.delete(pool);
    assertThat(awaitReason(cluster, pool, "AddressesInUse").message()).contains("pool-life/second");
    cluster.delete(second);
    eventually(() -> assertThat(cluster.reread(pool)).isNull());
  }

  @Test
  void aServiceComesBackFromABackupWithItsAddressAndMovesOnlyWhenItsRequestIsEdited() {
    String key = "pool-backup/web";
    cluster.namespace("pool-backup");
    Service service =
        make(service(key, "type: LoadBalancer", "metallb.io/loadBalancerIPs: 198.19.99.107"));
    rig.setStatus(service, "{loadBalancer: {ingress: [{ip: 198.19.99.108}]}}");
    poolFor("pool-backup", "addresses: [198.19.99.106-198.19.99.109], serveClassless: true");
    awaitEvent(cluster, service, "AddressNotAsRequested", "it asks for 198.19.99.107");
    eventually(
        () ->
            assertThat(PoolManifests.reason(cluster.reread(service)))
                .isEqualTo("AddressNotAsRequested"));

    Service restored = service(key, "type: LoadBalancer");
    restored.getMetadata().setAnnotations(cluster.reread(service).getMetadata().getAnnotations());
    cluster.deleteAndWait(service);
    cluster.client().resource(restored).create();
    awaitAddress(service, "198.19.99.108");

    // As kubectl replace does, this drops the record.
    eventually(
        () ->
            cluster
                .client()
                .resource(
                    service(key, "type: LoadBalancer", "metallb.io/loadBalancerIPs: 198.19.99.109"))
                .update());
    awaitAddress(service, "198.19.99.109");
  }

  @Test
  void aDualStackServiceGetsAnAddressOfEachFamily() {
    AddressPool pool = poolFor("pool-dual", "addresses: [198.19.99.105, '2001:db8:d0::/48']");
    Service service =
        make(
            service(
                "pool-dual/web",
                OF_POOL_CLASS + ", ipFamilyPolicy: RequireDualStack",
                "portico.dev/addresses: '2001:DB8:D0::0:53'"));

    awaitAddress(service, "198.19.99.105", "2001:db8:d0::53");
    assertThat(cluster.reread(pool).getStatus().ipv6().free())
        .isEqualTo("1208925819614629174706175");
  }

  @Test
  void poolsOverTheClustersAddressesAreRefusedUntilThoseGo() {
    assertThat(refusal("over-services", "198.18.200.0/24")).contains("ServiceCIDR kubernetes");

    Node node =
        make(
            Manifests.parse(
                Node.class, "--- {metadata: {name: pooled}, spec: {podCIDRs: [198.19.250.0/24]}}"));
    assertThat(refusal("over-pods", "198.19.250.7")).contains("podCIDRs of Node pooled");

    AddressPool pool = poolFor("over-node", "addresses: [198.19.99.110-198.19.99.119]");
    awaitReason(cluster, pool, "Ready");
    rig.setStatus(node, "{addresses: [{type: InternalIP, address: 198.19.99.111}]}");
    assertThat(awaitReason(cluster, pool, "CoversClusterAddress").message())
        .contains("198.19.99.111, which is an address of Node pooled");
    cluster.delete(node);
    awaitReason(cluster, pool, "Ready");

    cluster.apply(
        Manifests.parse(ServiceAccount.class, "metadata: {namespace: over-node, name: default}"));
    Pod pod =
        make(
            Manifests.parse(
                Pod.class,
                "--- {metadata: {namespace: over-node, name: p}, spec: {containers: [{name: c,"
                    + " image: i}]}}"));
    rig.setStatus(pod, "{podIP: 198.19.99.112, podIPs: [{ip: 198.19.99.112}]}");
    assertThat(awaitReason(cluster, pool, "CoversClusterAddress").message())
        .contains("an address of Pod over-node/p");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          addresses: []                                                          | spec.addresses
          addresses: [192.0.2.1-9]                                               | write each as
          addresses: [192.0.2.1], allowedNamespaces: [A]                         | allowedNamespaces
          addresses: [192.0.2.1], announcement: {mode: Routed, interfaces: [a]}  | only to mode Layer2
          addresses: [192.0.2.1], announcement: {interfaces: [-a]}               | interfaces
          """)
  void theApiServerRefusesMalformedPools(String spec, String message) {
    assertThatThrownBy(() -> cluster.apply(pool("malformed", spec))).hasMessageContaining(message);
  }

  @Test
  void anAddressWhoseWriteFailsIsKeptForItsServiceAndHoldsUpNoOther() {
    poolFor("pool-doubt", "addresses: [198.19.99.121-198.19.99.123]");
    Service unsure;
    try (FaultProxy.Rule lost =
        rig.proxy.failOnce(
            request -> request.uri().contains("/services/unsure/status"),
            FaultProxy.Fault.status(504, "Timeout", "").afterApplying())) {
      unsure = make(balanced("pool-doubt/unsure"));
      lost.awaitHit();
    }
    Service stuck;
    try (FaultProxy.Rule failing =
        rig.proxy.fail(
            request -> request.uri().contains("/services/stuck/status"),
            FaultProxy.Fault.status(409, "Conflict", ""))) {
      stuck = make(balanced("pool-doubt/stuck"));
      failing.awaitHit();
      awaitAddress(make(balanced("pool-doubt/next")), "198.19.99.123");
    }
    awaitAddress(stuck, "198.19.99.122");
    awaitAddress(unsure, "198.19.99.121");
  }

  @Test
  void yieldsAClasslessServiceToWhateverKeepsRemovingItsAddress() {
    poolFor("pool-rival", "addresses: [198.19.99.131], serveClassless: true");
    Service service = make(service("pool-rival/web", "type: LoadBalancer"));
    for (int round = 0; round < 4; round++) {
      awaitAddress(service, "198.19.99.131");
      rig.setStatus(service, "{loadBalancer: {ingress: null}}");
    }

    awaitEvent(cluster, service, "OtherAllocator");
    assertThat(PoolManifests.addresses(cluster.reread(service))).isEmpty();
  }

  @Test
  void aLoadBalancerClassGetsTheAddressThatItAsksFor() {
    make(pool("for-haproxy", "addresses: [198.19.99.140/30], assignment: OnRequest"));
    make(
        Manifests.loadBalancerClass(
            "pooled",
            "haproxy: {exposure: {loadBalancerClass: portico.dev/pool,"
                + " serviceAnnotations: {portico.dev/addresses: 198.19.99.142}}}"));
    make(Manifests.ingressClass("pooled", "pooled"));

    eventually(
        () ->
            assertThat(cluster.loadBalancer("pooled").statusOrEmpty().addresses())
                .containsExactly("198.19.99.142"));
    made.add(rig.addPod("pooled", Rig.readyOn("192.0.2.5")));
    eventually(
        () ->
            assertThat(cluster.awaitCondition("pooled", "Ready", "AddressNotAnnounced").message())
                .containsPattern("No (agent|node) .* announce 198.19.99.142"));
    cluster.apply(
        pool(
            "for-haproxy",
            "addresses: [198.19.99.140/30], assignment: OnRequest, announcement: {mode: Routed}"));
    cluster.awaitCondition("pooled", "Ready", "Ready");
    eventually(
        () -> {
          Supplier<List<FaultProxy.Request>> writes =
              rig.proxy.recording(
                  request ->
                      request.isWrite()
                          && (request.isFor("addresspools") || request.isFor("services")));
          Cluster.steadily(Duration.ofSeconds(1), () -> assertThat(writes.get()).isEmpty());
        });
  }

  @Test
  void aClaimThatKubeProxyWouldServeIsReported() {
    poolFor("pool-claim", "addresses: [198.19.99.151], allowExternalIPs: true");
    Service claim = make(service("pool-claim/web", "externalIPs: [198.19.99.152]"));

    awaitEvent(
        cluster, claim, "ExternalIPViolation", "198.19.99.152 is in no AddressPool", "kube-proxy");
  }

  @Test
  void aClaimThatTheAgentsDoNotServeSaysWhy() {
    poolFor("pool-refused", "addresses: [198.19.99.153], allowExternalIPs: true");
    List<Service> claims =
        Stream.of("a", "b")
            .map(
                name ->
                    service("pool-refused/" + name, "externalIPs: [198.19.99.153, 198.19.99.154]"))
            .toList();
    for (Service claim : claims) {
      claim
          .getMetadata()
          .setLabels(Map.of(NodeAgentNames.PROXY_NAME_LABEL, NodeAgentNames.PROXY_NAME));
      make(claim);
    }

    awaitEvent(
        cluster, claims.get(0), "ExternalIPNotAllowed", "198.19.99.154 is in no AddressPool");
    awaitEvent(cluster, claims.get(1), "ExternalIPTaken", "belongs to Service pool-refused/a");
  }

  private String refusal(String name, String addresses) {
    AddressPool pool = poolFor(name, "addresses: [" + addresses + "]");
    return awaitReason(cluster, pool, "CoversClusterAddress").message();
  }

  private AddressPool poolFor(String namespace, String spec) {
    return make(
        pool(cluster.namespace(namespace), spec + ", allowedNamespaces: [" + namespace + "]"));
  }

  private <T extends HasMetadata> T make(T object) {
    cluster.apply(object);
    made.add(object);
    return object;
  }

  private void awaitAddress(Service service, String... addresses) {
    eventually(
        () ->
            assertThat(PoolManifests.addresses(cluster.reread(service)))
                .containsExactly(addresses));
  }
}
