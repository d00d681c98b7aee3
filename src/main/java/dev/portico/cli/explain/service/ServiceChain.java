package dev.portico.cli.explain.service;

import dev.portico.agent.iptables.rules.IptablesTable;
import dev.portico.agent.iptables.rules.ServiceRules;
import dev.portico.agent.services.NodeProfile;
import dev.portico.agent.services.PortPlan;
import dev.portico.agent.services.ServicePlan;
import dev.portico.api.core.EndpointSliceFields;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.DiagnosisException;
import dev.portico.cli.diagnosis.OperatorLink;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.explain.backend.BackendLinks;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Explanation;
import dev.portico.cli.report.Wording;
import dev.portico.net.IpFamily;
import dev.portico.net.IpPort;
import dev.portico.problem.ObjectKey;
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

  private final DiagnosisContext context;
  private final Service service;
  private final ServiceProxyLink proxy;
  private final Optional<String> chosenNode;

  private ServiceChain(DiagnosisContext context, Service service, Optional<String> chosenNode) {
    this.context = context;
    this.service = service;
    this.proxy = ServiceProxyLink.of(context, service);
    this.chosenNode = chosenNode;
  }

  /** If no node is given, the cluster's first node is used. */
  public static Explanation explain(DiagnosisContext context, String name, Optional<String> node) {
    ObjectKey key =
        context.scope() == DiagnosisContext.Scope.ALL
            ? anywhere(context, name)
            : new ObjectKey(context.namespace(), name);
    return Explanation.of(
        "Service " + key,
        context.lookup().get(Service.class, key).required().stream()
            .findFirst()
            .map(service -> new ServiceChain(context, service, node).links())
            .orElseGet(() -> List.of(BackendLinks.missing(key))));
  }

  static boolean isHeadless(Service service) {
    return "None".equals(service.getSpec().getClusterIP());
  }

  private static ObjectKey anywhere(DiagnosisContext context, String name) {
    List<ObjectKey> found =
        context.lookup().listAll(Service.class).required().stream()
            .map(ObjectKey::of)
            .filter(key -> key.name().equals(name))
            .toList();
    if (found.size() > 1) {
      throw new DiagnosisException(
          "There are several: " + Wording.join(found) + ". Choose one with -n.");
    }
    return found.stream().findFirst().orElse(ObjectKey.clusterScoped(name));
  }

  private List<ChainLink> links() {
    ServiceSpec spec = service.getSpec();
    if ("ExternalName".equals(spec.getType())) {
      return List.of(
          ChainLink.ok(
              BackendLinks.SERVICE,
              "a DNS alias of " + spec.getExternalName() + ", which no node has rules for"));
    }
    List<ChainLink> links = new ArrayList<>();
    if (AddressLinks.isPorticos(service)) {
      OperatorLink.warning(context).ifPresent(links::add);
    }
    links.add(AddressLinks.address(service));
    AddressLinks.external(context, service, proxy.agent()).ifPresent(links::add);
    AddressLinks.announcer(service).ifPresent(links::add);
    ReadResult<EndpointSlice> slices = BackendLinks.slices(context, ObjectKey.of(service));
    Optional<ChainLink> endpoints;
    if (!isHeadless(service)) {
      links.add(proxy.link());
    }
    if (slices.isDenied()) {
      endpoints = Optional.of(slices.unknown(ENDPOINTS));
    } else if (isHeadless(service)) {
      endpoints = inDns(slices.items());
    } else {
      NodeProfile node = node();
      ServicePlan plan = proxy.plan(slices.items(), node);
      if (proxy.isPorticos() && proxy.agent().first().isPresent()) {
        links.add(rules(plan, node));
      }
      endpoints = chosen(plan, node);
    }
    links.addAll(BackendLinks.endpointsAndPods(context, service, spec.getPorts(), endpoints));
    return links;
  }

  private NodeProfile node() {
    if (chosenNode.isPresent()) {
      ReadResult<Node> node = context.lookup().get(Node.class, chosenNode.get());
      if (node.isAbsent()) {
        throw new DiagnosisException("There is no node " + chosenNode.get() + ".");
      }
      return proxy.profile(chosenNode.get(), node.first());
    }
    Optional<Node> first = context.lookup().listAll(Node.class).first();
    return proxy.profile(first.map(node -> node.getMetadata().getName()).orElse(""), first);
  }

  private static String on(NodeProfile node) {
    return node.name().isEmpty() ? "on a node" : "on " + node.name();
  }

  private static ChainLink rules(ServicePlan plan, NodeProfile node) {
    List<String> lines = new ArrayList<>();
    for (IpFamily family : IpFamily.values()) {
      ServiceRules rules = ServiceRules.of(plan.ports(family), node);
      String program = family == IpFamily.IPV4 ? "iptables" : "ip6tables";
      IptablesTable.USED.forEach(
          table ->
              rules
                  .describe(table)
                  .forEach(rule -> lines.add(program + " -t " + table + " " + rule)));
    }
    return ChainLink.ok("rules", "as the agent " + on(node) + " would write them").with(lines);
  }

  private Optional<ChainLink> chosen(ServicePlan plan, NodeProfile node) {
    List<PortPlan> withoutEndpoints =
        plan.ports().stream().filter(port -> port.endpoints().cluster().isEmpty()).toList();
    if (withoutEndpoints.size() == plan.ports().size()) {
      return Optional.empty();
    }
    List<String> choices = plan.ports().stream().flatMap(ServiceChain::describe).toList();
    if (!withoutEndpoints.isEmpty()) {
      return Optional.of(
          ChainLink.broken(
                  ENDPOINTS,
                  "NoReadyEndpoints",
                  "Port "
                      + withoutEndpoints.get(0).port()
                      + " has no ready "
                      + withoutEndpoints.get(0).family()
                      + " endpoint.",
                  "Check its targetPort, and that the pods have addresses of that family.")
              .with(choices));
    }
    boolean noLocalEndpoint =
        !node.name().isEmpty()
            && plan.ports().stream()
                .anyMatch(port -> port.internalLocal() && port.endpoints().local().isEmpty());
    if (!noLocalEndpoint) {
      return Optional.of(ChainLink.ok(ENDPOINTS, "as chosen " + on(node)).with(choices));
    }
    ChainLink fault =
        ChainLink.broken(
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
    return (endpoints.isEmpty() ? "none" : Wording.join(endpoints))
        + (local ? " (policy Local)" : "");
  }

  private static Optional<ChainLink> inDns(List<EndpointSlice> slices) {
    List<String> ready =
        slices.stream()
            .flatMap(EndpointSliceFields::endpoints)
            .filter(EndpointSliceFields::isReady)
            .flatMap(each -> each.getAddresses().stream())
            .toList();
    return Optional.of(ChainLink.ok(ENDPOINTS, Wording.join(ready)))
        .filter(unused -> !ready.isEmpty());
  }
}
