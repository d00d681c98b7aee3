package dev.portico.routing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.RouteTable;
import dev.portico.api.ServiceBackend;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Manifests;
import java.util.Arrays;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A RouteTable's readers do not trust it. */
class ParsedRouteTableTest {
  private static RouteTable table(String namespace, String created, String spec, String claimed) {
    return Manifests.parse(
        RouteTable.class,
        """
        metadata: {namespace: %s, name: web}
        spec: {source: {kind: Ingress, created: "%s"}, %s}
        status: {claims: [{loadBalancer: edge, hosts: [%s]}]}
        """,
        namespace,
        created,
        spec,
        claimed);
  }

  private static String route(String backend) {
    return "routes: [{host: a.test, match: Prefix, path: /, backend: {port: 80, protocol: HTTP, "
        + backend
        + "}}]";
  }

  private static Optional<RouteTarget> target(RouteTable... tables) {
    return Router.merge(
            Arrays.stream(tables).map(table -> ParsedRouteTable.of(table, "edge", false)).toList(),
            false,
            DomainPins.NONE)
        .route(HttpRequest.get("a.test", "/"))
        .map(Route::mainTarget);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "service: other/web",
        "service: web, portName: 'a b'",
        "service: web, externalName: outside.test"
      })
  void aBackendBeyondItsRightsAnswers503(String backend) {
    assertThat(target(table("shop", "2026-01-01T00:00:00Z", route(backend), "a.test")))
        .contains(RouteTarget.UNAVAILABLE);
  }

  @Test
  void malformedSourceRangesCloseTheRoute() {
    assertThat(
            target(
                table(
                    "shop",
                    "2026-01-01T00:00:00Z",
                    route("service: web") + ", options: {sourceRanges: [everyone]}",
                    "a.test")))
        .contains(RouteTarget.UNAVAILABLE);
  }

  @Test
  void aHostWithoutAClaimIsNotServed() {
    assertThat(target(table("shop", "2026-01-01T00:00:00Z", route("service: web"), "b.test")))
        .isEmpty();
  }

  @Test
  void ofTwoClaimsTheOlderNamespaceIsServed() {
    assertThat(
            target(
                table("a", "long ago", route("service: web"), "a.test"),
                table("b", "2026-01-01T00:00:00Z", route("service: web"), "a.test")))
        .contains(
            new RouteTarget.Endpoints(new ObjectKey("b", "web"), "", ServiceBackend.Protocol.HTTP));
  }
}
