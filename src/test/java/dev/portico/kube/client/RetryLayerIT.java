package dev.portico.kube.client;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.kube.watch.WatchSpec;
import dev.portico.testing.FaultProxy;
import dev.portico.testing.FaultProxy.Fault;
import dev.portico.testing.FaultProxy.Request;
import dev.portico.testing.FaultProxy.Rule;
import dev.portico.testing.InProcessClient;
import dev.portico.testing.Manifests;
import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The retry layer between a faulty proxy and a real API server. Only lower bounds are timed. */
class RetryLayerIT {
  private static final Rig RIG = Rig.shared();
  private static final Predicate<Request> CONFIG_MAPS = request -> request.isFor("configmaps");
  private static final Predicate<Request> CREATES = CONFIG_MAPS.and(Request::isWrite);

  private final InProcessClient subject = new InProcessClient(RIG.controlPlane, 1000);
  private final FaultProxy proxy = subject.proxy;
  private final KubernetesClient client = subject.api.client();
  private final ExecutorService background = Executors.newCachedThreadPool();
  private final ConfigMap configMap =
      Manifests.parse(
          ConfigMap.class, "metadata: {namespace: default, name: retry-%d}", Processes.freePort());

  @AfterEach
  void stop() {
    background.shutdownNow();
    subject.close();
  }

  static Stream<Fault> threeSecondHints() {
    return Stream.of(
        Fault.plainText(429, "3"),
        Fault.status(503, "ServiceUnavailable", "3"),
        new Fault(429, null, FaultProxy.statusJson(429, "TooManyRequests", 3), false));
  }

  private Future<ConfigMap> createInBackground() {
    return background.submit(() -> client.resource(configMap).create());
  }

  private void awaitHeld(String cause) {
    eventually(
        () ->
            assertThat(Thread.getAllStackTraces().values())
                .as(cause)
                .anyMatch(stack -> Arrays.toString(stack).contains("RequestThrottle.waitFor")));
  }

  @ParameterizedTest
  @MethodSource("threeSecondHints")
  void aHintHoldsEveryRequestForThatResource(Fault hint) throws Exception {
    Rule rule = proxy.failOnce(CONFIG_MAPS, hint);
    Future<ConfigMap> create = createInBackground();
    Request refused = rule.awaitHit();
    awaitHeld("hint");

    Future<?> latecomer =
        background.submit(
            () -> client.configMaps().inNamespace("kube-system").withName("other").get());
    subject.watch(WatchSpec.of(ConfigMap.class).inNamespace("default"));
    latecomer.get();

    assertThat(create.get().getMetadata().getUid()).isNotNull();
    assertThat(proxy.requests(CONFIG_MAPS).stream().skip(1))
        .hasSizeGreaterThanOrEqualTo(3)
        .allSatisfy(
            later ->
                assertThat(later.after(refused)).isGreaterThanOrEqualTo(Duration.ofSeconds(3)));
    assertThat(subject.metrics.counter("portico.api.held.seconds", "cause", "hint").count())
        .isPositive();
    assertThat(
            subject
                .metrics
                .counter(
                    "portico.api.requests",
                    "verb",
                    "create",
                    "outcome",
                    hint.code() == 429 ? "throttled" : "unavailable")
                .count())
        .isOne();
    assertThat(subject.log).isEmpty();
  }

  @Test
  void aHintHoldsNoOtherResource() {
    Rule rule = proxy.fail(CONFIG_MAPS, Fault.plainText(429, "60"));
    Future<ConfigMap> create = createInBackground();
    awaitHeld("hint");

    assertThat(client.namespaces().withName("default").get()).isNotNull();

    assertThat(create).isNotDone();
    assertThat(rule.hits()).hasSize(1);
  }

  @Test
  void aRenewalWaitsForNoOtherRequestsHintAndOnlyBrieflyForItsOwn() {
    Resource<Lease> lease = client.leases().inNamespace("default").withName("any");
    Rule ofList = proxy.failOnce(request -> request.isFor("leases"), Fault.plainText(429, "60"));
    Future<?> list = background.submit(() -> client.leases().inNamespace("default").list());
    ofList.awaitHit();
    awaitHeld("hint");
    assertThat(lease.get()).isNull();

    Rule own = proxy.failOnce(request -> request.isFor("leases"), Fault.plainText(429, "60"));
    assertThatThrownBy(lease::get).matches(thrown -> ApiFailure.is(FailureKind.THROTTLED, thrown));
    eventually(() -> assertThat(lease.get()).isNull());

    assertThat(list).as("still held for its minute").isNotDone();
    assertThat(proxy.requests(request -> request.isFor("leases")).get(3).after(own.awaitHit()))
        .isGreaterThanOrEqualTo(Duration.ofSeconds(1));
  }

  @Test
  void aServerTimeoutHoldsEverythingButLeasesForTwoSeconds() throws Exception {
    Rule rule = proxy.failOnce(CONFIG_MAPS, Fault.status(500, "ServerTimeout", null));
    Future<?> read = background.submit(() -> client.resource(configMap).get());
    Request refused = rule.awaitHit();
    awaitHeld("outage");

    client.secrets().inNamespace("default").list();
    read.get();

    assertThat(proxy.requests(request -> true).stream().skip(1))
        .hasSize(3)
        .allSatisfy(
            later ->
                assertThat(later.after(refused)).isGreaterThanOrEqualTo(Duration.ofSeconds(2)));
  }

  @Test
  void anOutageIsOneLineAtEachEndAndLetsOnlyLeasesAndProbesThrough() throws Exception {
    Rule outage = proxy.fail(request -> !request.isFor("leases"), Fault.status(500, "", null));
    Future<ConfigMap> create = createInBackground();
    eventually(() -> assertThat(subject.log).hasSize(1));
    Future<?> read = background.submit(() -> client.secrets().inNamespace("default").list());

    assertThat(client.leases().inNamespace("default").withName("any").get()).isNull();
    eventually(() -> assertThat(outage.hits()).hasSizeGreaterThan(3));
    assertThat(outage.hits().stream().skip(1))
        .isNotEmpty()
        .allMatch(request -> request.uri().endsWith("/probe"));
    assertThat(subject.metrics.get("portico.api.outage").gauge().value()).isOne();

    outage.close();
    read.get();
    assertThat(create.get()).isNotNull();
    assertThat(subject.log)
        .satisfiesExactly(
            start -> assertThat(start).contains("is unavailable"),
            end -> assertThat(end).contains("available again"));
  }

  @Test
  void aCreateThatDidHappenIsNotRepeated() {
    proxy.failOnce(CREATES, Fault.status(500, "", null).afterApplying());

    assertThatThrownBy(() -> client.resource(configMap).create())
        .matches(thrown -> ApiFailure.is(FailureKind.ALREADY_EXISTS, thrown));

    assertThat(proxy.requests(CONFIG_MAPS))
        .extracting(Request::method)
        .containsExactly("POST", "GET");
  }

  @Test
  void aCreateThatDidNotHappenIsRepeatedAfterACheck() {
    proxy.failOnce(CREATES, Fault.status(504, "Timeout", null));

    assertThat(client.resource(configMap).create().getMetadata().getUid()).isNotNull();

    assertThat(proxy.requests(CONFIG_MAPS))
        .extracting(Request::method)
        .containsExactly("POST", "GET", "POST");
  }

  @Test
  void aCreateThatCannotBeCheckedIsNotRepeated() {
    proxy.failOnce(CREATES, Fault.status(500, "", null).afterApplying());
    ConfigMap unnamed =
        Manifests.parse(ConfigMap.class, "metadata: {namespace: default, generateName: retry-}");

    assertThatThrownBy(() -> client.resource(unnamed).create())
        .matches(thrown -> ApiFailure.is(FailureKind.UNAVAILABLE, thrown));

    assertThat(proxy.requests(CONFIG_MAPS)).hasSize(1);
  }

  @Test
  void aRequestThatAloneFailsGoesBackToItsCallerAndIsNoOutage() {
    Rule webhook = proxy.fail(CONFIG_MAPS, Fault.status(500, "InternalError", null));

    assertThatThrownBy(() -> client.resource(configMap).get())
        .matches(thrown -> ApiFailure.is(FailureKind.UNAVAILABLE, thrown));

    assertThat(webhook.hits()).hasSize(3);
    assertThat(subject.log).isEmpty();
  }

  @Test
  void theRateLimitSpacesRequestsOnceItsBurstIsUsed() {
    try (InProcessClient limited = new InProcessClient(RIG.controlPlane, 5)) {
      long start = System.nanoTime();

      IntStream.range(0, 20).forEach(i -> limited.api.client().resource(configMap).get());

      assertThat(Duration.ofNanos(System.nanoTime() - start))
          .isGreaterThanOrEqualTo(Duration.ofSeconds(2));
    }
  }
}
