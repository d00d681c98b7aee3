package dev.portico.cli.explain.apiservice;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.APIServiceMonitorStatus;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.OperatorLink;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.explain.backend.BackendLinks;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Explanation;
import dev.portico.cli.report.Wording;
import dev.portico.operator.apiservice.diagnosis.AggregatedApi;
import dev.portico.operator.apiservice.diagnosis.ApiServiceEndpoints;
import dev.portico.operator.apiservice.diagnosis.ApiServiceNames;
import dev.portico.operator.apiservice.diagnosis.ApiServiceReason;
import dev.portico.operator.apiservice.diagnosis.CacheLookup;
import dev.portico.operator.apiservice.diagnosis.ConditionValue;
import dev.portico.operator.apiservice.diagnosis.NamespaceImpact;
import dev.portico.operator.apiservice.diagnosis.ProbeTarget;
import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Checks an APIService from its backend up, so that the first broken link is the cause. */
public final class ApiServiceChain {
  private static final String PROBE = "probe";
  private static final String API_SERVER = "apiServer";
  private static final String BLOCKING = "blocking";

  private final DiagnosisContext context;
  private final AggregatedApi api;

  private ApiServiceChain(DiagnosisContext context, AggregatedApi api) {
    this.context = context;
    this.api = api;
  }

  public static Explanation explain(DiagnosisContext context, String name) {
    List<APIService> found = context.lookup().get(APIService.class, name).required();
    String subject = "APIService " + name;
    if (found.isEmpty()) {
      String remedy = "Install the API, or find its name with `kubectl get apiservices`.";
      return Explanation.of(
          subject,
          List.of(
              ChainLink.broken(
                  API_SERVER, "APIServiceNotFound", subject + " does not exist.", remedy)));
    }
    return Explanation.of(
        subject, new ApiServiceChain(context, new AggregatedApi(found.get(0))).links());
  }

  private List<ChainLink> links() {
    if (!api.isRemote()) {
      return List.of(ChainLink.ok(API_SERVER, "serves it itself"));
    }
    List<ChainLink> links = new ArrayList<>();
    if (api.hasOwnConditions()) {
      OperatorLink.warning(context).ifPresent(links::add);
    }
    ReadResult<Service> service = context.lookup().get(Service.class, api.service());
    ReadResult<EndpointSlice> slices = BackendLinks.slices(context, api.service());
    Optional<ApiServiceEndpoints> endpoints = Optional.empty();
    if (service.isDenied() || slices.isDenied()) {
      links.add((service.isDenied() ? service : slices).unknown(BackendLinks.SERVICE));
    } else {
      endpoints =
          Optional.of(
              ApiServiceEndpoints.of(
                  api, CacheLookup.of(service.first()), new CacheLookup.Found<>(slices.items())));
      links.addAll(backend(endpoints.get(), service.first()));
    }
    if (links.stream().noneMatch(ChainLink::breaks)) {
      links.add(probe(endpoints.map(ApiServiceEndpoints::targets).orElse(List.of())));
      api.conditionValue(ApiServiceNames.CERTIFICATE_VALID)
          .map(ApiServiceChain::certificate)
          .ifPresent(links::add);
    }
    links.add(
        api.conditionValue(ApiServiceNames.AVAILABLE)
            .map(this::available)
            .orElseGet(() -> ChainLink.unknown(API_SERVER, "It has not judged the API yet.")));
    blocking().ifPresent(links::add);
    return links;
  }

  private List<ChainLink> backend(ApiServiceEndpoints endpoints, Optional<Service> service) {
    if (endpoints instanceof ApiServiceEndpoints.Broken broken
        && Set.of(
                ApiServiceEndpoints.FailedCheck.NO_SERVICE, ApiServiceEndpoints.FailedCheck.NO_PORT)
            .contains(broken.failedCheck())) {
      ApiServiceReason reason =
          service.isEmpty() ? ApiServiceReason.SERVICE_NOT_FOUND : ApiServiceReason.PORT_NOT_FOUND;
      String remedy =
          service.isEmpty()
              ? "Install the backend again, or run `kubectl delete apiservice " + api.name() + "`."
              : "Correct spec.service.port, or add the port to the Service.";
      return List.of(
          ChainLink.broken(BackendLinks.SERVICE, reason.code(), broken.finding() + ".", remedy));
    }
    List<ChainLink> links =
        new ArrayList<>(
            List.of(ChainLink.ok(BackendLinks.SERVICE, api.service() + ":" + api.port())));
    Service found = service.orElseThrow();
    links.addAll(
        BackendLinks.endpointsAndPods(
            context,
            found,
            found.getSpec().getPorts().stream()
                .filter(port -> port.getPort() == api.port())
                .toList(),
            Optional.of(endpoints.targets())
                .filter(ready -> !ready.isEmpty())
                .map(ready -> ChainLink.ok(BackendLinks.ENDPOINTS, ready.size() + " ready"))));
    return links;
  }

  /** A monitor lists endpoints only for a failing API. Otherwise, all of them have passed. */
  private ChainLink probe(List<ProbeTarget> destinations) {
    Optional<ConditionValue> reachable = api.conditionValue(ApiServiceNames.REACHABLE);
    if (reachable.isEmpty()) {
      return ChainLink.unknown(
              PROBE,
              "No APIServiceMonitor selects it. Create one, to learn how each endpoint answers.")
          .with(Wording.few(destinations.stream().map(ProbeTarget::toString).toList()));
    }
    ReadResult<APIServiceMonitor> monitors = context.lookup().listAll(APIServiceMonitor.class);
    List<String> details =
        monitors.items().stream()
            .filter(
                unused ->
                    !reachable.get().holds()
                        || api.conditionValue(ApiServiceNames.CERTIFICATE_VALID)
                            .filter(ConditionValue::fails)
                            .isPresent())
            .flatMap(monitor -> monitor.statusOrEmpty().failure(api.name()).stream())
            .findFirst()
            .map(failure -> failure.endpoints().stream().map(ApiServiceChain::describe).toList())
            .orElseGet(
                () ->
                    reachable.get().holds()
                        ? Wording.few(
                            destinations.stream().map(each -> each + ": Reachable").toList())
                        : monitors.denial().stream().toList());
    return link(PROBE, reachable.get()).with(details);
  }

  private static String describe(APIServiceMonitorStatus.EndpointVerdict endpoint) {
    return (endpoint.pod() == null
            ? endpoint.address()
            : "pod " + endpoint.pod() + " (" + endpoint.address() + ")")
        + ": "
        + endpoint.reason()
        + (endpoint.healthy() ? "" : ", " + endpoint.message());
  }

  private static ChainLink certificate(ConditionValue condition) {
    return condition.has(ApiServiceReason.CERTIFICATE_EXPIRING_SOON)
        ? ChainLink.broken("certificate", condition.reason(), condition.message()).asWarning()
        : link("certificate", condition);
  }

  private ChainLink available(ConditionValue condition) {
    return condition.holds()
        ? ChainLink.ok(API_SERVER, "passes requests on")
        : ChainLink.broken(
            API_SERVER,
            condition.reason(),
            "Not available: " + Wording.clause(condition.message()) + ".",
            api.hasOwnConditions() ? "" : "Create an APIServiceMonitor, which names the cause.");
  }

  private static ChainLink link(String name, ConditionValue condition) {
    if (condition.fails()) {
      return ChainLink.broken(name, condition.reason(), condition.message());
    }
    return condition.holds()
        ? ChainLink.ok(name, condition.message())
        : ChainLink.unknown(name, condition.message());
  }

  private Optional<ChainLink> blocking() {
    if (api.isAvailable()) {
      return Optional.empty();
    }
    ReadResult<Namespace> namespaces = context.lookup().listAll(Namespace.class);
    List<String> blocked = NamespaceImpact.blockedNamespaces(api, namespaces.items());
    String summary =
        blocked.isEmpty()
            ? "Deleting any namespace would hang."
            : "It keeps "
                + Wording.count(blocked.size(), "namespace")
                + " in Terminating: "
                + Wording.join(blocked)
                + ".";
    return Optional.of(
        ChainLink.warning(BLOCKING, "NamespaceDeletionBlocked", summary, "")
            .with(namespaces.denial().stream().toList())
            .with(
                api.name().endsWith(".metrics.k8s.io")
                    ? List.of("Autoscalers that read these metrics stand still.")
                    : List.of()));
  }
}
