package dev.portico.diagnosis.service;

import dev.portico.api.ObjectKey;
import dev.portico.api.core.Slices;
import dev.portico.dataplane.node.iptables.plan.ServiceRules;
import dev.portico.dataplane.node.iptables.plan.Table;
import dev.portico.dataplane.node.plan.IpPort;
import dev.portico.dataplane.node.plan.NodeProfile;
import dev.portico.dataplane.node.plan.PortPlan;
import dev.portico.dataplane.node.plan.ServicePlan;
import dev.portico.diagnosis.CannotTell;
import dev.portico.diagnosis.OperatorLink;
import dev.portico.diagnosis.Seen;
import dev.portico.diagnosis.Viewpoint;
import dev.portico.diagnosis.Words;
import dev.portico.diagnosis.backend.BackendLinks;
import dev.portico.report.Explanation;
import dev.portico.report.Link;
import dev.portico.routing.Family;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A Service's addresses, the endpoints that one node chooses, and that node's rules for them. */
public final class ServiceChain {
  private static final String ENDPOINTS = BackendLinks.ENDPOINTS;

  private final Viewpoint view;
  private final Service service;
  private final Proxying proxying;
  private final Optional<String> chosenNode;

  private ServiceChain(Viewpoint view, Service service, Optional<String> chosenNode) {
    this.view = view;
    this.service = service;
    this.proxying = Proxying.of(view, service);
    this.chosenNode = chosenNode;
  }

  /** Without a node, it takes the first. */
  public static Explanation explain(Viewpoint view, String name, Optional<String> node) {
    ObjectKey key =
        view.scope() == Viewpoint.Scope.ALL
            ? anywhere(view, name)
            : new ObjectKey(view.namespace(), name);
    return Explanation.of(
        "Service " + key,
        view.lookup().get(Service.class, key).required().stream()
            .findFirst()
            .map(service -> new ServiceChain(view, service, node).links())
            .orElseGet(() -> List.of(BackendLinks.missing(key))));
  }

  static boolean isHeadless(Service service) {
    return "None".equals(service.getSpec().getClusterIP());
  }

  private static ObjectKey anywhere(Viewpoint view, String name) {
    List<ObjectKey> found =
        view.lookup().list(Service.class, "").required().stream()
            .map(ObjectKey::of)
            .filter(key -> key.name().equals(name))
            .toList();
    if (found.size() > 1) {
      throw new CannotTell("There are several: " + Words.join(found) + ". Choose one with -n.");
    }
    return found.stream().findFirst().orElse(ObjectKey.clusterScoped(name));
  }

  private List<Link> links() {
    ServiceSpec spec = service.getSpec();
    if ("ExternalName".equals(spec.getType())) {
      return List.of(
          Link.ok(
              BackendLinks.SERVICE,
              "a DNS alias of " + spec.getExternalName() + ", which no node has rules for"));
    }
    List<Link> links = new ArrayList<>();
    if (AddressLinks.isPorticos(service)) {
      OperatorLink.warning(view).ifPresent(links::add);
    }
    links.add(AddressLinks.address(service));
    AddressLinks.external(view, service, proxying.agent()).ifPresent(links::add);
    AddressLinks.announcer(service).ifPresent(links::add);
    Seen<EndpointSlice> slices = BackendLinks.slices(view, ObjectKey.of(service));
    Optional<Link> endpoints;
    if (!isHeadless(service)) {
      links.add(proxying.link());
    }
    if (slices.isDenied()) {
      endpoints = Optional.of(slices.unknown(ENDPOINTS));
    } else if (isHeadless(service)) {
      endpoints = inDns(slices.items());
    } else {
      NodeProfile node = node();
      ServicePlan plan = proxying.plan(slices.items(), node);
      if (proxying.isPorticos() && proxying.agent().first().isPresent()) {
        links.add(rules(plan, node));
      }
      endpoints = chosen(plan, node);
    }
    links.addAll(BackendLinks.behind(view, service, spec.getPorts(), endpoints));
    return links;
  }

  private NodeProfile node() {
    if (chosenNode.isPresent()) {
      Seen<Node> node = view.lookup().get(Node.class, chosenNode.get());
      if (node.isAbsent()) {
        throw new CannotTell("There is no node " + chosenNode.get() + ".");
      }
      return proxying.profile(chosenNode.get(), node.first());
    }
    Optional<Node> first = view.lookup().list(Node.class, "").first();
    return proxying.profile(first.map(node -> node.getMetadata().getName()).orElse(""), first);
  }

  private static String on(NodeProfile node) {
    return node.name().isEmpty() ? "on a node" : "on " + node.name();
  }

  private static Link rules(ServicePlan plan, NodeProfile node) {
    List<String> lines = new ArrayList<>();
    for (Family family : Family.values()) {
      ServiceRules rules = ServiceRules.of(plan.ports(family), node);
      String program = family == Family.IPV4 ? "iptables" : "ip6tables";
      Table.USED.forEach(
          table ->
              rules
                  .describe(table)
                  .forEach(rule -> lines.add(program + " -t " + table + " " + rule)));
    }
    return Link.ok("rules", "as the agent " + on(node) + " would write them").with(lines);
  }

  private Optional<Link> chosen(ServicePlan plan, NodeProfile node) {
    List<PortPlan> dead =
        plan.ports().stream().filter(port -> port.endpoints().cluster().isEmpty()).toList();
    if (dead.size() == plan.ports().size()) {
      return Optional.empty();
    }
    List<String> choices = plan.ports().stream().flatMap(ServiceChain::describe).toList();
    if (!dead.isEmpty()) {
      return Optional.of(
          Link.broken(
                  ENDPOINTS,
                  "NoReadyEndpoints",
                  "Port "
                      + dead.get(0).port()
                      + " has no ready "
                      + dead.get(0).family()
                      + " endpoint.",
                  "Check its targetPort, and that the pods have addresses of that family.")
              .with(choices));
    }
    boolean stranded =
        !node.name().isEmpty()
            && plan.ports().stream()
                .anyMatch(port -> port.internalLocal() && port.endpoints().local().isEmpty());
    if (!stranded) {
      return Optional.of(Link.ok(ENDPOINTS, "as chosen " + on(node)).with(choices));
    }
    Link fault =
        Link.broken(
                ENDPOINTS,
                "NoLocalEndpoint",
                "The internalTrafficPolicy is Local, and there is no endpoint " + on(node) + ".",
                "Run a pod on each node that has clients, or use the policy Cluster.")
            .with(choices);
    return Optional.of(chosenNode.isPresent() ? fault : fault.asWarning());
  }

  private static Stream<String> describe(PortPlan port) {
    String inside =
        new IpPort(port.clusterIp(), port.port())
            + "/"
            + port.protocol().name()
            + " to "
            + listed(port, port.internalLocal());
    return port.external().count() == 0 || port.external().local() == port.internalLocal()
        ? Stream.of(inside)
        : Stream.of(
            inside,
            "from outside the cluster, port "
                + port.port()
                + " to "
                + listed(port, port.external().local()));
  }

  private static String listed(PortPlan port, boolean local) {
    List<IpPort> endpoints = local ? port.endpoints().local() : port.endpoints().cluster();
    return (endpoints.isEmpty() ? "none" : Words.join(endpoints))
        + (local ? " (policy Local)" : "");
  }

  private static Optional<Link> inDns(List<EndpointSlice> slices) {
    List<String> ready =
        slices.stream()
            .flatMap(Slices::endpoints)
            .filter(Slices::isReady)
            .flatMap(each -> each.getAddresses().stream())
            .toList();
    return Optional.of(Link.ok(ENDPOINTS, Words.join(ready))).filter(unused -> !ready.isEmpty());
  }
}
