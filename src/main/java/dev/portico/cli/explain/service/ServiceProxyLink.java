package dev.portico.cli.explain.service;

import static java.util.Objects.requireNonNullElse;

import dev.portico.agent.services.ExternalIpFilter;
import dev.portico.agent.services.NodeProfile;
import dev.portico.agent.services.PoolExternalIpFilter;
import dev.portico.agent.services.ServicePlan;
import dev.portico.agent.services.ServiceProxySettings;
import dev.portico.api.AddressPool;
import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.NodeAgentSpec;
import dev.portico.api.NodeAgentStatus;
import dev.portico.api.core.Services;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.FailingConditions;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Wording;
import dev.portico.net.Cidr;
import dev.portico.pool.ActivePools;
import dev.portico.pool.ExternalIpIndex;
import dev.portico.pool.ServiceAddresses;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the Service proxy that serves a Service, Portico's or another, and its settings. */
public record ServiceProxyLink(
    DiagnosisContext context, Service service, ReadResult<NodeAgent> agent) {
  private static final String NAME = "proxy";
  private static final Set<String> AGENT_EVENT_REASONS =
      Set.of(Reason.RULES_REFUSED.code(), Reason.HEALTH_CHECK_PORT_TAKEN.code());

  public static ServiceProxyLink of(DiagnosisContext context, Service service) {
    return new ServiceProxyLink(
        context, service, context.lookup().get(NodeAgent.class, NodeAgent.NAME));
  }

  public boolean isPorticos() {
    return ServicePlan.isServed(
        service, agent.first().map(NodeAgent::modeInForce).orElse(NodeAgentSpec.Mode.ALONGSIDE));
  }

  public ChainLink link() {
    if (agent.isDenied()) {
      return agent.unknown(NAME);
    }
    if (!isPorticos()) {
      Map<String, String> labels = service.getMetadata().getLabels();
      String other = labels.getOrDefault(NodeAgentNames.PROXY_NAME_LABEL, "kube-proxy");
      return ChainLink.ok(NAME, "left to " + other);
    }
    if (agent.isAbsent()) {
      return ChainLink.broken(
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
            + Wording.count(status.desiredNodes(), "node");
    Optional<ChainLink> fault =
        FailingConditions.find(status.conditions(), ConditionTypes.READY)
            .map(ready -> FailingConditions.toLink(NAME, ready).with(List.of(serving)));
    if (status.readyNodes() == 0) {
      return fault.orElseGet(
          () -> ChainLink.broken(NAME, "NoAgent", serving + ".", "Run `portico status`."));
    }
    return latestAgentEvent()
        .or(() -> fault)
        .map(ChainLink::asWarning)
        .orElseGet(() -> ChainLink.ok(NAME, serving));
  }

  /** An agent reports a fault on its node in an Event, which remains after the fault ends. */
  private Optional<ChainLink> latestAgentEvent() {
    ObjectMeta metadata = service.getMetadata();
    return context.lookup().list(Event.class, metadata.getNamespace()).items().stream()
        .filter(event -> AGENT_EVENT_REASONS.contains(requireNonNullElse(event.getReason(), "")))
        .filter(event -> Objects.equals(event.getInvolvedObject().getUid(), metadata.getUid()))
        .max(Comparator.comparing(event -> requireNonNullElse(event.getLastTimestamp(), "")))
        .map(
            event ->
                ChainLink.broken(
                        NAME, event.getReason(), requireNonNullElse(event.getMessage(), ""))
                    .with(List.of("last reported at " + event.getLastTimestamp())));
  }

  /** Plans the Service as that node's agent would. Other proxies choose endpoints alike. */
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
    Optional<ServiceProxySettings> settings =
        agent.first().map(NodeAgent::getSpec).map(ServiceProxyLink::settings);
    return NodeProfile.of(
        name, node, settings.orElse(ServiceProxySettings.defaults(NodeAgentSpec.Mode.REPLACE)));
  }

  private static ServiceProxySettings settings(NodeAgentSpec spec) {
    return new ServiceProxySettings(
        NodeAgentSpec.Mode.REPLACE,
        Cidr.parseAll(spec.podCIDRs()),
        spec.masqueradeAll(),
        Cidr.parseAll(spec.nodePortAddresses()),
        spec.nodePortAddresses().contains("primary"));
  }

  private ExternalIpFilter externalIps() {
    NodeAgentSpec.ExternalIps setting =
        agent
            .first()
            .map(each -> each.getSpec().externalIPs())
            .orElse(NodeAgentSpec.ExternalIps.ALL);
    ExternalIpIndex index = new ExternalIpIndex();
    boolean losesPort =
        Services.condition(service, ConditionTypes.ADDRESS_ASSIGNED)
            .filter(condition -> Reason.PORT_TAKEN.code().equals(condition.getReason()))
            .isPresent();
    if (losesPort
        || (setting == NodeAgentSpec.ExternalIps.POOLS
            && !service.getSpec().getExternalIPs().isEmpty())) {
      index.update(ActivePools.of(context.lookup().listAll(AddressPool.class).items()));
      Stream.concat(context.lookup().listAll(Service.class).items().stream(), Stream.of(service))
          .forEach(
              each -> index.update(ObjectKey.of(each), Optional.of(ServiceAddresses.of(each))));
    }
    return new PoolExternalIpFilter(index, setting);
  }
}
