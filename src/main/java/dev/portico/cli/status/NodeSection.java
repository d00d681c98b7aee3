package dev.portico.cli.status;

import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolStatus;
import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentSpec;
import dev.portico.api.NodeAgentStatus;
import dev.portico.api.agent.NodeFault;
import dev.portico.api.core.Services;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.FailingConditions;
import dev.portico.cli.explain.service.AddressLinks;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Finding;
import dev.portico.cli.report.Wording;
import dev.portico.operator.addresspool.announcement.status.AnnouncementStatus;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Service;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The status of address pools, node agents, and Services with address problems. */
final class NodeSection {
  private NodeSection() {}

  static void addTo(StatusReportBuilder report, DiagnosisContext context) {
    for (AddressPool pool : report.read(context.lookup().listAll(AddressPool.class))) {
      AddressPoolStatus status = pool.statusOrEmpty();
      report.add(
          pool,
          status.conditions(),
          Wording.join(pool.getSpec().addresses())
              + ": "
              + status.used()
              + " used"
              + free("IPv4", status.ipv4())
              + free("IPv6", status.ipv6()));
    }
    for (NodeAgent agent : report.read(context.lookup().listAll(NodeAgent.class))) {
      NodeAgentStatus status = agent.statusOrEmpty();
      boolean replaces = agent.modeInForce() == NodeAgentSpec.Mode.REPLACE;
      report.add(
          agent,
          status.conditions(),
          (replaces ? "in place of" : "alongside")
              + " kube-proxy, serving on "
              + status.readyNodes()
              + " of "
              + Wording.count(status.desiredNodes(), "node"));
      // A node fault that is an error also fails Ready, and so is listed already.
      FailingConditions.find(status.conditions(), ConditionTypes.NODES_COMPATIBLE)
          .filter(condition -> !condition.reason().equals(NodeFault.RULES_BYPASSED.code()))
          .ifPresent(
              condition ->
                  report.add(Problem.Severity.WARNING, condition, "NodeAgent " + NodeAgent.NAME));
    }
    report.read(context.listWidest(Service.class).result()).stream()
        .filter(service -> context.isInScope(ObjectKey.of(service)))
        .forEach(
            service -> {
              addFault(
                  report,
                  service,
                  ConditionTypes.ADDRESS_ASSIGNED,
                  AddressLinks.assignment(service));
              addFault(
                  report, service, AnnouncementStatus.CONDITION, AddressLinks.announcer(service));
            });
  }

  /** The link decides the severity, and the Service's condition of that type has the text. */
  private static void addFault(
      StatusReportBuilder report, Service service, String type, Optional<ChainLink> link) {
    if (link.isPresent() && link.get().reason() != null) {
      Condition condition = Services.condition(service, type).orElseThrow();
      Problem.Severity severity =
          link.get().breaks() ? Problem.Severity.ERROR : Problem.Severity.WARNING;
      String object = "Service " + ObjectKey.of(service);
      report.add(Finding.of(severity, condition.getReason(), condition.getMessage(), object));
    }
  }

  private static String free(String family, AddressPoolStatus.@Nullable Usage usage) {
    return usage == null ? "" : ", " + usage.free() + " " + family + " free";
  }
}
