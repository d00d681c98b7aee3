package dev.portico.operator.loadbalancer.gcp;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.api.gke.ServiceNetworkEndpointGroup;
import dev.portico.operator.ingress.gke.CloudEndpoints;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Manifests;
import dev.portico.testing.TestIngress;
import dev.portico.testing.gcp.CloudTraffic;
import dev.portico.testing.gcp.FakeCloud;
import dev.portico.testing.gcp.GcpRig;
import dev.portico.testing.gcp.NegController;
import dev.portico.testing.gcp.OfflineCloud;
import io.fabric8.kubernetes.api.model.Service;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Backend services, through what Config Connector drops and the cloud is slow to do. */
class CloudBackendsTest {
  private static final String WEB = "shop/web";
  private static final String HOST = "shop.test";
  private final OfflineCloud offline = new OfflineCloud(0).services("shop", "a", "b");

  @Test
  void aBackendServiceWaitsForItsGroupsAndHoldsUpNoOtherRoute() {
    Service late = Manifests.service("shop", "late");
    late.getMetadata().getAnnotations().put(CloudEndpoints.NEG, GcpRig.EXPOSED);
    offline.cluster.put(late);
    offline.put(web("a").route(HOST, "/late", "late"));
    assertThat(offline.answer(WEB, HOST, "/")).isEqualTo("shop/a:http");
    assertThat(offline.names())
        .isNotEmpty()
        .noneMatch(name -> name.startsWith("portico-be-shop-late"));

    assertThat(offline.add(late).settle().answer(WEB, HOST, "/late")).isEqualTo("shop/late:http");
  }

  @Test
  void aListOfGroupsThatBecameEmptyFillsAgain() {
    offline.put(web("a"));
    ServiceNetworkEndpointGroup record =
        offline.cluster.endpointGroupsOf(ObjectKey.parse("shop/a")).get(0);
    offline.cluster.put(
        NegController.record(
            ObjectKey.parse("shop/a"), 80, record.getMetadata().getName(), List.of()));
    assertThat(offline.settle().answer(WEB, HOST, "/")).isEqualTo(CloudTraffic.EMPTY);

    offline.cluster.put(record);
    assertThat(offline.settle().answer(WEB, HOST, "/")).isEqualTo("shop/a:http");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"defaultTtl: 0", "maxTtl: 0", "defaultTtl: 0, cacheMode: FORCE_CACHE_ALL"})
  void aLifetimeOfZeroCachesNothing(String setting) {
    offline.put(web("a"));
    configure("cdn: {enabled: true, " + setting + "}");

    assertThat(backendService().path("enableCdn").asBoolean()).isFalse();
    assertThat(offline.cluster.problems(WEB).toString())
        .contains("NoEffect", "Ttl", "nothing is cached");
  }

  @Test
  void otherZerosComeAsNearAsTheyCan() {
    offline.put(web("a"));
    assertThat(backendService().path("connectionDrainingTimeoutSec").asInt()).isZero();
    configure("connectionDraining: {drainingTimeoutSec: 60}");
    configure("logging: {enable: true, sampleRate: 0}, cdn: {enabled: true, clientTtl: 0}");

    assertThat(
            Stream.of(
                    "/connectionDrainingTimeoutSec",
                    "/logConfig/enable",
                    "/enableCdn",
                    "/cdnPolicy/clientTtl")
                .map(field -> backendService().at(field).asText()))
        .containsExactly("1", "false", "true", "1");
    assertThat(offline.cluster.problems(WEB).toString()).contains("clientTtl", "1 s");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aNewBackendServiceIsCheckedBeforeTheSwitchAndTheOldOneOutlivesIt(boolean sameService) {
    offline.put(web("a"));
    String old = routedTo();
    List<Instant> switched = new ArrayList<>();
    offline.always(
        () -> {
          if (!routedTo().equals(old)) {
            switched.add(offline.cloud.now());
            assertThat(offline.cloud.checkedFor(routedTo()))
                .isGreaterThanOrEqualTo(Duration.ofMinutes(1));
          }
          if (offline.cloud.get(old).isEmpty()) {
            assertThat(offline.cloud.now()).isAfter(switched.get(0).plusSeconds(60));
          }
        });

    offline.put(sameService ? web("a").annotated("portico.dev/response-timeout", "5s") : web("b"));

    assertThat(offline.cloud.get(old)).isEmpty();
    assertThat(offline.cloud.all("urlMaps").toString()).doesNotContain(".invalid");
  }

  @Test
  void aProtectionDoesNotWaitForHealthChecks() {
    offline.cloud.seed(FakeCloud.global("securityPolicies", "armor"));
    offline.put(web("a"));
    Instant start = offline.cloud.now();
    offline.always(
        () ->
            assertThat(
                    backendService().has("securityPolicyRef") || offline.cloud.now().equals(start))
                .isTrue());

    configure("securityPolicy: {name: armor}");

    assertThat(backendService().has("securityPolicyRef")).isTrue();
  }

  @Test
  void norDoesARouteWhoseOldServiceIsGone() {
    offline.put(web("a"));
    Instant start = offline.cloud.now();
    offline.always(
        () ->
            assertThat(
                    offline.answer(WEB, HOST, "/").equals("shop/b:http")
                        || offline.cloud.now().equals(start))
                .isTrue());

    offline.cluster.put(web("b")).remove(Service.class, "shop/a");

    assertThat(offline.settle().answer(WEB, HOST, "/")).isEqualTo("shop/b:http");
  }

  private void configure(String spec) {
    offline.configure("shop", "a", spec);
  }

  private String routedTo() {
    return offline
        .traffic
        .action(offline.address(WEB), 80, HOST, "/")
        .orElseThrow()
        .findValue("external")
        .asText();
  }

  private JsonNode backendService() {
    return offline.traffic.backendService(offline.address(WEB), 80, HOST, "/");
  }

  private static TestIngress web(String service) {
    return TestIngress.named("shop", "web").route(HOST, "/", service);
  }
}
