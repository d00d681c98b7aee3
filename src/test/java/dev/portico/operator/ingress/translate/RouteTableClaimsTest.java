package dev.portico.operator.ingress.translate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.HostClaim;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.OfflineCluster;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RouteTableClaimsTest {
  private static final String HOST = "shop.test";
  private static final String HOLDER = "shop/web";
  private static final String RIVAL = "a-rival/web";

  private final OfflineCluster cluster =
      new OfflineCluster().services("shop", "web").services("a-rival", "web");

  @BeforeEach
  void anOlderIngressIsRefused() {
    TestIngress rival = TestIngress.named("a-rival", "web").route("own.test", "/", "web");
    cluster.put(rival).put(TestIngress.named("shop", "web").route(HOST, "/", "web"));
    cluster.put(rival.route(HOST, "/", "web"));
  }

  @Test
  void aHostAndAnAgeOutlastTheStatusAndTheIngress() {
    RouteTableSpec before = cluster.table(HOLDER).getSpec();
    cluster.all(RouteTable.class).forEach(table -> table.setStatus(null));
    cluster
        .all(Ingress.class)
        .forEach(each -> each.getMetadata().setCreationTimestamp("2999-01-01T00:00:00Z"));

    assertHeld();
    assertThat(cluster.table(HOLDER).getSpec()).isEqualTo(before);
  }

  @Test
  void claimsThatAreOnlyInTheStatusMoveIntoTheSpec() {
    cluster.all(RouteTable.class).forEach(table -> setClaims(table, List.of()));
    assertThat(cluster.answer(HOST, "/")).isEqualTo("shop/web:http");

    assertHeld();
  }

  @ParameterizedTest
  @CsvSource({"2999-01-01T00:00:00Z", "no time"})
  void aLaterClaimIsWithdrawn(String since) {
    setClaims(cluster.table(RIVAL), List.of(new HostClaim("portico", HOST, since)));

    assertHeld();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          old,shop.test=shop/web            | 599 | true
          old,shop.test=shop/web            | 600 | false
          new,shop.test=shop/web            | 0   | false
          old,shop.test=a-rival/web         | 0   | false
          old,shop.test=Shop/web,=,shop.test | 0  | false
          """)
  void onlyARestoredIngressWaitsAndOnlyForAnother(String note, int ageSeconds, boolean waits) {
    Ingress ingress =
        TestIngress.named("a-rival", "web")
            .annotated(StoredNames.HOST_HOLDERS_ANNOTATION, note)
            .build();
    ingress.getMetadata().setUid("new");
    ingress.getMetadata().setCreationTimestamp(Instant.EPOCH.toString());

    HostOwnersAnnotation noted =
        HostOwnersAnnotation.ofRestored(ingress, Instant.ofEpochSecond(ageSeconds));

    assertThat(noted.otherThan("a-rival", HOST).map(ObjectKey::toString).orElse(""))
        .isEqualTo(waits ? HOLDER : "");
  }

  private void assertHeld() {
    cluster.operator.settle(Instant.now());
    assertThat(cluster.answer(HOST, "/")).isEqualTo("shop/web:http");
    assertThat(cluster.reasons(RIVAL)).containsExactly("HostTaken");
    assertThat(cluster.table(HOLDER).getSpec().claims())
        .extracting(HostClaim::host)
        .containsExactly(HOST);
    assertThat(cluster.table(RIVAL).getStatus().hostsOn("portico")).containsExactly("own.test");
  }

  private static void setClaims(RouteTable table, List<HostClaim> claims) {
    table.setSpec(table.getSpec().with(table.getSpec().source(), claims));
  }
}
