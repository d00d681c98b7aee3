package dev.portico.diagnosis.backend;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.Reason;
import dev.portico.dataplane.haproxy.UsableEndpoints;
import dev.portico.dataplane.haproxy.plan.Endpoint;
import dev.portico.diagnosis.Seen;
import dev.portico.diagnosis.Viewpoint;
import dev.portico.diagnosis.Words;
import dev.portico.report.Link;
import dev.portico.report.ServedBackend;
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

  /** As a load balancer reaches the port. */
  public static List<Link> of(Viewpoint view, ServedBackend backend) {
    ObjectKey key = ObjectKey.parse(backend.service());
    if (backend.externalName() != null) {
      return List.of(
          Link.ok(SERVICE, backend + " stands for " + backend.externalName()),
          Link.unknown(
              ENDPOINTS, "What " + backend.externalName() + " resolves to is not in the API."));
    }
    Seen<Service> seen = view.lookup().get(Service.class, key);
    if (seen.isDenied()) {
      return List.of(seen.unknown(SERVICE));
    }
    if (seen.isAbsent()) {
      return List.of(missing(key));
    }
    Service service = seen.items().get(0);
    List<ServicePort> ports =
        service.getSpec().getPorts().stream()
            .filter(port -> requireNonNullElse(port.getName(), "").equals(backend.portName()))
            .toList();
    String target =
        ports.stream()
            .flatMap(port -> Stream.ofNullable(port.getTargetPort()))
            .map(port -> ", to targetPort " + port.getValue())
            .collect(Collectors.joining());
    List<Link> links = new ArrayList<>(List.of(Link.ok(SERVICE, backend + target)));
    if (!view.live()) {
      pods(view, service, ports).ifPresent(links::add);
      return links;
    }
    Seen<EndpointSlice> slices = slices(view, key);
    List<Endpoint> usable = UsableEndpoints.of(slices.items(), backend.portName());
    Optional<Link> found =
        slices.isDenied()
            ? Optional.of(slices.unknown(ENDPOINTS))
            : Optional.of(Link.ok(ENDPOINTS, Words.join(usable)))
                .filter(unused -> !usable.isEmpty());
    links.addAll(behind(view, service, ports, found));
    return links;
  }

  public static Link missing(ObjectKey service) {
    return Link.broken(
        SERVICE,
        Reason.SERVICE_NOT_FOUND.code(),
        "Service " + service + " does not exist.",
        "Create it, or correct the name.");
  }

  public static Seen<EndpointSlice> slices(Viewpoint view, ObjectKey service) {
    return view.lookup()
        .list(
            EndpointSlice.class,
            service.namespace(),
            Map.of(Names.SERVICE_NAME_LABEL, service.name()));
  }

  /**
   * The link for the endpoints and that for the pods. Without endpoints it is the pods that know
   * why, so theirs is the broken one.
   */
  public static List<Link> behind(
      Viewpoint view, Service service, List<ServicePort> ports, Optional<Link> endpoints) {
    Optional<Link> pods = pods(view, service, ports);
    if (endpoints.isPresent()) {
      boolean served = endpoints.get().state() == Link.State.OK;
      return Stream.concat(
              endpoints.stream(),
              pods.map(link -> served && link.breaks() ? link.asWarning() : link).stream())
          .toList();
    }
    Link none =
        Link.broken(
            ENDPOINTS,
            "NoReadyEndpoints",
            "Service " + ObjectKey.of(service) + " has no ready endpoint.",
            pods.isEmpty()
                ? "It has no selector, so add one, or write an EndpointSlice with its ports' names."
                : "If its pods are ready, check that kube-controller-manager runs.");
    if (pods.filter(Link::breaks).isPresent()) {
      return List.of(
          new Link(ENDPOINTS, Link.State.WARNING, none.reason(), "None is ready.", List.of(), null),
          pods.get());
    }
    return Stream.concat(Stream.of(none), pods.stream()).toList();
  }

  private static Optional<Link> pods(Viewpoint view, Service service, List<ServicePort> ports) {
    return service.getSpec().getSelector().isEmpty()
        ? Optional.empty()
        : Optional.of(new PodsLink(view, service).of(ports));
  }
}
