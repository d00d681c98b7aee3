package dev.portico.cli.explain.service;

import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolNames;
import dev.portico.api.NodeAgent;
import dev.portico.api.core.Services;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.StoredMessages;
import dev.portico.cli.report.Wording;
import dev.portico.operator.addresspool.allocation.AllocationPlan;
import dev.portico.operator.addresspool.allocation.ExternalIpNotices;
import dev.portico.operator.addresspool.announcement.status.AnnouncementStatus;
import dev.portico.pool.ActivePools;
import dev.portico.pool.ServiceAddresses;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Links for a Service's external addresses, and for the node that announces them. */
public final class AddressLinks {
  private static final String ADDRESS = "address";

  private static final String ANNOUNCER = "announcer";
  private static final String EXTERNAL = "externalAddress";

  private AddressLinks() {}

  /** The link for the AddressAssigned condition, which only a Service of a Portico pool has. */
  public static Optional<ChainLink> assignment(Service service) {
    boolean has = !ServiceAddresses.of(service).loadBalancerIps().isEmpty();
    return Services.condition(service, ConditionTypes.ADDRESS_ASSIGNED)
        .map(condition -> assignment(condition, has));
  }

  private static ChainLink assignment(Condition condition, boolean hasAddress) {
    if ("Assigned".equals(condition.getReason())) {
      return link(ADDRESS, condition);
    }
    ChainLink fault = ChainLink.broken(ADDRESS, condition.getReason(), condition.getMessage());
    boolean losesTraffic =
        Stream.of(Reason.PORT_TAKEN, Reason.BROADCAST_ADDRESS)
            .anyMatch(reason -> reason.code().equals(condition.getReason()));
    return hasAddress && !losesTraffic ? fault.asWarning() : fault;
  }

  /** The link for the announcing node, which only an address of a Layer2 pool has. */
  public static Optional<ChainLink> announcer(Service service) {
    return Services.condition(service, AnnouncementStatus.CONDITION)
        .map(condition -> link(ANNOUNCER, condition));
  }

  static boolean isPorticos(Service service) {
    return AddressPoolNames.LOAD_BALANCER_CLASS.equals(service.getSpec().getLoadBalancerClass())
        || assignment(service).isPresent();
  }

  static ChainLink address(Service service) {
    ServiceSpec spec = service.getSpec();
    List<String> balanced =
        Services.ingress(service).stream()
            .flatMap(
                entry ->
                    Stream.ofNullable(entry.getIp() == null ? entry.getHostname() : entry.getIp()))
            .toList();
    List<String> inside = new ArrayList<>();
    inside.add(
        ServiceChain.isHeadless(service)
            ? "headless, so DNS gives the endpoints themselves"
            : "cluster IP " + Wording.join(spec.getClusterIPs()));
    spec.getPorts().stream()
        .filter(port -> port.getNodePort() != null)
        .forEach(port -> inside.add("node port " + port.getNodePort() + "/" + port.getProtocol()));
    if (!spec.getLoadBalancerSourceRanges().isEmpty()) {
      inside.add(
          "the load-balancer address admits only "
              + Wording.join(spec.getLoadBalancerSourceRanges()));
    }
    if (!ServiceAddresses.isLoadBalancer(service)) {
      return ChainLink.ok(ADDRESS, inside.get(0)).with(inside.subList(1, inside.size()));
    }
    String pending =
        "Nothing has given Service " + ObjectKey.of(service) + " a load-balancer address.";
    ChainLink otherwise =
        balanced.isEmpty()
            ? ChainLink.broken(ADDRESS, "AddressPending", pending, whyPending(service))
            : ChainLink.ok(ADDRESS, "load-balancer address " + Wording.join(balanced));
    return assignment(service).orElse(otherwise).with(inside);
  }

  /** Checks spec.externalIPs, if there are any. */
  static Optional<ChainLink> external(
      DiagnosisContext context, Service service, ReadResult<NodeAgent> agent) {
    List<String> claimed = service.getSpec().getExternalIPs();
    if (claimed.isEmpty()) {
      return Optional.empty();
    }
    ReadResult<AddressPool> pools = context.lookup().listAll(AddressPool.class);
    ReadResult<Service> all = context.lookup().listAll(Service.class);
    for (ReadResult<?> result : List.of(pools, all, agent)) {
      if (result.isDenied()) {
        String hint =
            "A refusal would be an Event in " + Wording.kubectl("describe service", service) + ".";
        return Optional.of(result.unknown(EXTERNAL).with(List.of(hint)));
      }
    }
    List<Problem> problems =
        ExternalIpNotices.of(all.items(), ActivePools.of(pools.items()), agent.first()).stream()
            .filter(notice -> ObjectKey.of(notice.service()).equals(ObjectKey.of(service)))
            .map(AllocationPlan.Notice::problem)
            .toList();
    if (problems.isEmpty()) {
      return Optional.of(ChainLink.ok(EXTERNAL, Wording.join(claimed)));
    }
    ChainLink first =
        ChainLink.broken(EXTERNAL, problems.get(0))
            .with(
                problems.stream()
                    .skip(1)
                    .map(problem -> StoredMessages.partsOf(problem).fault())
                    .toList());
    // Only a warning, since another Service proxy still serves the address.
    return Optional.of(
        Reason.EXTERNAL_IP_VIOLATION.code().equals(first.reason()) ? first.asWarning() : first);
  }

  private static String whyPending(Service service) {
    return isPorticos(service)
        ? "Check with `portico status` that the operator runs, and that there is an AddressPool."
        : "For one from an AddressPool, create it with loadBalancerClass: "
            + AddressPoolNames.LOAD_BALANCER_CLASS
            + ", or set serveClassless in the pool.";
  }

  private static ChainLink link(String name, Condition condition) {
    if (condition.getStatus().equals("True")) {
      return ChainLink.ok(name, condition.getMessage());
    }
    ChainLink fault = ChainLink.broken(name, condition.getReason(), condition.getMessage());
    return condition.getStatus().equals("False") ? fault : fault.asWarning();
  }
}
