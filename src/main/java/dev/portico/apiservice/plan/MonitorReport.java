package dev.portico.apiservice.plan;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.APIServiceMonitorStatus;
import dev.portico.api.APIServiceMonitorStatus.EndpointVerdict;
import dev.portico.api.APIServiceMonitorStatus.FailingApi;
import dev.portico.api.Conditions;
import dev.portico.api.Field;
import dev.portico.api.Problem;
import dev.portico.api.Prose;
import dev.portico.api.StatusCondition;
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
public record MonitorReport(
    APIServiceMonitor monitor,
    List<APIServiceMonitor> monitors,
    List<Api> apis,
    Map<String, Diagnosis> diagnoses,
    List<Namespace> terminating,
    Function<String, Optional<Namespace>> namespaces) {
  private static final int MAX_FAILING = 100;
  private static final int MAX_ENDPOINTS = 16;
  private static final int MAX_NAMESPACES = 20;
  private static final int MAX_NAMED = 5;

  public List<Api> selected() {
    return apis.stream()
        .filter(api -> Selection.selects(monitor, api))
        .sorted(Comparator.comparing(Api::name))
        .toList();
  }

  /** Where the monitor is to write Available, and has stood down. */
  public List<Problem> otherWriters() {
    return selected().stream()
        .filter(api -> monitor.specOrDefault().manageAvailable() && otherGovernor(api).isEmpty())
        .flatMap(
            api ->
                api.otherWriterOfAvailable().stream()
                    .map(
                        writer ->
                            MonitorReason.OTHER_WRITER.at(
                                Field.of(api.object(), "status.conditions[Available]"),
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
    List<Api> selected = selected();
    List<FailingApi> failing = selected.stream().flatMap(api -> failure(api).stream()).toList();
    Conditions conditions = new Conditions(monitor.statusOrEmpty().conditions(), monitor, now);
    conditions.add(ApiNames.ACCEPTED, problems);
    addHealth(conditions, selected, failing);
    if (monitor.specOrDefault().manageAvailable()) {
      conditions.add(ApiNames.AVAILABLE_MANAGED, otherWriters());
    }
    conditions.add(StatusCondition.READY, problems);
    Map<String, String> elsewhere = new HashMap<>();
    selected.forEach(api -> otherGovernor(api).ifPresent(name -> elsewhere.put(api.name(), name)));
    Set<String> remote =
        apis.stream().filter(Api::isRemote).map(Api::name).collect(Collectors.toSet());
    return new APIServiceMonitorStatus(
        conditions.build(),
        selected.size(),
        failing.size(),
        failing.stream().limit(MAX_FAILING).toList(),
        selected.stream().filter(this::expiresSoon).map(Api::name).toList(),
        monitor.specOrDefault().names().stream()
            .filter(name -> !remote.contains(name))
            .distinct()
            .toList(),
        elsewhere);
  }

  private void addHealth(Conditions conditions, List<Api> selected, List<FailingApi> failing) {
    if (!failing.isEmpty()) {
      List<String> named =
          failing.stream().map(each -> each.name() + " (" + each.reason() + ")").toList();
      conditions.add(ApiNames.APIS_HEALTHY, false, "APIsFailing", "Failing: " + some(named));
      return;
    }
    List<String> open =
        selected.stream()
            .filter(api -> reachable(api).filter(Verdict::holds).isEmpty())
            .map(Api::name)
            .toList();
    if (open.isEmpty()) {
      conditions.add(ApiNames.APIS_HEALTHY, true, ApiNames.APIS_HEALTHY, "");
    } else {
      conditions.add(ApiNames.APIS_HEALTHY, false, "NoVerdict", "No verdict on: " + some(open));
    }
  }

  /** Until a new leader has probed an API, what the last one wrote about it stands. */
  private Optional<FailingApi> failure(Api api) {
    Optional<Diagnosis> diagnosis = diagnosis(api);
    Optional<Verdict> fault =
        Stream.of(reachable(api), certificate(api))
            .flatMap(Optional::stream)
            .filter(Verdict::fails)
            .findFirst();
    if (fault.isEmpty()) {
      return Optional.empty();
    }
    Optional<FailingApi> before = monitor.statusOrEmpty().failure(api.name());
    List<String> blocked = Fallout.blockedNamespaces(api, terminating);
    return Optional.of(
        new FailingApi(
            api.name(),
            api.service().toString(),
            fault.get().reason(),
            fault.get().message(),
            Fallout.orphaned(fault.get(), namespaces.apply(api.service().namespace())).orElse(null),
            diagnosis
                .map(each -> each.endpoints().size())
                .or(() -> before.map(FailingApi::endpointCount))
                .orElse(0),
            diagnosis
                .map(MonitorReport::endpoints)
                .or(() -> before.map(FailingApi::endpoints))
                .orElse(List.of()),
            blocked.size(),
            blocked.stream().limit(MAX_NAMESPACES).toList()));
  }

  private static List<EndpointVerdict> endpoints(Diagnosis diagnosis) {
    return diagnosis.endpoints().stream()
        .sorted(Comparator.comparing(Examined::isHealthy))
        .limit(MAX_ENDPOINTS)
        .map(Examined::verdict)
        .toList();
  }

  private boolean expiresSoon(Api api) {
    return certificate(api)
        .filter(each -> each.has(ApiReason.CERTIFICATE_EXPIRING_SOON))
        .isPresent();
  }

  private Optional<Verdict> reachable(Api api) {
    return diagnosis(api).map(Diagnosis::reachable).or(() -> api.verdict(ApiNames.REACHABLE));
  }

  private Optional<Verdict> certificate(Api api) {
    return diagnosis(api)
        .map(Diagnosis::certificate)
        .or(() -> api.verdict(ApiNames.CERTIFICATE_VALID));
  }

  private Optional<Diagnosis> diagnosis(Api api) {
    return Optional.ofNullable(diagnoses.get(api.name()));
  }

  private Optional<String> otherGovernor(Api api) {
    return Selection.governor(monitors, api)
        .map(each -> each.getMetadata().getName())
        .filter(name -> !name.equals(monitor.getMetadata().getName()));
  }

  private static String some(List<String> names) {
    return Prose.some(names, MAX_NAMED) + ".";
  }
}
