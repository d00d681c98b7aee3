package dev.portico.cli.explain.backend;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.ExternalNameFault;
import dev.portico.api.StoredNames;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.LoadBalancerView;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.ServedBackend;
import dev.portico.cli.report.Wording;
import dev.portico.net.IpAddress;
import dev.portico.net.IpPort;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.proxy.UsableEndpoints;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A Service's endpoints, and the pods behind them. */
public final class BackendLinks {
  public static final String SERVICE = "service";
  public static final String ENDPOINTS = "endpoints";

  private BackendLinks() {}

  /** The links from a load balancer's backend to its pods. */
  public static List<ChainLink> of(
      DiagnosisContext context, LoadBalancerView loadBalancer, ServedBackend backend) {
    ObjectKey key = ObjectKey.parse(backend.service());
    if (backend.externalName() != null) {
      return List.of(
          ChainLink.ok(SERVICE, backend + " stands for " + backend.externalName()),
          externalName(loadBalancer, key, backend.externalName()));
    }
    ReadResult<Service> result = context.lookup().get(Service.class, key);
    if (result.isDenied()) {
      return List.of(result.unknown(SERVICE));
    }
    if (result.isAbsent()) {
      return List.of(missing(key));
    }
    Service service = result.items().get(0);
    List<ServicePort> ports =
        service.getSpec().getPorts().stream()
            .filter(port -> requireNonNullElse(port.getName(), "").equals(backend.portName()))
            .toList();
    String target =
        ports.stream()
            .flatMap(port -> Stream.ofNullable(port.getTargetPort()))
            .map(port -> ", to targetPort " + port.getValue())
            .collect(Collectors.joining());
    List<ChainLink> links = new ArrayList<>(List.of(ChainLink.ok(SERVICE, backend + target)));
    if (!context.live()) {
      pods(context, service, ports).ifPresent(links::add);
      return links;
    }
    ReadResult<EndpointSlice> slices = slices(context, key);
    List<IpPort> usable = UsableEndpoints.of(slices.items(), backend.portName());
    Optional<ChainLink> found =
        slices.isDenied()
            ? Optional.of(slices.unknown(ENDPOINTS))
            : Optional.of(ChainLink.ok(ENDPOINTS, Wording.join(usable)))
                .filter(unused -> !usable.isEmpty());
    links.addAll(endpointsAndPods(context, service, ports, found));
    return links;
  }

  /**
   * RouteTables repeat the proxy pods' DNS problems, for users who may not read the LoadBalancer.
   */
  private static ChainLink externalName(
      LoadBalancerView loadBalancer, ObjectKey service, String name) {
    Stream<Problem> ofTables =
        loadBalancer.tables().values().stream()
            .flatMap(table -> table.statusOrEmpty().problems().stream())
            .filter(
                problem ->
                    ExternalNameFault.of(problem.reason())
                        .filter(fault -> fault.in(service, name).equals(problem))
                        .isPresent());
    Optional<Problem> problem =
        loadBalancer
            .object()
            .first()
            .map(each -> each.statusOrEmpty().externalNameProblem(service, name))
            .orElseGet(ofTables::findFirst);
    if (problem.isPresent()) {
      ChainLink link = ChainLink.broken(ENDPOINTS, problem.get());
      return problem.get().severity() == Problem.Severity.ERROR ? link : link.asWarning();
    }
    return IpAddress.parse(name).isPresent()
        ? ChainLink.ok(ENDPOINTS, name)
        : ChainLink.unknown(ENDPOINTS, "What " + name + " resolves to is not in the API.");
  }

  public static ChainLink missing(ObjectKey service) {
    return ChainLink.broken(
        SERVICE,
        Reason.SERVICE_NOT_FOUND.code(),
        "Service " + service + " does not exist.",
        "Create it, or correct the name.");
  }

  public static ReadResult<EndpointSlice> slices(DiagnosisContext context, ObjectKey service) {
    return context
        .lookup()
        .list(
            EndpointSlice.class,
            service.namespace(),
            Map.of(StoredNames.SERVICE_NAME_LABEL, service.name()));
  }

  /**
   * The links for the endpoints and the pods. If there are no endpoints, a fault of the pods is the
   * likely cause, so the pods' link is the broken one.
   */
  public static List<ChainLink> endpointsAndPods(
      DiagnosisContext context,
      Service service,
      List<ServicePort> ports,
      Optional<ChainLink> endpoints) {
    Optional<ChainLink> pods = pods(context, service, ports);
    if (endpoints.isPresent()) {
      boolean served = endpoints.get().state() == ChainLink.State.OK;
      return Stream.concat(
              endpoints.stream(),
              pods.map(link -> served && link.breaks() ? link.asWarning() : link).stream())
          .toList();
    }
    ChainLink none =
        ChainLink.broken(
            ENDPOINTS,
            "NoReadyEndpoints",
            "Service " + ObjectKey.of(service) + " has no ready endpoint.",
            pods.isEmpty()
                ? "It has no selector, so add one, or write an EndpointSlice with its ports' names."
                : "If its pods are ready, check that kube-controller-manager runs.");
    if (pods.filter(ChainLink::breaks).isPresent()) {
      return List.of(
          ChainLink.warning(ENDPOINTS, "NoReadyEndpoints", "None is ready.", ""), pods.get());
    }
    return Stream.concat(Stream.of(none), pods.stream()).toList();
  }

  private static Optional<ChainLink> pods(
      DiagnosisContext context, Service service, List<ServicePort> ports) {
    return service.getSpec().getSelector().isEmpty()
        ? Optional.empty()
        : Optional.of(new PodsLink(context, service).of(ports));
  }
}
