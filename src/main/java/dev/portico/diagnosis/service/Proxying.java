package dev.portico.diagnosis.service;

import static java.util.Objects.requireNonNullElse;

import dev.portico.address.plan.AddressUse;
import dev.portico.address.plan.ExternalIpRules;
import dev.portico.address.plan.IpAddress;
import dev.portico.address.plan.Pools;
import dev.portico.api.AddressPool;
import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.NodeAgentSpec;
import dev.portico.api.NodeAgentStatus;
import dev.portico.api.ObjectKey;
import dev.portico.api.StatusCondition;
import dev.portico.dataplane.node.agent.ProxyReason;
import dev.portico.dataplane.node.plan.ExternalIps;
import dev.portico.dataplane.node.plan.Mode;
import dev.portico.dataplane.node.plan.NodeProfile;
import dev.portico.dataplane.node.plan.ProxySettings;
import dev.portico.dataplane.node.plan.ServicePlan;
import dev.portico.diagnosis.Ready;
import dev.portico.diagnosis.Seen;
import dev.portico.diagnosis.Viewpoint;
import dev.portico.diagnosis.Words;
import dev.portico.report.Link;
import dev.portico.routing.Cidr;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Whose rules carry a Service's traffic on the nodes, and with what settings. */
public record Proxying(Viewpoint view, Service service, Seen<NodeAgent> agent) {
  private static final String NAME = "proxy";
  private static final Set<String> COMPLAINTS =
      Stream.of(ProxyReason.values()).map(ProxyReason::code).collect(Collectors.toSet());

  public static Proxying of(Viewpoint view, Service service) {
    return new Proxying(view, service, view.lookup().get(NodeAgent.class, NodeAgent.NAME));
  }

  public boolean isPorticos() {
    return agent.first().map(Proxying::mode).orElse(Mode.ALONGSIDE).serves(service);
  }

  public Link link() {
    if (agent.isDenied()) {
      return agent.unknown(NAME);
    }
    if (!isPorticos()) {
      String other =
          service
              .getMetadata()
              .getLabels()
              .getOrDefault(NodeAgentNames.PROXY_NAME_LABEL, "kube-proxy");
      return Link.ok(NAME, "left to " + other);
    }
    if (agent.isAbsent()) {
      return Link.broken(
          NAME,
          "NoAgent",
          "Service "
              + ObjectKey.of(service)
              + " is labelled for Portico, so kube-proxy ignores it, and there is no NodeAgent.",
          "Create the NodeAgent "
              + NodeAgent.NAME
              + ", or remove the label "
              + NodeAgentNames.PROXY_NAME_LABEL
              + ".");
    }
    NodeAgentStatus status = agent.items().get(0).statusOrEmpty();
    String serving =
        "Portico's agent serves on "
            + status.readyNodes()
            + " of "
            + Words.count(status.desiredNodes(), "node");
    Optional<Link> fault =
        Ready.failing(status.conditions(), StatusCondition.READY)
            .map(ready -> Ready.broken(NAME, ready).with(List.of(serving)));
    if (status.readyNodes() == 0) {
      return fault.orElseGet(
          () -> Link.broken(NAME, "NoAgent", serving + ".", "Run `portico status`."));
    }
    return complaint().or(() -> fault).map(Link::asWarning).orElseGet(() -> Link.ok(NAME, serving));
  }

  /** An agent tells of its own node in an Event, which outlives the fault. */
  private Optional<Link> complaint() {
    ObjectMeta metadata = service.getMetadata();
    return view.lookup().list(Event.class, metadata.getNamespace()).items().stream()
        .filter(event -> COMPLAINTS.contains(requireNonNullElse(event.getReason(), "")))
        .filter(event -> Objects.equals(event.getInvolvedObject().getUid(), metadata.getUid()))
        .max(Comparator.comparing(event -> requireNonNullElse(event.getLastTimestamp(), "")))
        .map(
            event ->
                Link.broken(NAME, event.getReason(), requireNonNullElse(event.getMessage(), ""))
                    .with(List.of("last reported at " + event.getLastTimestamp())));
  }

  /** As the agent of that node would see it. Any other proxy chooses by the same rules. */
  ServicePlan plan(List<EndpointSlice> slices, NodeProfile node) {
    Service unlabelled =
        service
            .edit()
            .editMetadata()
            .removeFromLabels(NodeAgentNames.PROXY_NAME_LABEL)
            .endMetadata()
            .build();
    return ServicePlan.of(unlabelled, slices, node, externalIps());
  }

  NodeProfile profile(String name, Optional<Node> node) {
    return NodeProfile.of(
        name,
        node,
        agent
            .first()
            .map(NodeAgent::getSpec)
            .map(
                spec ->
                    new ProxySettings(
                        Mode.REPLACE,
                        ranges(spec.podCIDRs()),
                        spec.masqueradeAll(),
                        ranges(spec.nodePortAddresses()),
                        spec.nodePortAddresses().contains("primary")))
            .orElse(ProxySettings.defaults(Mode.REPLACE)));
  }

  private ExternalIps externalIps() {
    NodeAgentSpec.ExternalIps setting =
        agent
            .first()
            .map(each -> each.getSpec().externalIPs())
            .orElse(NodeAgentSpec.ExternalIps.ALL);
    if (setting != NodeAgentSpec.ExternalIps.POOLS
        || service.getSpec().getExternalIPs().isEmpty()) {
      return setting == NodeAgentSpec.ExternalIps.NONE ? ExternalIps.NONE : ExternalIps.ALL;
    }
    List<AddressUse> users =
        view.lookup().list(Service.class, "").items().stream().map(AddressUse::of).toList();
    List<ExternalIpRules.Verdict> verdicts =
        ExternalIpRules.judge(
            AddressUse.of(service),
            Pools.of(view.lookup().list(AddressPool.class, "").items()),
            address -> users.stream().filter(user -> user.addresses().contains(address)).toList());
    return (unused, address, port) ->
        verdicts.stream()
            .anyMatch(
                verdict ->
                    verdict.isServed()
                        && verdict.port().equals(AddressUse.Port.of(port))
                        && IpAddress.parse(address).equals(Optional.of(verdict.address())));
  }

  private static Mode mode(NodeAgent agent) {
    return agent.modeInForce() == NodeAgentSpec.Mode.REPLACE ? Mode.REPLACE : Mode.ALONGSIDE;
  }

  private static List<Cidr> ranges(List<String> texts) {
    return texts.stream().flatMap(text -> Cidr.parse(text).ifValid().stream()).toList();
  }
}
