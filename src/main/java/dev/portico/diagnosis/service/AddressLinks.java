package dev.portico.diagnosis.service;

import dev.portico.address.plan.AddressPlan;
import dev.portico.address.plan.AddressUse;
import dev.portico.address.plan.ExternalIpNotices;
import dev.portico.address.plan.Pools;
import dev.portico.announcement.plan.Verdict;
import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolNames;
import dev.portico.api.AddressPoolReason;
import dev.portico.api.NodeAgent;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.ProblemText;
import dev.portico.api.core.Services;
import dev.portico.diagnosis.Seen;
import dev.portico.diagnosis.Viewpoint;
import dev.portico.diagnosis.Words;
import dev.portico.report.Link;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServiceSpec;
import io.fabric8.kubernetes.api.model.ServiceStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Where a Service's public addresses come from, and which node draws their traffic. */
public final class AddressLinks {
  private static final String ADDRESS = "address";

  private static final String ANNOUNCER = "announcer";
  private static final String EXTERNAL = "externalAddress";

  private AddressLinks() {}

  /** What Portico's pools say of it, if it is theirs. */
  public static Optional<Link> assignment(Service service) {
    boolean has = !AddressUse.of(service).balanced().isEmpty();
    return Services.condition(service, AddressPoolNames.ASSIGNED_CONDITION)
        .map(said -> link(ADDRESS, said))
        .map(link -> has && link.breaks() ? link.asWarning() : link);
  }

  /** Only an address of a Layer2 pool has one. */
  public static Optional<Link> announcer(Service service) {
    return Services.condition(service, Verdict.CONDITION).map(said -> link(ANNOUNCER, said));
  }

  static boolean isPorticos(Service service) {
    return AddressPoolNames.LOAD_BALANCER_CLASS.equals(service.getSpec().getLoadBalancerClass())
        || assignment(service).isPresent();
  }

  static Link address(Service service) {
    ServiceSpec spec = service.getSpec();
    List<String> balanced =
        Optional.ofNullable(service.getStatus()).map(ServiceStatus::getLoadBalancer).stream()
            .flatMap(status -> status.getIngress().stream())
            .flatMap(
                entry ->
                    Stream.ofNullable(entry.getIp() == null ? entry.getHostname() : entry.getIp()))
            .toList();
    List<String> inside = new ArrayList<>();
    inside.add(
        ServiceChain.isHeadless(service)
            ? "headless, so DNS gives the endpoints themselves"
            : "cluster IP " + Words.join(spec.getClusterIPs()));
    spec.getPorts().stream()
        .filter(port -> port.getNodePort() != null)
        .forEach(port -> inside.add("node port " + port.getNodePort() + "/" + port.getProtocol()));
    if (!spec.getLoadBalancerSourceRanges().isEmpty()) {
      inside.add(
          "the load-balancer address admits only "
              + Words.join(spec.getLoadBalancerSourceRanges()));
    }
    if (!AddressUse.isLoadBalancer(service)) {
      return Link.ok(ADDRESS, inside.get(0)).with(inside.subList(1, inside.size()));
    }
    return assignment(service)
        .orElseGet(
            () ->
                balanced.isEmpty()
                    ? Link.broken(
                        ADDRESS,
                        "AddressPending",
                        "Nothing has given Service "
                            + ObjectKey.of(service)
                            + " a load-balancer address.",
                        whyPending(service))
                    : Link.ok(ADDRESS, "load-balancer address " + Words.join(balanced)))
        .with(inside);
  }

  /** The verdict on spec.externalIPs, if there are any. */
  static Optional<Link> external(Viewpoint view, Service service, Seen<NodeAgent> agent) {
    List<String> claimed = service.getSpec().getExternalIPs();
    if (claimed.isEmpty()) {
      return Optional.empty();
    }
    Seen<AddressPool> pools = view.lookup().list(AddressPool.class, "");
    Seen<Service> all = view.lookup().list(Service.class, "");
    Optional<Link> unknown =
        Stream.<Seen<?>>of(pools, all, agent)
            .filter(Seen::isDenied)
            .findFirst()
            .map(
                seen ->
                    seen.unknown(EXTERNAL)
                        .with(
                            List.of(
                                "A refusal would be an Event in "
                                    + Words.kubectl("describe service", service)
                                    + ".")));
    if (unknown.isPresent()) {
      return unknown;
    }
    List<Problem> problems =
        ExternalIpNotices.of(all.items(), Pools.of(pools.items()), agent.first()).stream()
            .filter(notice -> ObjectKey.of(notice.service()).equals(ObjectKey.of(service)))
            .map(AddressPlan.Notice::problem)
            .toList();
    if (problems.isEmpty()) {
      return Optional.of(Link.ok(EXTERNAL, Words.join(claimed)));
    }
    Link first =
        Link.broken(EXTERNAL, problems.get(0))
            .with(
                problems.stream()
                    .skip(1)
                    .map(problem -> ProblemText.of(problem.message()).fault())
                    .toList());
    // Another proxy serves it all the same.
    return Optional.of(
        AddressPoolReason.EXTERNAL_IP_VIOLATION.code().equals(first.reason())
            ? first.asWarning()
            : first);
  }

  private static String whyPending(Service service) {
    return isPorticos(service)
        ? "Check with `portico status` that the operator runs, and that there is an AddressPool."
        : "For one from an AddressPool, create it with loadBalancerClass: "
            + AddressPoolNames.LOAD_BALANCER_CLASS
            + ", or set serveClassless in the pool.";
  }

  private static Link link(String name, Condition condition) {
    if (condition.getStatus().equals("True")) {
      return Link.ok(name, condition.getMessage());
    }
    Link fault = Link.broken(name, condition.getReason(), condition.getMessage());
    return condition.getStatus().equals("False") ? fault : fault.asWarning();
  }
}
