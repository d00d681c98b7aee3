package dev.portico.kube.watch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.ResourceVersions;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.Manifests;
import io.fabric8.kubernetes.api.model.ConfigMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class WatchCacheTest {
  private static final ObjectKey KEY = new ObjectKey("shop", "a");

  private final WatchCache<ConfigMap> cache = new WatchCache<>(WatchSpec.of(ConfigMap.class));
  private final List<String> heard = new ArrayList<>();

  @BeforeEach
  void listen() {
    cache.listen(
        change ->
            heard.add(
                change.after().map(ResourceVersions::of).map(String::valueOf).orElse("gone")));
  }

  private static ConfigMap at(long revision, String... keys) {
    ConfigMap object =
        Manifests.parse(
            ConfigMap.class,
            "metadata: {namespace: shop, name: a, resourceVersion: '%d'}",
            revision);
    Arrays.stream(keys).forEach(key -> object.getData().put(key, ""));
    return object;
  }

  @Test
  void anOwnWriteIsSeenAtOnceAndNotUndoneByOlderEvents() {
    cache.remember(at(5));
    cache.observe(KEY, at(3), 3);
    cache.observe(KEY, null, 4);
    cache.observe(KEY, at(5), 5);
    cache.observe(KEY, at(6), 6);

    assertThat(heard).containsExactly("5", "6");
  }

  @Test
  void aSlowAnswerDoesNotBringADeletedObjectBack() {
    cache.observe(KEY, at(5), 5);
    cache.observe(KEY, null, 6);
    cache.remember(at(5));

    assertThat(cache.get(KEY)).isEmpty();
  }

  @Test
  void aListKeepsAWriteThatOvertookIt() {
    cache.listStarts();
    cache.remember(at(9));
    cache.replace(Map.of(), 8);

    assertThat(heard).containsExactly("9");
  }

  @Test
  void aListAfterARestoreGoesBackInTime() {
    cache.remember(at(90));
    cache.listStarts();
    cache.replace(Map.of(KEY, at(7)), 8);
    cache.observe(KEY, null, 9);

    assertThat(heard).containsExactly("90", "7", "gone");
  }

  @Test
  void anIndexFollowsChanges() {
    cache.observe(KEY, at(1, "x", "y"), 1);
    CacheIndex<String, ConfigMap> index = cache.index(object -> object.getData().keySet());
    cache.observe(KEY, at(2, "y", "z"), 2);

    assertThat(index.keys()).containsExactlyInAnyOrder("y", "z");
    assertThat(index.get("y")).containsExactly(at(2, "y", "z"));
  }

  @Test
  void aFailingListenerStopsNoOther() {
    cache.listen(
        change -> {
          RuntimeException staged = new IllegalStateException("staged by the test");
          staged.setStackTrace(new StackTraceElement[0]);
          throw staged;
        });
    List<ObjectKey> later = new ArrayList<>();
    cache.listen(change -> later.add(change.key()));

    cache.observe(KEY, at(1), 1);

    assertThat(later).containsExactly(KEY);
  }

  @Test
  void anObjectLeavesTheIndexesBeforeItIsSeenToBeGone() {
    List<Boolean> presentWhileIndexing = new ArrayList<>();
    cache.observe(KEY, at(1), 1);
    cache.index(object -> List.of(presentWhileIndexing.add(cache.get(KEY).isPresent())));

    cache.observe(KEY, null, 2);

    assertThat(presentWhileIndexing).containsExactly(true, true);
  }
}
