package dev.portico.cli.status;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.APIServiceMonitorStatus;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.report.Finding;
import dev.portico.cli.report.StatusReport;
import dev.portico.cli.report.Wording;
import dev.portico.operator.apiservice.diagnosis.AggregatedApi;
import dev.portico.operator.apiservice.diagnosis.ApiServiceNames;
import dev.portico.operator.apiservice.diagnosis.ApiServiceReason;
import dev.portico.operator.apiservice.diagnosis.ConditionValue;
import dev.portico.problem.Problem;
import io.fabric8.kubernetes.api.model.APIService;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Aggregated APIs, whether or not a monitor watches them. */
final class ApiServiceSection {
  private ApiServiceSection() {}

  static void addTo(StatusReportBuilder report, DiagnosisContext context) {
    List<APIServiceMonitor> monitors =
        report.read(context.lookup().listAll(APIServiceMonitor.class));
    monitors.forEach(
        each ->
            report.add(
                each,
                each.statusOrEmpty().conditions(),
                "watches " + Wording.count(each.statusOrEmpty().monitoredCount(), "API")));
    report.read(context.lookup().listAll(APIService.class)).stream()
        .map(AggregatedApi::new)
        .filter(AggregatedApi::isRemote)
        .forEach(api -> add(report, api, monitors));
  }

  private static Finding finding(
      Problem.Severity severity, ConditionValue condition, AggregatedApi api) {
    return Finding.of(
        severity, condition.reason(), condition.message(), "APIService " + api.name());
  }

  private static void add(
      StatusReportBuilder report, AggregatedApi api, List<APIServiceMonitor> monitors) {

    Optional<ConditionValue> failure =
        Stream.of(
                ApiServiceNames.REACHABLE,
                ApiServiceNames.CERTIFICATE_VALID,
                ApiServiceNames.AVAILABLE)
            .flatMap(type -> api.conditionValue(type).stream())
            .filter(ConditionValue::fails)
            .findFirst();
    failure.ifPresent(condition -> report.add(finding(Problem.Severity.ERROR, condition, api)));
    api.conditionValue(ApiServiceNames.CERTIFICATE_VALID)
        .filter(condition -> condition.has(ApiServiceReason.CERTIFICATE_EXPIRING_SOON))
        .ifPresent(condition -> report.add(finding(Problem.Severity.WARNING, condition, api)));
    int blocked =
        monitors.stream()
            .flatMap(monitor -> monitor.statusOrEmpty().failure(api.name()).stream())
            .mapToInt(APIServiceMonitorStatus.FailingApi::blockedNamespaceCount)
            .max()
            .orElse(0);
    report.add(
        new StatusReport.Part(
            "APIService",
            api.name(),
            failure.isEmpty() && api.isAvailable(),
            "Service "
                + api.service()
                + (api.hasOwnConditions() ? "" : ", not monitored")
                + (blocked == 0
                    ? ""
                    : ", keeps " + Wording.count(blocked, "namespace") + " in Terminating")));
  }
}
