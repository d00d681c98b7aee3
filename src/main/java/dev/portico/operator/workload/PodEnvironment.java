package dev.portico.operator.workload;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvVar;
import java.util.List;

/** The operator's settings that the pods which it runs take over. */
public final class PodEnvironment {
  private static final List<String> INHERITED = List.of("PORTICO_LOG_JSON");

  private PodEnvironment() {}

  public static List<EnvVar> inherited() {
    return INHERITED.stream()
        .filter(name -> System.getenv(name) != null)
        .map(name -> new EnvVar(name, System.getenv(name), null))
        .toList();
  }

  /** Those of the container's variables that it took from an operator. */
  public static List<EnvVar> inheritedBy(Container container) {
    return container.getEnv().stream().filter(each -> INHERITED.contains(each.getName())).toList();
  }
}
