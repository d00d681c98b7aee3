package dev.portico.cli.migrate.source;

import static java.util.Objects.requireNonNullElse;

import dev.portico.problem.ObjectField;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.apps.DaemonSet;
import io.fabric8.kubernetes.api.model.apps.DaemonSetSpec;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentSpec;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One container of a Deployment or DaemonSet. */
public record WorkloadContainer(HasMetadata workload, PodTemplateSpec template, int index) {
  private static final Pattern VARIABLE = Pattern.compile("\\$\\((\\w+)\\)");

  /** A flag's value, and where it is written. A bare flag has the value true. */
  public record Flag(String value, ObjectField field) {}

  static Stream<WorkloadContainer> of(HasMetadata workload) {
    Optional<PodTemplateSpec> template =
        workload instanceof Deployment deployment
            ? Optional.ofNullable(deployment.getSpec()).map(DeploymentSpec::getTemplate)
            : Optional.ofNullable(((DaemonSet) workload).getSpec()).map(DaemonSetSpec::getTemplate);
    return template.filter(each -> each.getSpec() != null).stream()
        .flatMap(
            each ->
                IntStream.range(0, each.getSpec().getContainers().size())
                    .mapToObj(index -> new WorkloadContainer(workload, each, index)));
  }

  public PodSpec pod() {
    return template.getSpec();
  }

  public Container container() {
    return pod().getContainers().get(index);
  }

  public Map<String, String> labels() {
    return template.getMetadata() == null ? Map.of() : template.getMetadata().getLabels();
  }

  /** Without its tag or digest. */
  public String image() {
    return requireNonNullElse(container().getImage(), "").replaceFirst("(:[^/@]*)?(@.*)?$", "");
  }

  /** Empty for a DaemonSet, and where the number is left to an autoscaler. */
  public Optional<Integer> replicas() {
    return workload instanceof Deployment deployment
        ? Optional.ofNullable(deployment.getSpec().getReplicas())
        : Optional.empty();
  }

  public ObjectField field() {
    return ObjectField.of(workload, "spec.template.spec.containers").item(index);
  }

  /** By name, without the hyphens. Of a repeated flag the last counts. */
  public Map<String, Flag> flags() {
    List<String> command = container().getCommand();
    List<String> words = Stream.concat(command.stream(), container().getArgs().stream()).toList();
    Map<String, Flag> flags = new TreeMap<>();
    for (int i = 0; i < words.size(); i++) {
      if (!words.get(i).matches("(?s)--?\\w.*")) {
        continue;
      }
      String[] parts = words.get(i).replaceFirst("^-+", "").split("=", 2);
      String next =
          i + 1 < words.size() && !words.get(i + 1).startsWith("-") ? words.get(i + 1) : "true";
      flags.put(
          parts[0],
          new Flag(
              expand(parts.length == 2 ? parts[1] : next),
              i < command.size()
                  ? field().child("command").item(i)
                  : field().child("args").item(i - command.size())));
    }
    return flags;
  }

  @Override
  public String toString() {
    return ObjectField.of(workload, "").toString();
  }

  /** As the kubelet does. A variable whose value is not in the template stays as it is. */
  private String expand(String text) {
    return VARIABLE
        .matcher(text)
        .replaceAll(
            variable ->
                Matcher.quoteReplacement(
                    container().getEnv().stream()
                        .filter(each -> variable.group(1).equals(each.getName()))
                        .flatMap(each -> value(each).stream())
                        .findFirst()
                        .orElse(variable.group())));
  }

  private Optional<String> value(EnvVar variable) {
    return Optional.ofNullable(variable.getValue())
        .or(
            () ->
                Optional.ofNullable(variable.getValueFrom())
                    .map(from -> from.getFieldRef())
                    .filter(field -> "metadata.namespace".equals(field.getFieldPath()))
                    .map(unused -> workload.getMetadata().getNamespace()));
  }
}
