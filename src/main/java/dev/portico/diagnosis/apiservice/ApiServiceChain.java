package dev.portico.diagnosis.apiservice;

import dev.portico.api.APIServiceMonitor;
import dev.portico.api.APIServiceMonitorStatus;
import dev.portico.apiservice.plan.Api;
import dev.portico.apiservice.plan.ApiNames;
import dev.portico.apiservice.plan.ApiReason;
import dev.portico.apiservice.plan.Destination;
import dev.portico.apiservice.plan.Fallout;
import dev.portico.apiservice.plan.Lookup;
import dev.portico.apiservice.plan.Verdict;
import dev.portico.apiservice.plan.Wiring;
import dev.portico.diagnosis.OperatorLink;
import dev.portico.diagnosis.Seen;
import dev.portico.diagnosis.Viewpoint;
import dev.portico.diagnosis.Words;
import dev.portico.diagnosis.backend.BackendLinks;
import dev.portico.report.Explanation;
import dev.portico.report.Link;
import io.fabric8.kubernetes.api.model.APIService;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** From the backend up to the API server, so that the first broken link is the cause. */
public final class ApiServiceChain {
  private static final String PROBE = "probe";
  private static final String API_SERVER = "apiServer";
  private static final String BLOCKING = "blocking";

  private final Viewpoint view;
  private final Api api;

  private ApiServiceChain(Viewpoint view, Api api) {
    this.view = view;
    this.api = api;
  }

  public static Explanation explain(Viewpoint view, String name) {
    return Explanation.of(
        "APIService " + name,
        view.lookup().get(APIService.class, name).required().stream()
            .findFirst()
            .map(object -> new ApiServiceChain(view, new Api(object)).links())
            .orElseGet(
                () ->
                    List.of(
                        Link.broken(
                            API_SERVER,
                            "APIServiceNotFound",
                            "APIService " + name + " does not exist.",
                            "Install the API, or find its name with `kubectl get apiservices`."))));
  }

  private List<Link> links() {
    if (!api.isRemote()) {
      return List.of(Link.ok(API_SERVER, "serves it itself"));
    }
    List<Link> links = new ArrayList<>();
    if (api.hasOwnConditions()) {
      OperatorLink.warning(view).ifPresent(links::add);
    }
    Seen<Service> service = view.lookup().get(Service.class, api.service());
    Seen<EndpointSlice> slices = BackendLinks.slices(view, api.service());
    Optional<Wiring> wiring = Optional.empty();
    if (service.isDenied() || slices.isDenied()) {
      links.add((service.isDenied() ? service : slices).unknown(BackendLinks.SERVICE));
    } else {
      wiring =
          Optional.of(
              Wiring.of(api, Lookup.of(service.first()), new Lookup.Found<>(slices.items())));
      links.addAll(backend(wiring.get(), service.first()));
    }
    if (links.stream().noneMatch(Link::breaks)) {
      links.add(probe(wiring.map(Wiring::destinations).orElse(List.of())));
      api.verdict(ApiNames.CERTIFICATE_VALID)
          .map(ApiServiceChain::certificate)
          .ifPresent(links::add);
    }
    links.add(
        api.verdict(ApiNames.AVAILABLE)
            .map(this::available)
            .orElseGet(() -> Link.unknown(API_SERVER, "It has not judged the API yet.")));
    blocking().ifPresent(links::add);
    return links;
  }

  private List<Link> backend(Wiring wiring, Optional<Service> service) {
    if (wiring instanceof Wiring.Broken broken
        && Set.of(Wiring.Gap.NO_SERVICE, Wiring.Gap.NO_PORT).contains(broken.gap())) {
      return List.of(
          service.isEmpty()
              ? Link.broken(
                  BackendLinks.SERVICE,
                  ApiReason.SERVICE_NOT_FOUND.code(),
                  broken.finding() + ".",
                  "Install the backend again, or run `kubectl delete apiservice "
                      + api.name()
                      + "`.")
              : Link.broken(
                  BackendLinks.SERVICE,
                  ApiReason.PORT_NOT_FOUND.code(),
                  broken.finding() + ".",
                  "Correct spec.service.port, or add the port to the Service."));
    }
    List<Link> links =
        new ArrayList<>(List.of(Link.ok(BackendLinks.SERVICE, api.service() + ":" + api.port())));
    Service found = service.orElseThrow();
    links.addAll(
        BackendLinks.behind(
            view,
            found,
            found.getSpec().getPorts().stream()
                .filter(port -> port.getPort() == api.port())
                .toList(),
            Optional.of(wiring.destinations())
                .filter(ready -> !ready.isEmpty())
                .map(ready -> Link.ok(BackendLinks.ENDPOINTS, ready.size() + " ready"))));
    return links;
  }

  /** A monitor lists the endpoints only of an API that fails. Otherwise each has passed. */
  private Link probe(List<Destination> destinations) {
    Optional<Verdict> reachable = api.verdict(ApiNames.REACHABLE);
    if (reachable.isEmpty()) {
      return Link.unknown(
              PROBE,
              "No APIServiceMonitor selects it. Create one, to learn how each endpoint answers.")
          .with(Words.few(destinations.stream().map(Destination::toString).toList()));
    }
    Seen<APIServiceMonitor> monitors = view.lookup().list(APIServiceMonitor.class, "");
    List<String> verdicts =
        monitors.items().stream()
            .filter(
                unused ->
                    !reachable.get().holds()
                        || api.verdict(ApiNames.CERTIFICATE_VALID)
                            .filter(Verdict::fails)
                            .isPresent())
            .flatMap(monitor -> monitor.statusOrEmpty().failure(api.name()).stream())
            .findFirst()
            .map(failure -> failure.endpoints().stream().map(ApiServiceChain::describe).toList())
            .orElseGet(
                () ->
                    reachable.get().holds()
                        ? Words.few(
                            destinations.stream().map(each -> each + ": Reachable").toList())
                        : monitors.denial().stream().toList());
    return link(PROBE, reachable.get()).with(verdicts);
  }

  private static String describe(APIServiceMonitorStatus.EndpointVerdict verdict) {
    return (verdict.pod() == null
            ? verdict.address()
            : "pod " + verdict.pod() + " (" + verdict.address() + ")")
        + ": "
        + verdict.reason()
        + (verdict.healthy() ? "" : ", " + verdict.message());
  }

  private static Link certificate(Verdict verdict) {
    return verdict.has(ApiReason.CERTIFICATE_EXPIRING_SOON)
        ? Link.broken("certificate", verdict.reason(), verdict.message()).asWarning()
        : link("certificate", verdict);
  }

  private Link available(Verdict verdict) {
    return verdict.holds()
        ? Link.ok(API_SERVER, "passes requests on")
        : Link.broken(
            API_SERVER,
            verdict.reason(),
            "Not available: " + Words.clause(verdict.message()) + ".",
            api.hasOwnConditions() ? "" : "Create an APIServiceMonitor, which names the cause.");
  }

  private static Link link(String name, Verdict verdict) {
    if (verdict.fails()) {
      return Link.broken(name, verdict.reason(), verdict.message());
    }
    return verdict.holds()
        ? Link.ok(name, verdict.message())
        : Link.unknown(name, verdict.message());
  }

  private Optional<Link> blocking() {
    if (api.isAvailable()) {
      return Optional.empty();
    }
    Seen<Namespace> namespaces = view.lookup().list(Namespace.class, "");
    List<String> blocked = Fallout.blockedNamespaces(api, namespaces.items());
    String summary =
        blocked.isEmpty()
            ? "Deleting any namespace would hang."
            : "It keeps "
                + Words.count(blocked.size(), "namespace")
                + " in Terminating: "
                + Words.join(blocked)
                + ".";
    return Optional.of(
        Link.broken(BLOCKING, "NamespaceDeletionBlocked", summary, "")
            .asWarning()
            .with(namespaces.denial().stream().toList())
            .with(
                api.name().endsWith(".metrics.k8s.io")
                    ? List.of("Autoscalers that read these metrics stand still.")
                    : List.of()));
  }
}
