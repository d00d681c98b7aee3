package dev.portico.kube.watch;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.portico.kube.client.ApiConnection;
import dev.portico.kube.client.ApiException;
import dev.portico.kube.client.FailureKind;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Lists one kind from the API server's cache wherever that is safe, as client-go does. Before
 * Kubernetes 1.34, a list in pages is a read of etcd, and every agent would make one at once.
 */
final class Lister {
  private static final String VERSION = "resourceVersion";

  private final WatchSpec<?> spec;
  private final ApiConnection api;
  private boolean mayBeStale;
  private boolean mustBeCurrent;
  private boolean serverHasNoCache;

  Lister(WatchSpec<?> spec, ApiConnection api, Watches.FirstList first) {
    this.spec = spec;
    this.api = api;
    mayBeStale = first == Watches.FirstList.CACHED;
    mustBeCurrent = !mayBeStale;
  }

  /**
   * Hands over each object, and returns the list's revision. That is lower than {@code seen} only
   * if etcd was restored: a cache that has not come so far refuses, and the next list is current.
   */
  long list(long seen, Consumer<JsonNode> onItem) throws InterruptedException, IOException {
    boolean current = mustBeCurrent || spec.isBulky() || (seen == 0 && !mayBeStale);
    // Whatever makes this list fail, such as its size, the next is a current one in pages.
    mustBeCurrent = true;
    JsonNode metadata = page(current ? Map.of("limit", spec.pageSize()) : fromCache(seen), onItem);
    serverHasNoCache |= !current && hasMore(metadata);
    while (hasMore(metadata)) {
      metadata =
          page(
              Map.of("limit", spec.pageSize(), "continue", metadata.path("continue").asText()),
              onItem);
    }
    mustBeCurrent = false;
    mayBeStale = false;
    return metadata.path(VERSION).asLong();
  }

  /** Whether the server has reached the revision. It answers from its cache, with no objects. */
  boolean hasReached(long revision) throws InterruptedException {
    try {
      api.get(spec.labelled("a,!a").pathWith(notOlderThan(revision)));
      return true;
    } catch (ApiException e) {
      if (e.failure().kind() != FailureKind.EXPIRED) {
        throw e;
      }
      mustBeCurrent = true;
      return false;
    }
  }

  private Map<String, String> fromCache(long seen) {
    if (seen == 0) {
      // A cache ignores the limit with this version, and a server without one honours it.
      return Map.of(VERSION, "0", "limit", spec.pageSize());
    }
    Map<String, String> parameters = new HashMap<>(notOlderThan(seen));
    parameters.put("limit", serverHasNoCache ? spec.pageSize() : "0");
    return parameters;
  }

  private static Map<String, String> notOlderThan(long revision) {
    return Map.of(VERSION, Long.toString(revision), "resourceVersionMatch", "NotOlderThan");
  }

  private static boolean hasMore(JsonNode metadata) {
    return !metadata.path("continue").asText().isEmpty();
  }

  /** Parses one item at a time, since a cache sends them all in one page. Returns its metadata. */
  private JsonNode page(Map<String, String> parameters, Consumer<JsonNode> onItem)
      throws InterruptedException, IOException {
    JsonNode metadata = MissingNode.getInstance();
    boolean hasItems = false;
    try (JsonParser page = api.json().createParser(api.read(spec.pathWith(parameters)))) {
      page.nextToken();
      while (page.nextToken() == JsonToken.FIELD_NAME) {
        String field = page.currentName();
        JsonToken value = page.nextToken();
        hasItems |= field.equals("items");
        if (field.equals("metadata")) {
          metadata = page.readValueAsTree();
        } else if (field.equals("items") && value == JsonToken.START_ARRAY) {
          while (page.nextToken() != JsonToken.END_ARRAY) {
            onItem.accept(page.readValueAsTree());
          }
        } else {
          page.skipChildren();
        }
      }
    }
    if (!hasItems) {
      throw new IOException("The answer is not a list");
    }
    return metadata;
  }
}
