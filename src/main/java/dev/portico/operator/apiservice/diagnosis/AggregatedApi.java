package dev.portico.operator.apiservice.diagnosis;

import static java.util.Objects.requireNonNullElse;

import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.APIServiceCondition;
import io.fabric8.kubernetes.api.model.APIServiceSpec;
import io.fabric8.kubernetes.api.model.ManagedFieldsEntry;
import io.fabric8.kubernetes.api.model.ServiceReference;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads an APIService. What concerns its Service may be asked only of a remote one. */
public record AggregatedApi(APIService object) {
  private static final int DEFAULT_PORT = 443;

  public String name() {
    return object.getMetadata().getName();
  }

  public boolean isRemote() {
    return object.getSpec() != null && object.getSpec().getService() != null;
  }

  public ObjectKey service() {
    ServiceReference service = object.getSpec().getService();
    return new ObjectKey(service.getNamespace(), service.getName());
  }

  public int port() {
    return requireNonNullElse(object.getSpec().getService().getPort(), DEFAULT_PORT);
  }

  /** The name that the backend's certificate must list, whatever address it is reached at. */
  public String serverName() {
    return service().name() + "." + service().namespace() + ".svc";
  }

  public String groupVersion() {
    APIServiceSpec spec = object.getSpec();
    return isCore() ? spec.getVersion() : spec.getGroup() + "/" + spec.getVersion();
  }

  public String discoveryPath() {
    return (isCore() ? "/api/" : "/apis/") + groupVersion();
  }

  public boolean skipsVerification() {
    return Boolean.TRUE.equals(object.getSpec().getInsecureSkipTLSVerify());
  }

  public Optional<APIServiceCondition> condition(String type) {
    return Stream.ofNullable(object.getStatus())
        .flatMap(status -> status.getConditions().stream())
        .filter(condition -> type.equals(condition.getType()))
        .findFirst();
  }

  public Optional<ConditionValue> conditionValue(String type) {
    return condition(type).map(ConditionValue::of);
  }

  /** When the condition's status last changed. */
  public Optional<Instant> since(String type) {
    return condition(type).map(APIServiceCondition::getLastTransitionTime).map(Instant::parse);
  }

  /** Whether the API server passes requests on. */
  public boolean isAvailable() {
    return conditionValue(ApiServiceNames.AVAILABLE).filter(ConditionValue::holds).isPresent();
  }

  public boolean hasOwnConditions() {
    return ApiServiceNames.OWN_CONDITIONS.stream().anyMatch(type -> condition(type).isPresent());
  }

  /** Who, other than Portico, has written any part of Available. */
  public Optional<String> otherWriterOfAvailable() {
    if (condition(ApiServiceNames.AVAILABLE).isEmpty()) {
      return Optional.empty();
    }
    List<String> writers =
        object.getMetadata().getManagedFields().stream()
            .filter(AggregatedApi::managesAvailable)
            .map(ManagedFieldsEntry::getManager)
            .sorted()
            .toList();
    return writers.isEmpty()
        ? Optional.of("an unknown writer")
        : writers.stream()
            .filter(each -> !each.equals(ApiServiceNames.AVAILABLE_MANAGER))
            .findFirst();
  }

  public static boolean managesAvailable(ManagedFieldsEntry entry) {
    return entry.getFieldsV1() != null
        && entry.getFieldsV1().getAdditionalProperties().get("f:status") instanceof Map<?, ?> status
        && status.get("f:conditions") instanceof Map<?, ?> conditions
        && conditions.containsKey("k:{\"type\":\"Available\"}");
  }

  private boolean isCore() {
    return requireNonNullElse(object.getSpec().getGroup(), "").isEmpty();
  }
}
