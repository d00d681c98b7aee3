package dev.portico.kube.watch;

import static dev.portico.testing.Cluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.problem.ObjectKey;
import dev.portico.testing.Cluster;
import dev.portico.testing.FaultProxy;
import dev.portico.testing.FaultProxy.Fault;
import dev.portico.testing.FaultProxy.Request;
import dev.portico.testing.FaultProxy.Rule;
import dev.portico.testing.InProcessClient;
import dev.portico.testing.Manifests;
import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Nothing that a watch meets freezes its cache. */
class WatchesIT {
  private static final Rig RIG = Rig.shared();
  private static final Cluster CLUSTER = RIG.cluster;

  private static final String WIDGETS =
      """
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: widgets.test.example.com}
      spec:
        group: test.example.com
        scope: Cluster
        names: {kind: Widget, plural: widgets}
        versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
      """;

  public record WidgetSpec(int size) {}

  @Group("test.example.com")
  @Version("v1")
  public static final class Widget extends CustomResource<WidgetSpec, Void> {}

  private final InProcessClient subject = new InProcessClient(RIG.controlPlane, 1000);
  private final FaultProxy proxy = subject.proxy;
  private final String namespace = CLUSTER.namespace("watch-" + Processes.freePort());

  @AfterEach
  void stop() {
    subject.close();
  }

  private ConfigMap configMap(String name) {
    return Manifests.parse(ConfigMap.class, "metadata: {namespace: %s, name: %s}", namespace, name);
  }

  private WatchCache<ConfigMap> watchConfigMaps() throws InterruptedException {
    return subject.watch(WatchSpec.of(ConfigMap.class).inNamespace(namespace));
  }

  private static void awaitNames(WatchCache<?> cache, String... names) {
    eventually(
        () ->
            assertThat(cache.list())
                .extracting(object -> object.getMetadata().getName())
                .containsExactlyInAnyOrder(names));
  }

  private static String error(int code, String reason, int retryAfterSeconds) {
    return "{\"type\":\"ERROR\",\"object\":"
        + FaultProxy.statusJson(code, reason, retryAfterSeconds)
        + "}";
  }

  private static void applyWidget(String name, String size) {
    CLUSTER
        .kubectl(
            "---\n{apiVersion: test.example.com/v1, kind: Widget, metadata: {name: %s}, spec: {size: %s}}"
                .formatted(name, size),
            "apply",
            "-f",
            "-")
        .orThrow();
  }

  private static void installWidgets() {
    CLUSTER.kubectl(WIDGETS, "apply", "-f", "-").orThrow();
    CLUSTER.awaitCrds();
  }

  static Stream<String> badEvents() {
    return Stream.of(
        error(410, "Expired", 0),
        error(500, "StorageReadError", 0),
        error(403, "Forbidden", 0),
        "{\"type\":\"ERROR\",\"object\":[]}",
        "{\"type\":\"NEW\"}",
        "<html>");
  }

  @ParameterizedTest
  @MethodSource("badEvents")
  void aBadEventIsFollowedByAFreshList(String event) throws Exception {
    WatchCache<ConfigMap> cache = watchConfigMaps();

    proxy.sendToWatch("configmaps", event);
    eventually(() -> assertThat(proxy.requests(Request::isList)).hasSize(2));
    CLUSTER.apply(configMap("later"));

    awaitNames(cache, "later");
  }

  @Test
  void aHintInsideAWatchIsHonouredAndNeedsNoList() throws Exception {
    WatchCache<ConfigMap> cache = watchConfigMaps();
    long sent = System.nanoTime();

    proxy.sendToWatch("configmaps", error(429, "TooManyRequests", 2));
    eventually(() -> assertThat(proxy.requests(Request::isWatch)).hasSize(2));
    CLUSTER.apply(configMap("later"));

    awaitNames(cache, "later");
    assertThat(Duration.ofNanos(proxy.requests(Request::isWatch).get(1).nanoTime() - sent))
        .isGreaterThanOrEqualTo(Duration.ofSeconds(2));
    assertThat(proxy.requests(Request::isList)).hasSize(1);
  }

  @Test
  void aLongListComesInPagesAndTextSurvivesAnySplit() throws Exception {
    IntStream.range(0, 501)
        .parallel()
        .forEach(i -> CLUSTER.client().resource(configMap("n" + i)).create());
    WatchCache<ConfigMap> cache = watchConfigMaps();
    assertThat(cache.list()).hasSize(501);
    assertThat(proxy.requests(Request::isList)).hasSize(2);

    ConfigMap large = configMap("large").edit().addToData("text", "é漢".repeat(100_000)).build();
    CLUSTER.apply(large);

    eventually(
        () ->
            assertThat(cache.get(ObjectKey.of(large)).map(ConfigMap::getData))
                .contains(large.getData()));
  }

  @Test
  void onlyTheFirstListIsCurrentAndNoRelistIsOlderThanWhatWasSeen() throws Exception {
    WatchCache<ConfigMap> cache = watchConfigMaps();
    assertThat(listed(0)).doesNotContain("resourceVersion");
    String version =
        CLUSTER.client().resource(configMap("seen")).create().getMetadata().getResourceVersion();
    awaitNames(cache, "seen");

    proxy.sendToWatch("configmaps", error(410, "Expired", 0));

    eventually(() -> assertThat(proxy.requests(Request::isWatch)).hasSize(2));
    assertThat(listed(1)).contains("limit=0", "resourceVersionMatch=NotOlderThan");
    assertThat(Long.parseLong(listed(1).replaceFirst(".*resourceVersion=(\\d+).*", "$1")))
        .isGreaterThanOrEqualTo(Long.parseLong(version));
    awaitNames(cache, "seen");
  }

  @Test
  void aRelistBeyondTheServersRevisionFallsBackToACurrentOne() throws Exception {
    WatchCache<ConfigMap> cache = watchConfigMaps();
    ConfigMap undone = configMap("undone");
    undone.getMetadata().setResourceVersion("999999999");
    subject.watches.remember(undone);
    awaitNames(cache, "undone");

    proxy.sendToWatch("configmaps", error(410, "Expired", 0));

    awaitNames(cache);
    assertThat(listed(1)).contains("resourceVersion=999999999");
    assertThat(listed(2)).doesNotContain("resourceVersion");
    CLUSTER.apply(configMap("later"));
    awaitNames(cache, "later");
    assertThat(subject.log).isEmpty();
  }

  @Test
  void anAgentsFirstListComesFromTheServersCache() throws Exception {
    CLUSTER.apply(configMap("earlier"));
    try (Watches cached = new Watches(subject.api, subject.metrics, Watches.FirstList.CACHED)) {
      WatchCache<ConfigMap> cache =
          cached.add(WatchSpec.of(ConfigMap.class).inNamespace(namespace));
      cached.start();

      awaitNames(cache, "earlier");
      assertThat(listed(0)).endsWith("resourceVersion=0");
    }
  }

  @Test
  void aWatchThatEndsIsReopenedWithoutAPauseUnlessItBroughtNothing() throws Exception {
    WatchCache<ConfigMap> cache = watchConfigMaps();
    int ends = 12;
    for (int i = 0; i < ends; i++) {
      int earlier = i;
      eventually(() -> assertThat(proxy.requests(Request::isWatch)).hasSizeGreaterThan(earlier));
      ConfigMap news = configMap("n" + i);
      CLUSTER.apply(news);
      eventually(() -> assertThat(cache.get(ObjectKey.of(news))).isPresent());
      proxy.cutWatches();
    }
    List<Request> opened = proxy.requests(Request::isWatch);
    assertThat(IntStream.range(1, ends).mapToObj(i -> opened.get(i).after(opened.get(i - 1))))
        .as("a pause would have grown to between 10 and 20 s by the last")
        .isNotEmpty()
        .allMatch(gap -> gap.toSeconds() < 10);
    assertThat(proxy.requests(Request::isList)).hasSize(1);

    Rule empty = proxy.fail(Request::isWatch, new Fault(200, null, "", false));
    eventually(
        () -> {
          proxy.cutWatches();
          assertThat(empty.hits()).hasSizeGreaterThan(1);
        });
    assertThat(empty.hits().get(1).after(empty.hits().get(0)))
        .isGreaterThanOrEqualTo(Duration.ofMillis(250));
  }

  private String listed(int index) {
    return proxy.requests(Request::isList).get(index).uri();
  }

  @Test
  void lostAccessIsSaidOnceAndRegained() throws Exception {
    WatchCache<ConfigMap> cache = watchConfigMaps();
    eventually(() -> assertThat(proxy.openWatches()).hasSize(1));
    Rule denied = proxy.fail(request -> true, Fault.status(403, "Forbidden", null));
    proxy.cutWatches();

    eventually(() -> assertThat(denied.hits()).hasSizeGreaterThan(1));
    assertThat(subject.log).singleElement().asString().contains("Access to configmaps is denied");
    assertThat(subject.watches.isAnyForbidden()).isTrue();
    assertThat(
            subject
                .metrics
                .get("portico.cache.age.seconds")
                .tag("resource", "configmaps")
                .gauge()
                .value())
        .isGreaterThan(0.25);

    denied.close();
    CLUSTER.apply(configMap("later"));
    awaitNames(cache, "later");
    eventually(() -> assertThat(subject.watches.isAnyForbidden()).isFalse());
  }

  @Test
  void anOptionalKindMayComeAndGoInSilence() throws Exception {
    WatchCache<Widget> cache = subject.watch(WatchSpec.of(Widget.class).ifInstalled());
    assertThat(cache.list()).isEmpty();

    installWidgets();
    applyWidget("first", "1");
    awaitNames(cache, "first");
    CLUSTER.kubectl(WIDGETS, "delete", "-f", "-").orThrow();
    awaitNames(cache);
    Supplier<List<Request>> lists = proxy.recording(Request::isList);
    eventually(() -> assertThat(lists.get()).isNotEmpty());

    assertThat(subject.log).isEmpty();
  }

  @Test
  void anUndecodableObjectStopsNoOther() throws Exception {
    installWidgets();
    applyWidget("bad", "enormous");
    applyWidget("good", "1");
    WatchCache<Widget> cache = subject.watch(WatchSpec.of(Widget.class));
    awaitNames(cache, "good");

    applyWidget("good", "huge");
    applyWidget("bad", "colossal");
    applyWidget("later", "3");
    awaitNames(cache, "good", "later");
    assertThat(cache.get("good").map(Widget::getSpec))
        .as("the last readable version")
        .contains(new WidgetSpec(1));

    applyWidget("bad", "2");
    CLUSTER.kubectl("", "delete", "widget", "good").orThrow();
    awaitNames(cache, "bad", "later");
    assertThat(subject.log).hasSize(2).allMatch(line -> line.contains("at .spec.size"));
    CLUSTER.kubectl(WIDGETS, "delete", "-f", "-").orThrow();
  }
}
