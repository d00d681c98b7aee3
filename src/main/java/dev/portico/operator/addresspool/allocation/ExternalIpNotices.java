package dev.portico.operator.addresspool.allocation;

import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.NodeAgentSpec;
import dev.portico.net.IpAddress;
import dev.portico.pool.ActivePools;
import dev.portico.pool.ExternalIpRules;
import dev.portico.pool.ExternalIpRules.Refusal;
import dev.portico.pool.ExternalIpRules.Verdict;
import dev.portico.pool.ServiceAddresses;
import dev.portico.pool.ServicesByAddress;
import dev.portico.pool.ServicesByAddress.ParsedService;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Why Portico does not serve an external IP, or why another proxy should not be serving it. */
public record ExternalIpNotices(
    ServicesByAddress byAddress, ActivePools pools, Optional<NodeAgent> agent) {
  /** A Service may list any number of addresses, and each problem is an Event. */
  private static final int MAX_PER_SERVICE = 5;

  private record Finding(Reason reason, String fault, String remedy) {}

  /** None in a cluster that has neither pools nor agents, or whose agents allow everything. */
  public static List<AllocationPlan.Notice> of(
      List<Service> services, ActivePools pools, Optional<NodeAgent> agent) {
    ExternalIpNotices notices =
        new ExternalIpNotices(new ServicesByAddress(services), pools, agent);
    if ((agent.isEmpty() && pools.all().isEmpty()) || notices.is(NodeAgentSpec.ExternalIps.ALL)) {
      return List.of();
    }
    return notices.byAddress.all().stream()
        .filter(parsed -> !ServiceAddresses.externalIps(parsed.service()).isEmpty())
        .flatMap(
            parsed ->
                notices
                    .problems(parsed)
                    .limit(MAX_PER_SERVICE)
                    .map(problem -> new AllocationPlan.Notice(parsed.service(), problem)))
        .toList();
  }

  private boolean is(NodeAgentSpec.ExternalIps setting) {
    return agent.filter(found -> found.getSpec().externalIPs() == setting).isPresent();
  }

  private Stream<Problem> problems(ParsedService parsed) {
    ObjectField field = ObjectField.of(parsed.service(), "spec.externalIPs");
    String proxy = parsed.service().getMetadata().getLabels().get(NodeAgentNames.PROXY_NAME_LABEL);
    boolean replaces =
        agent.map(NodeAgent::modeInForce).equals(Optional.of(NodeAgentSpec.Mode.REPLACE));
    if (proxy == null ? !replaces : !proxy.equals(NodeAgentNames.PROXY_NAME)) {
      String server = proxy == null ? "kube-proxy" : "the proxy " + ObjectField.quote(proxy);
      return findings(parsed)
          .map(
              each ->
                  Reason.EXTERNAL_IP_VIOLATION.at(
                      field,
                      each.fault() + ", but Portico cannot keep " + server + " from serving it",
                      each.remedy()));
    }
    if (is(NodeAgentSpec.ExternalIps.NONE)) {
      return Stream.of(
          Reason.EXTERNAL_IPS_DISABLED.at(
              field,
              "none is served, since the NodeAgent has externalIPs: None",
              "Use a Service of type LoadBalancer"));
    }
    return findings(parsed)
        .map(
            each -> each.reason().at(field, each.fault() + ", so it is not served", each.remedy()));
  }

  private Stream<Finding> findings(ParsedService parsed) {
    List<String> texts = ServiceAddresses.externalIps(parsed.service());
    Stream<Finding> unreadable =
        texts.stream()
            .filter(text -> IpAddress.parse(text).isEmpty())
            .map(
                text ->
                    notAllowed(
                        ObjectField.quote(text) + " is not a plain IP address",
                        "Write it without leading zeros"));
    int most = ServiceAddresses.maxExternalIps(parsed.service());
    Stream<Finding> surplus =
        texts.stream()
            .skip(most)
            .limit(1)
            .map(
                text ->
                    notAllowed(
                        ObjectField.quote(text)
                            + " is the first past this Service's limit of "
                            + most
                            + " addresses",
                        "Split the Service"));
    List<Verdict> verdicts =
        ExternalIpRules.evaluate(parsed.addresses(), pools, byAddress::addressesOfServicesOn);
    return Stream.concat(
            Stream.concat(surplus, unreadable),
            verdicts.stream()
                .flatMap(
                    verdict ->
                        verdict
                            .refusal()
                            .map(refusal -> explain(verdict, refusal, parsed.key().namespace()))
                            .stream()))
        .distinct();
  }

  private static Finding explain(Verdict verdict, Refusal refusal, String namespace) {
    IpAddress address = verdict.address();
    if (refusal instanceof Refusal.Taken taken) {
      return new Finding(
          Reason.EXTERNAL_IP_TAKEN,
          "port %s of %s belongs to Service %s".formatted(verdict.port(), address, taken.holder()),
          "Use another port or address");
    }
    if (refusal instanceof Refusal.PoolForbids forbids) {
      return notAllowed(
          address + " is in AddressPool " + forbids.pool() + ", which allows no external IPs",
          "Use a Service of type LoadBalancer, or have an administrator set allowExternalIPs");
    }
    if (refusal instanceof Refusal.NamespaceForbidden forbidden) {
      return notAllowed(
          "%s is in AddressPool %s, which does not allow namespace %s"
              .formatted(address, forbidden.pool(), namespace),
          "Use another address, or have an administrator add the namespace to allowedNamespaces");
    }
    return notAllowed(
        address + " is in no AddressPool", "Use an address of a pool that has allowExternalIPs");
  }

  private static Finding notAllowed(String fault, String remedy) {
    return new Finding(Reason.EXTERNAL_IP_NOT_ALLOWED, fault, remedy);
  }
}
