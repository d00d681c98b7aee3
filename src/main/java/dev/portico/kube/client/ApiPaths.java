package dev.portico.kube.client;

import static java.util.Objects.requireNonNullElse;

import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;

/** The URL paths of resources. */
public final class ApiPaths {
  private ApiPaths() {}

  /** An empty namespace stands for all of them, or for none. */
  public static String collection(Class<? extends HasMetadata> type, String namespace) {
    String group = requireNonNullElse(HasMetadata.getGroup(type), "");
    return (group.isEmpty() ? "/api/" : "/apis/" + group + "/")
        + HasMetadata.getVersion(type)
        + (namespace.isEmpty() ? "" : "/namespaces/" + namespace)
        + "/"
        + HasMetadata.getPlural(type);
  }

  public static String object(Class<? extends HasMetadata> type, ObjectKey key) {
    return collection(type, key.namespace()) + "/" + key.name();
  }
}
