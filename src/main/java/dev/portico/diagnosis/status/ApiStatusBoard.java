package dev.portico.diagnosis.status;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.APIServiceMonitorStatus;
import dev.portico.api.Problem;
import dev.portico.apiservice.plan.Api;
import dev.portico.apiservice.plan.ApiNames;
import dev.portico.apiservice.plan.ApiReason;
import dev.portico.apiservice.plan.Verdict;
import dev.portico.diagnosis.Viewpoint;
import dev.portico.diagnosis.Words;
import dev.portico.report.Finding;
import dev.portico.report.StatusReport;
import io.fabric8.kubernetes.api.model.APIService;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Aggregated APIs, whether or not a monitor watches them. */
final class ApiStatusBoard {
  private ApiStatusBoard() {}

  static void fill(Board board, Viewpoint view) {
    List<APIServiceMonitor> monitors = board.read(view.lookup().list(APIServiceMonitor.class, ""));
    monitors.forEach(
        each ->
            board.add(
                each,
                each.statusOrEmpty().conditions(),
                "watches " + Words.count(each.statusOrEmpty().monitoredCount(), "API")));
    board.read(view.lookup().list(APIService.class, "")).stream()
        .map(Api::new)
        .filter(Api::isRemote)
        .forEach(api -> add(board, api, monitors));
  }

  private static void add(Board board, Api api, List<APIServiceMonitor> monitors) {
    String object = "APIService " + api.name();
    Optional<Verdict> failure =
        Stream.of(ApiNames.REACHABLE, ApiNames.CERTIFICATE_VALID, ApiNames.AVAILABLE)
            .flatMap(type -> api.verdict(type).stream())
            .filter(Verdict::fails)
            .findFirst();
    failure.ifPresent(
        verdict ->
            board.add(
                Finding.of(Problem.Severity.ERROR, verdict.reason(), verdict.message(), object)));
    api.verdict(ApiNames.CERTIFICATE_VALID)
        .filter(verdict -> verdict.has(ApiReason.CERTIFICATE_EXPIRING_SOON))
        .ifPresent(
            verdict ->
                board.add(
                    Finding.of(
                        Problem.Severity.WARNING, verdict.reason(), verdict.message(), object)));
    int blocked =
        monitors.stream()
            .flatMap(monitor -> monitor.statusOrEmpty().failure(api.name()).stream())
            .mapToInt(APIServiceMonitorStatus.FailingApi::blockedNamespaceCount)
            .max()
            .orElse(0);
    board.add(
        new StatusReport.Part(
            "APIService",
            api.name(),
            failure.isEmpty() && api.isAvailable(),
            "Service "
                + api.service()
                + (api.hasOwnConditions() ? "" : ", not monitored")
                + (blocked == 0
                    ? ""
                    : ", keeps " + Words.count(blocked, "namespace") + " in Terminating")));
  }
}
