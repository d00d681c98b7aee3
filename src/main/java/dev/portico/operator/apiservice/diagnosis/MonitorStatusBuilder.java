package dev.portico.operator.apiservice.diagnosis;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.APIServiceMonitorStatus;
import dev.portico.api.APIServiceMonitorStatus.EndpointVerdict;
import dev.portico.api.APIServiceMonitorStatus.FailingApi;
import dev.portico.api.Conditions;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Phrases;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.Namespace;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A snapshot, from which a monitor's status follows.
 *
 * @param apis all of the cluster's
 * @param diagnoses by name; an API is missing until its first probes have ended
 * @param terminating the namespaces that are being deleted
 */
public record MonitorStatusBuilder(
    APIServiceMonitor monitor,
    List<APIServiceMonitor> monitors,
    List<AggregatedApi> apis,
    Map<String, ApiServiceDiagnosis> diagnoses,
    List<Namespace> terminating,
    Function<String, Optional<Namespace>> namespaces) {
  private static final int MAX_FAILING = 100;
  private static final int MAX_ENDPOINTS = 16;
  private static final int MAX_NAMESPACES = 20;
  private static final int MAX_NAMED = 5;

  public List<AggregatedApi> selected() {
    return apis.stream()
        .filter(api -> MonitorSelection.selects(monitor, api))
        .sorted(Comparator.comparing(AggregatedApi::name))
        .toList();
  }

  /** The APIs whose Available the monitor should write, but leaves to another writer. */
  public List<Problem> otherWriters() {
    return selected().stream()
        .filter(
            api ->
                monitor.specOrDefault().manageAvailable() && otherGoverningMonitor(api).isEmpty())
        .flatMap(
            api ->
                api.otherWriterOfAvailable().stream()
                    .map(
                        writer ->
                            Reason.OTHER_WRITER.at(
                                ObjectField.of(api.object(), "status.conditions[Available]"),
                                "it is written by " + writer + ", so Portico leaves it alone",
                                "Turn spec.manageAvailable off or, if that writer is gone for"
                                    + " good, remove the condition")))
        .toList();
  }

  /**
   * The monitor's next status.
   *
   * @param problems those that keep the monitor from doing all that it was asked to
   */
  public APIServiceMonitorStatus status(List<Problem> problems, Instant now) {
    List<AggregatedApi> selected = selected();
    List<FailingApi> failing = selected.stream().flatMap(api -> failure(api).stream()).toList();
    Conditions conditions = new Conditions(monitor.statusOrEmpty().conditions(), monitor, now);
    conditions.add(ConditionTypes.ACCEPTED, problems);
    addHealth(conditions, selected, failing);
    if (monitor.specOrDefault().manageAvailable()) {
      conditions.add(ConditionTypes.AVAILABLE_MANAGED, otherWriters());
    }
    conditions.add(ConditionTypes.READY, problems);
    Map<String, String> elsewhere = new HashMap<>();
    selected.forEach(
        api -> otherGoverningMonitor(api).ifPresent(name -> elsewhere.put(api.name(), name)));
    Set<String> remote =
        apis.stream()
            .filter(AggregatedApi::isRemote)
            .map(AggregatedApi::name)
            .collect(Collectors.toSet());
    return new APIServiceMonitorStatus(
        conditions.build(),
        selected.size(),
        failing.size(),
        failing.stream().limit(MAX_FAILING).toList(),
        selected.stream().filter(this::expiresSoon).map(AggregatedApi::name).toList(),
        monitor.specOrDefault().names().stream()
            .filter(name -> !remote.contains(name))
            .distinct()
            .toList(),
        elsewhere);
  }

  private void addHealth(
      Conditions conditions, List<AggregatedApi> selected, List<FailingApi> failing) {
    if (!failing.isEmpty()) {
      List<String> named =
          failing.stream().map(each -> each.name() + " (" + each.reason() + ")").toList();
      conditions.add(ApiServiceNames.APIS_HEALTHY, false, "APIsFailing", "Failing: " + some(named));
      return;
    }
    List<String> open =
        selected.stream()
            .filter(api -> reachable(api).filter(ConditionValue::holds).isEmpty())
            .map(AggregatedApi::name)
            .toList();
    if (open.isEmpty()) {
      conditions.add(ApiServiceNames.APIS_HEALTHY, true, ApiServiceNames.APIS_HEALTHY, "");
    } else {
      conditions.add(
          ApiServiceNames.APIS_HEALTHY, false, "NoVerdict", "No verdict on: " + some(open));
    }
  }

  /** Until a new leader has probed an API, what the last one wrote about it stands. */
  private Optional<FailingApi> failure(AggregatedApi api) {
    Optional<ApiServiceDiagnosis> diagnosis = diagnosis(api);
    Optional<ConditionValue> fault =
        Stream.of(reachable(api), certificate(api))
            .flatMap(Optional::stream)
            .filter(ConditionValue::fails)
            .findFirst();
    if (fault.isEmpty()) {
      return Optional.empty();
    }
    Optional<FailingApi> before = monitor.statusOrEmpty().failure(api.name());
    List<String> blocked = NamespaceImpact.blockedNamespaces(api, terminating);
    return Optional.of(
        new FailingApi(
            api.name(),
            api.service().toString(),
            fault.get().reason(),
            fault.get().message(),
            NamespaceImpact.orphaned(fault.get(), namespaces.apply(api.service().namespace()))
                .orElse(null),
            diagnosis
                .map(each -> each.endpoints().size())
                .or(() -> before.map(FailingApi::endpointCount))
                .orElse(0),
            diagnosis
                .map(MonitorStatusBuilder::endpoints)
                .or(() -> before.map(FailingApi::endpoints))
                .orElse(List.of()),
            blocked.size(),
            blocked.stream().limit(MAX_NAMESPACES).toList()));
  }

  private static List<EndpointVerdict> endpoints(ApiServiceDiagnosis diagnosis) {
    return diagnosis.endpoints().stream()
        .sorted(Comparator.comparing(ProbedEndpoint::isHealthy))
        .limit(MAX_ENDPOINTS)
        .map(ProbedEndpoint::verdict)
        .toList();
  }

  private boolean expiresSoon(AggregatedApi api) {
    return certificate(api)
        .filter(each -> each.has(ApiServiceReason.CERTIFICATE_EXPIRING_SOON))
        .isPresent();
  }

  private Optional<ConditionValue> reachable(AggregatedApi api) {
    return diagnosis(api)
        .map(ApiServiceDiagnosis::reachable)
        .or(() -> api.conditionValue(ApiServiceNames.REACHABLE));
  }

  private Optional<ConditionValue> certificate(AggregatedApi api) {
    return diagnosis(api)
        .map(ApiServiceDiagnosis::certificate)
        .or(() -> api.conditionValue(ApiServiceNames.CERTIFICATE_VALID));
  }

  private Optional<ApiServiceDiagnosis> diagnosis(AggregatedApi api) {
    return Optional.ofNullable(diagnoses.get(api.name()));
  }

  private Optional<String> otherGoverningMonitor(AggregatedApi api) {
    return MonitorSelection.governingMonitor(monitors, api)
        .map(each -> each.getMetadata().getName())
        .filter(name -> !name.equals(monitor.getMetadata().getName()));
  }

  private static String some(List<String> names) {
    return Phrases.some(names, MAX_NAMED) + ".";
  }
}
