package dev.portico.operator.loadbalancer.gcp;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Manifests;
import dev.portico.testing.RoutingCase;
import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.CloudTraffic;
import dev.portico.testing.gcp.FakeCloud;
import dev.portico.testing.gcp.OfflineCloud;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Service;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The routing cases, by evaluating the URL map. */
class CloudRoutingTest {
  /** Where the cloud forces another answer. docs/google-cloud.md lists these. */
  private static final Map<String, String> FORCED =
      Map.ofEntries(
          Map.entry("specification-hosts baz.bar.foo.com/", "shop/wildcard:http"),
          Map.entry("specification-hosts exact.foo.com./", CloudTraffic.EMPTY),
          Map.entry("unusual-paths shop.test/caf%c3%a9", "shop/a:http"),
          Map.entry("unusual-paths shop.test/%7Euser/a%20b", "shop/a:http"),
          Map.entry("host-precedence a.b.shop.test/", "shop/wildcard:http"),
          Map.entry("protection-fails-closed shop.test/%61dmin", "shop/a:http"),
          Map.entry("protection-fails-closed shop.test//admin", "shop/a:http"),
          Map.entry("protection-fails-closed shop.test/x/../admin/", "shop/a:http"),
          Map.entry("held-hosts a.my_db.s.test/", "shop/a:http"),
          Map.entry("pinned-domains-unserved a.b.team.test/", "team/b:http"),
          Map.entry("pinned-domains-unserved a_b.c.team.test/", "team/b:http"));

  @ParameterizedTest
  @MethodSource("dev.portico.testing.RoutingCase#all")
  void requestsGoWhereTheyGoOnHaproxy(RoutingCase routingCase) {
    OfflineCloud offline = new OfflineCloud(0);
    offline.cluster.put(onGcp(Manifests.loadBalancerClass(OfflineCloud.CLASS, "haproxy: {}")));
    for (HasMetadata object : routingCase.input()) {
      if (object instanceof Service service && service.getSpec().getExternalName() == null) {
        offline.expose(service);
      } else {
        offline.cluster.put(object instanceof LoadBalancerClass given ? onGcp(given) : object);
      }
    }
    String first =
        offline.settle().cluster.ingresses().stream()
            .map(ObjectKey::toString)
            .filter(key -> !offline.cluster.table(key).getSpec().attachments().isEmpty())
            .findFirst()
            .orElseThrow();

    Map<String, String> expected = new LinkedHashMap<>(routingCase.expected().requests());
    expected.replaceAll(
        (request, answer) ->
            FORCED.getOrDefault(
                routingCase + " " + request,
                answer.matches("404|503") ? CloudTraffic.EMPTY : answer));
    assertThat(routingCase.answers((host, path) -> offline.answer(first, host, path)))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"a.test", "a.test:80", "a.test:443", "x.w.test:80"})
  void anInternalLoadBalancerMatchesAHostWithItsPort(String host) {
    OfflineCloud offline =
        new OfflineCloud(0).withClass(OfflineCloud.INTERNAL, "").services("shop", "a", "b");

    offline.put(
        TestIngress.named("shop", "web")
            .route("a.test", "/", "a")
            .route("*.w.test", "/", "a")
            .defaultBackend("b"));

    assertThat(offline.answer("shop/web", host, "/")).isEqualTo("shop/a:http");
  }

  /** With haproxy's defaults spelt out. */
  private static LoadBalancerClass onGcp(LoadBalancerClass given) {
    ObjectMapper json = new ObjectMapper();
    ObjectNode spec = json.valueToTree(given.getSpec());
    spec.remove("haproxy");
    spec.putObject("gcp").put("project", FakeCloud.PROJECT).put("cluster", "test");
    spec.set("sharing", json.valueToTree(given.getSpec().sharingOrDefault()));
    spec.set("implementationSpecificPaths", json.valueToTree(given.getSpec().pathStyleOrDefault()));
    given.setSpec(json.convertValue(spec, LoadBalancerClassSpec.class));
    return given;
  }
}
