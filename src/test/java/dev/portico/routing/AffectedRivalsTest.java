package dev.portico.routing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.Attachment;
import dev.portico.api.HostClaim;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.PathType;
import dev.portico.api.RouteMatch;
import dev.portico.api.RouteRule;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AffectedRivalsTest {
  private static final String EDGE = "edge";
  private static final Attachment ATTACHMENT = new Attachment(EDGE, EDGE, null, null);
  private static final List<String> HOSTS = List.of("a.test", "b.test");

  private final RouteTableIndex index = new RouteTableIndex();
  private final Map<ObjectKey, RouteTable> tables = new HashMap<>();
  private LoadBalancerClass loadBalancerClass = Manifests.loadBalancerClass(EDGE, "haproxy: {}");

  /** The claims are random too, as they may be after races, restores and changes of the class. */
  @ParameterizedTest
  @ValueSource(
      strings = {"", "shareHosts: true", "domains: [{domain: a.test, namespaces: [n1, n2]}]"})
  void everyTableWhoseDecisionChangesIsWoken(String settings) {
    loadBalancerClass = Manifests.loadBalancerClass(EDGE, "haproxy: {}, " + settings);
    Random random = new Random(20);
    int changed = 0;
    for (int round = 0; round < 5_000; round++) {
      ObjectKey key = new ObjectKey("n" + random.nextInt(3), "t" + random.nextInt(3));
      Map<ObjectKey, HostClaims> before = decideAll();

      AffectedRivals woken = put(key, random.nextInt(3) == 0 ? null : randomTable(key, random));

      for (Map.Entry<ObjectKey, HostClaims> after : decideAll().entrySet()) {
        ObjectKey other = after.getKey();
        if (!other.equals(key) && !after.getValue().equals(before.get(other))) {
          changed++;
          boolean onlyStatus = after.getValue().hosts().equals(before.get(other).hosts());
          assertThat(
                  woken.routes().contains(other) || (onlyStatus && woken.status().contains(other)))
              .as(
                  "round %d, %s: %s went from %s to %s",
                  round, key, other, before.get(other), after.getValue())
              .isTrue();
        }
      }
    }
    assertThat(changed).isGreaterThan(500);
  }

  @ParameterizedTest
  @CsvSource({"1, true, false", "1, true, true", "300, true, false", "300, false, false"})
  void oneMoreOnACrowdedHostWakesNobody(int namespaces, boolean allHold, boolean closing) {
    for (int i = 0; i < 300; i++) {
      ObjectKey key = new ObjectKey("n" + i % namespaces, "t" + (1000 + i));
      List<String> host = List.of("a.test");
      RouteTable table =
          table(
              key,
              i,
              host,
              "/" + i,
              "tls",
              closing ? host : List.of(),
              allHold || i == 0 ? host : List.of(),
              i);

      AffectedRivals woken = put(key, table);

      assertThat(woken.status()).isEmpty();
      // The second is the first to contest the host.
      assertThat(woken.routes()).hasSize(i == 1 && namespaces > 1 ? 1 : 0);
    }
  }

  private AffectedRivals put(ObjectKey key, RouteTable table) {
    Optional<RouteTable> after = Optional.ofNullable(table);
    Optional<RouteTable> before =
        Optional.ofNullable(table == null ? tables.remove(key) : tables.put(key, table));
    index.update(before, after);
    return AffectedRivals.of(
        Stream.concat(before.stream(), after.stream()).toList(),
        index,
        name -> Optional.of(loadBalancerClass));
  }

  private Map<ObjectKey, HostClaims> decideAll() {
    Map<ObjectKey, HostClaims> decisions = new HashMap<>();
    tables.forEach(
        (key, table) ->
            decisions.put(
                key,
                HostClaims.decide(
                    table,
                    ATTACHMENT,
                    loadBalancerClass.getSpec(),
                    index,
                    host -> Optional.empty(),
                    routeKey -> ObjectField.of(table, "spec"))));
    return decisions;
  }

  private static RouteTable randomTable(ObjectKey key, Random random) {
    List<String> hosts = HOSTS.stream().filter(host -> random.nextInt(3) > 0).toList();
    List<String> held = hosts.stream().filter(host -> random.nextInt(3) == 0).toList();
    return table(
        key,
        Math.floorMod(key.hashCode(), 4),
        hosts,
        "/" + random.nextInt(2),
        "tls" + random.nextInt(2),
        List.of(),
        held,
        random.nextInt(4));
  }

  private static RouteTable table(
      ObjectKey key,
      int created,
      List<String> hosts,
      String path,
      String secret,
      List<String> closed,
      List<String> held,
      int since) {
    RouteTableSpec asked =
        new RouteTableSpec(
            new RouteTableSpec.Source("Ingress", Instant.ofEpochSecond(created).toString()),
            List.of(ATTACHMENT),
            hosts.stream()
                .map(
                    host ->
                        RouteRule.unavailable(
                            new RouteMatch(host, PathType.PREFIX, path), secret, null))
                .toList(),
            null,
            null,
            List.of(new RouteTableSpec.Tls(secret, hosts, false)),
            null,
            null,
            null,
            closed);
    RouteTable table = new RouteTable();
    table.setMetadata(
        new ObjectMetaBuilder().withNamespace(key.namespace()).withName(key.name()).build());
    table.setSpec(
        asked.with(
            asked.source(),
            held.stream()
                .map(host -> new HostClaim(EDGE, host, Instant.ofEpochSecond(since).toString()))
                .toList()));
    return table;
  }
}
