package dev.portico.operator.addresspool.allocation;

import static dev.portico.testing.PoolManifests.service;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.CreationOrder;
import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentNames;
import dev.portico.net.IpAddress;
import dev.portico.pool.ActivePools;
import dev.portico.pool.AnnouncedAddress;
import dev.portico.pool.ExternalIpIndex;
import dev.portico.pool.ExternalIpRules;
import dev.portico.pool.ServiceAddresses;
import dev.portico.pool.ServicesByAddress;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Manifests;
import dev.portico.testing.PoolManifests;
import io.fabric8.kubernetes.api.model.Service;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExternalIpRulesTest {
  private static final String REPLACE = "{mode: Replace}";

  private final SimulatedApiServer store = new SimulatedApiServer();

  @BeforeEach
  void addPools() {
    store.putPool(
        "open",
        "addresses: [192.0.2.1-192.0.2.3], allowExternalIPs: true, allowedNamespaces: [shop]");
    store.putPool("closed", "addresses: [192.0.2.9], announcement: {mode: Routed}");
    store.settle();
  }

  @ParameterizedTest
  @CsvSource({
    "shop, 192.0.2.50, is in no AddressPool",
    "shop, 192.0.2.9, 'AddressPool closed, which allows no external IPs'",
    "bank, 192.0.2.1, 'AddressPool open, which does not allow namespace bank'",
    "shop, 192.0.02.1, is not a plain IP address"
  })
  void aClaimNeedsAPoolThatAllowsItToTheNamespace(String namespace, String address, String why) {
    store.put(service(namespace + "/web", "externalIPs: ['%s']".formatted(address)));

    assertThat(events(REPLACE))
        .singleElement()
        .asString()
        .contains("ExternalIPNotAllowed", why, "so it is not served");
    assertThat(announced(namespace + "/web")).isEmpty();
  }

  @Test
  void onlySoManyPairsOfAddressAndPortAreJudged() {
    String ports =
        IntStream.rangeClosed(1, 2000)
            .mapToObj(port -> "{port: " + port + "}")
            .collect(Collectors.joining(", "));
    store.put(
        service(
            "shop/wide", "externalIPs: [192.0.2.1, 192.0.2.2, 192.0.2.3], ports: [" + ports + "]"));

    assertThat(events(REPLACE))
        .singleElement()
        .asString()
        .contains("192.0.2.3", "limit of 2 addresses");
    assertThat(announced("shop/wide")).containsExactly("192.0.2.1", "192.0.2.2");
  }

  @Test
  void theOldestAllowedServiceHoldsEachPort() {
    store.put(service("bank/forbidden", "externalIPs: [192.0.2.1]"));
    store.put(service("shop/headless", "externalIPs: [192.0.2.1], clusterIP: None"));
    store.put(service("shop/old", "externalIPs: [192.0.2.1]"));
    store.put(
        service(
            "shop/new",
            "externalIPs: [192.0.2.1], ports: [{port: 80}, {port: 80, protocol: UDP}, {port:"
                + " 81}]"));

    assertThat(events(REPLACE))
        .filteredOn(event -> !event.contains("Service bank/forbidden,"))
        .singleElement()
        .asString()
        .contains(
            "ExternalIPTaken: Service shop/new", "80/TCP of 192.0.2.1 belongs to Service shop/old");
    assertThat(announced("shop/new")).containsExactly("192.0.2.1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          shop | type: ClusterIP
          shop | externalIPs: [192.0.2.1], ports: [{port: 81}]
          shop | externalIPs: [192.0.2.1], clusterIP: None
          bank | externalIPs: [192.0.2.1]
          """)
  void theServiceThatIsServedKeepsItsPortAgainstAnOlderOne(String namespace, String before) {
    String old = namespace + "/old";
    store.put(service(old, before));
    store.put(service("shop/young", "externalIPs: [192.0.2.1]"));
    store.settle();
    store.put(service(old, "externalIPs: [192.0.2.1]"));
    store.putPool("open", "addresses: [192.0.2.1-192.0.2.3], allowExternalIPs: true");

    assertThat(announced(old)).as("before the operator has seen the edit").isEmpty();
    store.settle();
    assertThat(events(REPLACE))
        .singleElement()
        .asString()
        .contains("belongs to Service shop/young");
    assertThat(announced("shop/young")).containsExactly("192.0.2.1");

    store.put(service("shop/young", "type: ClusterIP"));
    store.settle();
    store.put(service("shop/young", "externalIPs: [192.0.2.1]"));
    store.settle();
    assertThat(announced(old)).containsExactly("192.0.2.1");
    assertThat(announced("shop/young")).isEmpty();
  }

  @Test
  void aTenantWithManyPortsNeitherOverfillsTheRecordNorPushesAnyoneOut() {
    store.putPool("open", "addresses: [192.0.2.0/24], allowExternalIPs: true");
    IntStream.range(0, 200).forEach(host -> store.put(service("bank/s" + host, "type: ClusterIP")));
    store.put(service("shop/web", "externalIPs: [192.0.2.250]"));
    store.dropPool("closed");
    store.settle();
    String ports =
        IntStream.rangeClosed(1, 250)
            .mapToObj(port -> "{port: " + port + "}")
            .collect(Collectors.joining(", "));
    IntStream.range(0, 200)
        .forEach(
            host ->
                store.put(
                    service(
                        "bank/s" + host,
                        "externalIPs: [192.0.2.%d], ports: [%s]".formatted(host, ports))));
    store.settle();

    assertThat(store.pool("open").getStatus().portHolders())
        .hasSizeBetween(100, 199)
        .anyMatch(holder -> holder.service().equals("shop/web"));
  }

  @Test
  void anOldServiceCannotCaptureANewerOnesLoadBalancerAddress() {
    store.put(service("shop/old", "type: ClusterIP"));
    store.put(PoolManifests.balanced("shop/new"));
    store.put(PoolManifests.balanced("bank/routed"));
    store.settle();
    store.put(service("shop/old", "externalIPs: [192.0.2.1]"));

    assertThat(events(REPLACE)).singleElement().asString().contains("belongs to Service shop/new");
    assertThat(announced("shop/old")).isEmpty();
    assertThat(announced("shop/new")).containsExactly("192.0.2.1");
    assertThat(store.addresses("bank/routed")).containsExactly("192.0.2.9");
    assertThat(announced("bank/routed")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
                                             |         | ExternalIPViolation
          {}                                 |         | ExternalIPViolation
          {}                                 | portico | ExternalIPNotAllowed
          {mode: Replace}                    |         | ExternalIPNotAllowed
          {mode: Replace}                    | other   | ExternalIPViolation
          {mode: Replace, externalIPs: None} |         | ExternalIPsDisabled
          {mode: Replace, externalIPs: All}  |         |
          {externalIPs: All}                 |         |
          """)
  void theEventDependsOnWhoProxiesTheService(String agent, String proxy, String reason) {
    Service service = service("shop/web", "externalIPs: [192.0.2.50]");
    if (proxy != null) {
      service.getMetadata().getLabels().put(NodeAgentNames.PROXY_NAME_LABEL, proxy);
    }
    store.put(service);

    assertThat(events(agent).stream().map(event -> event.split(":", 2)[0]))
        .containsExactlyElementsOf(Stream.ofNullable(reason).toList());
  }

  @Test
  void aClusterWithNeitherPoolsNorAgentsHearsNothing() {
    List<Service> services = List.of(service("shop/web", "externalIPs: [192.0.2.50]"));

    assertThat(ExternalIpNotices.of(services, ActivePools.NONE, Optional.empty())).isEmpty();
  }

  @Test
  void theIndexAgreesWithAFreshEvaluationAndNamesTheServicesThatChanged() {
    Random random = new Random(8554);
    List<IpAddress> addresses =
        Stream.of("192.0.2.1", "192.0.2.2", "192.0.2.9", "192.0.2.50")
            .map(text -> IpAddress.parse(text).orElseThrow())
            .toList();
    List<ServiceAddresses.Port> ports =
        List.of(new ServiceAddresses.Port("TCP", 53), new ServiceAddresses.Port("UDP", 53));
    ExternalIpIndex index = new ExternalIpIndex();
    Map<ObjectKey, ServiceAddresses> byService = new HashMap<>();
    ActivePools pools = ActivePools.NONE;
    Map<ObjectKey, Set<ExternalIpRules.Verdict>> before = Map.of();
    Map<ObjectKey, Set<String>> outrankedBefore = Map.of();
    for (int step = 0; step < 3000; step++) {
      ObjectKey key =
          new ObjectKey(random.nextBoolean() ? "shop" : "bank", "s" + random.nextInt(3));
      Set<ObjectKey> named;
      if (random.nextInt(10) == 0) {
        pools = random.nextInt(4) == 0 ? ActivePools.NONE : pools();
        named = index.update(pools);
      } else {
        ServiceAddresses use =
            new ServiceAddresses(
                new CreationOrder("" + random.nextInt(3), key),
                some(addresses, 10, random),
                some(addresses, 2, random),
                some(ports, 2, random));
        byService.compute(key, (unused, old) -> random.nextInt(5) == 0 ? null : use);
        named = index.update(key, Optional.ofNullable(byService.get(key)));
      }

      Map<ObjectKey, Set<ExternalIpRules.Verdict>> served = new HashMap<>();
      for (ServiceAddresses use : byService.values()) {
        for (ExternalIpRules.Verdict verdict :
            ExternalIpRules.evaluate(
                use,
                pools,
                address ->
                    byService.values().stream()
                        .filter(it -> it.all().contains(address))
                        .toList())) {
          assertThat(index.isServed(use.service(), verdict.address(), verdict.port()))
              .isEqualTo(verdict.isServed());
          if (verdict.isServed()) {
            served.computeIfAbsent(use.service(), unused -> new HashSet<>()).add(verdict);
          }
        }
      }
      Map<ObjectKey, Set<String>> outranked = outranked(byService.values(), pools, index);
      assertThat(named)
          .isEqualTo(
              Stream.concat(
                      differing(before, served).stream(),
                      differing(outrankedBefore, outranked).stream())
                  .collect(Collectors.toSet()));
      before = served;
      outrankedBefore = outranked;
    }
  }

  /** The ports that Services lose on load-balancer addresses, checked against the index. */
  private static Map<ObjectKey, Set<String>> outranked(
      Collection<ServiceAddresses> byService, ActivePools pools, ExternalIpIndex index) {
    Map<ObjectKey, Set<String>> lost = new HashMap<>();
    for (ServiceAddresses use : byService) {
      for (IpAddress address : use.loadBalancerIps()) {
        for (ServiceAddresses.Port port : use.ports()) {
          boolean loses =
              pools.covering(address).isPresent()
                  && byService.stream()
                      .anyMatch(
                          other ->
                              other.loadBalancerIps().contains(address)
                                  && other.ports().contains(port)
                                  && other.age().compareTo(use.age()) < 0);
          assertThat(index.isOutranked(use.service(), address, port)).isEqualTo(loses);
          if (loses) {
            lost.computeIfAbsent(use.service(), unused -> new HashSet<>())
                .add(address + " " + port);
          }
        }
      }
    }
    return lost;
  }

  private static Set<ObjectKey> differing(Map<ObjectKey, ?> one, Map<ObjectKey, ?> other) {
    return Stream.concat(one.keySet().stream(), other.keySet().stream())
        .filter(key -> !Objects.equals(one.get(key), other.get(key)))
        .collect(Collectors.toSet());
  }

  private static <T> List<T> some(List<T> all, int oneIn, Random random) {
    return all.stream().filter(unused -> random.nextInt(oneIn) == 0).toList();
  }

  private ActivePools pools() {
    return ActivePools.of(store.snapshot().pools());
  }

  private List<String> events(String agent) {
    return SimulatedApiServer.describe(
        ExternalIpNotices.of(
            store.snapshot().services(),
            pools(),
            Optional.ofNullable(agent)
                .map(spec -> Manifests.parse(NodeAgent.class, "spec: " + spec))));
  }

  private List<String> announced(String key) {
    return AnnouncedAddress.of(
            store.service(key), pools(), new ServicesByAddress(store.snapshot().services()))
        .stream()
        .map(each -> each.address().toString())
        .toList();
  }
}
