package dev.portico.diagnosis.live;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import dev.portico.api.ObjectKey;
import dev.portico.diagnosis.CannotTell;
import dev.portico.diagnosis.Lookup;
import dev.portico.diagnosis.Seen;
import dev.portico.diagnosis.Words;
import dev.portico.kube.client.ApiPaths;
import dev.portico.kube.client.ApiReader;
import dev.portico.kube.client.LazyModels;
import dev.portico.kube.client.Outcome;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.Config;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Reads each thing once, as the user, and only when it is asked for. */
public final class ClusterLookup implements Lookup, AutoCloseable {
  private static final int PAGE_SIZE = 500;

  private final ObjectMapper json =
      new ObjectMapper()
          .registerModule(new JavaTimeModule()) // for a Lease's times
          .registerModule(LazyModels.module())
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
  private final ApiReader api;
  private final Map<String, Seen<?>> read = new HashMap<>();

  public ClusterLookup(Config config) {
    api = new ApiReader(config, json);
  }

  @Override
  public <T extends HasMetadata> Seen<T> get(Class<T> type, ObjectKey key) {
    String path = ApiPaths.collection(type, encode(key.namespace())) + "/" + encode(key.name());
    return once(
        path,
        type,
        () -> {
          ApiReader.Answer answer = send(path);
          return answer instanceof ApiReader.Answer.Found found
              ? decode(List.of(found.body()), type)
              : nothing(answer, "get", type, key.namespace());
        });
  }

  @Override
  public <T extends HasMetadata> Seen<T> list(
      Class<T> type, String namespace, Map<String, String> labels) {
    String path =
        ApiPaths.collection(type, encode(namespace))
            + "?limit="
            + PAGE_SIZE
            + "&labelSelector="
            + encode(Words.selector(labels));
    return once(path, type, () -> pages(path, type, namespace));
  }

  @Override
  public void close() {
    api.close();
  }

  private <T extends HasMetadata> Seen<T> pages(String path, Class<T> type, String namespace) {
    List<T> items = new ArrayList<>();
    String next = "";
    do {
      ApiReader.Answer answer = send(next.isEmpty() ? path : path + "&continue=" + encode(next));
      if (!(answer instanceof ApiReader.Answer.Found page)) {
        return nothing(answer, "list", type, namespace);
      }
      items.addAll(decode(page.body().path("items"), type).items());
      next = page.body().at("/metadata/continue").asText();
    } while (!next.isEmpty());
    return Seen.of(items);
  }

  private <T> Seen<T> decode(Iterable<JsonNode> objects, Class<T> type) {
    List<T> items = new ArrayList<>();
    for (JsonNode object : objects) {
      try {
        items.add(json.treeToValue(object, type));
      } catch (JsonProcessingException e) {
        // The exception's message would quote the value, which may be a secret.
        throw new CannotTell(
            HasMetadata.getKind(type)
                + " "
                + object.at("/metadata/name").asText()
                + " cannot be read. Use the version of portico that the cluster runs.");
      }
    }
    return Seen.of(items);
  }

  private <T extends HasMetadata> Seen<T> nothing(
      ApiReader.Answer answer, String verb, Class<T> type, String namespace) {
    if (answer instanceof ApiReader.Answer.Failed failed) {
      String said = Words.clause(failed.failure().message());
      throw new CannotTell(
          failed.failure().outcome() == Outcome.FORBIDDEN
              ? "Cannot sign in to the cluster at "
                  + api.server()
                  + ": "
                  + said
                  + ". Check the kubeconfig."
              : "Cannot reach the cluster at " + api.server() + ": " + said + ".");
    }
    if (answer instanceof ApiReader.Answer.Missing) {
      return Seen.of(List.of());
    }
    String everywhere = Namespaced.class.isAssignableFrom(type) ? " in all namespaces" : "";
    return Seen.denied(
        "You may not "
            + verb
            + " "
            + HasMetadata.getFullResourceName(type)
            + (namespace.isEmpty() ? everywhere : " in namespace " + namespace)
            + ".");
  }

  private ApiReader.Answer send(String path) {
    try {
      return api.get(path);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CannotTell("Interrupted.");
    }
  }

  private <T> Seen<T> once(String path, Class<T> type, Supplier<Seen<T>> reader) {
    Seen<?> seen = read.computeIfAbsent(path, unused -> reader.get());
    return new Seen<>(seen.items().stream().map(type::cast).toList(), seen.denial());
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8);
  }
}
