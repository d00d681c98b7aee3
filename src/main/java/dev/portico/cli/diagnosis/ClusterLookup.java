package dev.portico.cli.diagnosis;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import dev.portico.cli.report.Wording;
import dev.portico.kube.client.ApiPaths;
import dev.portico.kube.client.ApiReader;
import dev.portico.kube.client.FailureKind;
import dev.portico.kube.client.LazyModels;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.Config;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Reads from the API server with the user's credentials, on demand, and caches each result. */
public final class ClusterLookup implements ObjectLookup, AutoCloseable {
  private static final int PAGE_SIZE = 500;

  private final ObjectMapper json =
      new ObjectMapper()
          .registerModule(new JavaTimeModule()) // for a Lease's times
          .registerModule(LazyModels.module())
          .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);
  private final ApiReader api;
  private final Map<String, ReadResult<?>> read = new HashMap<>();

  public ClusterLookup(Config config) {
    api = new ApiReader(config, json);
  }

  @Override
  public <T extends HasMetadata> ReadResult<T> get(Class<T> type, ObjectKey key) {
    String path = ApiPaths.collection(type, encode(key.namespace())) + "/" + encode(key.name());
    return cached(
        path,
        type,
        () -> {
          ApiReader.Answer answer = send(path);
          return answer instanceof ApiReader.Answer.Found found
              ? decode(List.of(found.body()), type)
              : withoutObjects(
                  answer, ReadResult.of(List.of()), refusal("get", type, key.namespace()));
        });
  }

  @Override
  public <T extends HasMetadata> ReadResult<T> list(
      Class<T> type, String namespace, Map<String, String> labels) {
    String path =
        ApiPaths.collection(type, encode(namespace))
            + "?limit="
            + PAGE_SIZE
            + "&labelSelector="
            + encode(Wording.selector(labels));
    return cached(path, type, () -> pages(path, type, refusal("list", type, namespace)));
  }

  /** Lists a kind for which Portico has no type, in all namespaces. */
  public ReadResult<JsonNode> listUntyped(String apiVersion, String plural) {
    int slash = apiVersion.indexOf('/');
    return pages(
        (slash < 0 ? "/api/" : "/apis/") + apiVersion + "/" + plural + "?limit=" + PAGE_SIZE,
        JsonNode.class,
        "You may not list "
            + plural
            + (slash < 0 ? "" : "." + apiVersion.substring(0, slash))
            + ".");
  }

  @Override
  public void close() {
    api.close();
  }

  private <T> ReadResult<T> pages(String path, Class<T> type, String refusal) {
    List<T> items = new ArrayList<>();
    String next = "";
    do {
      ApiReader.Answer answer = send(next.isEmpty() ? path : path + "&continue=" + encode(next));
      if (!(answer instanceof ApiReader.Answer.Found page)) {
        return withoutObjects(answer, ReadResult.ofUnknownKind(), refusal);
      }
      items.addAll(decode(page.body().path("items"), type).items());
      next = page.body().at("/metadata/continue").asText();
    } while (!next.isEmpty());
    return ReadResult.of(items);
  }

  private <T> ReadResult<T> decode(Iterable<JsonNode> objects, Class<T> type) {
    List<T> items = new ArrayList<>();
    for (JsonNode object : objects) {
      try {
        items.add(json.treeToValue(object, type));
      } catch (JsonProcessingException e) {
        // The exception's message would quote the value, which may be a secret.
        throw new DiagnosisException(
            HasMetadata.getKind(type)
                + " "
                + object.at("/metadata/name").asText()
                + " cannot be read. Use the version of portico that the cluster runs.");
      }
    }
    return ReadResult.of(items);
  }

  private <T> ReadResult<T> withoutObjects(
      ApiReader.Answer answer, ReadResult<T> ifMissing, String refusal) {
    if (answer instanceof ApiReader.Answer.Failed failed) {
      String detail = Wording.clause(failed.failure().message());
      throw new DiagnosisException(
          failed.failure().kind() == FailureKind.FORBIDDEN
              ? "Cannot sign in to the cluster at "
                  + api.server()
                  + ": "
                  + detail
                  + ". Check the kubeconfig."
              : "Cannot reach the cluster at " + api.server() + ": " + detail + ".");
    }
    return answer instanceof ApiReader.Answer.Missing ? ifMissing : ReadResult.denied(refusal);
  }

  private static String refusal(String verb, Class<? extends HasMetadata> type, String namespace) {
    String everywhere = Namespaced.class.isAssignableFrom(type) ? " in all namespaces" : "";
    return "You may not "
        + verb
        + " "
        + HasMetadata.getFullResourceName(type)
        + (namespace.isEmpty() ? everywhere : " in namespace " + namespace)
        + ".";
  }

  private ApiReader.Answer send(String path) {
    try {
      return api.get(path);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new DiagnosisException("Interrupted.");
    }
  }

  private <T> ReadResult<T> cached(String path, Class<T> type, Supplier<ReadResult<T>> reader) {
    ReadResult<?> result = read.computeIfAbsent(path, unused -> reader.get());
    return new ReadResult<>(
        result.items().stream().map(type::cast).toList(), result.denial(), result.unknownKind());
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8);
  }
}
