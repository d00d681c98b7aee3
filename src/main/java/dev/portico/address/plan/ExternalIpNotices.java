package dev.portico.address.plan;

import dev.portico.address.plan.ExternalIpRules.Refusal;
import dev.portico.address.plan.ExternalIpRules.Verdict;
import dev.portico.address.plan.Users.User;
import dev.portico.api.AddressPoolReason;
import dev.portico.api.Field;
import dev.portico.api.NodeAgent;
import dev.portico.api.NodeAgentNames;
import dev.portico.api.NodeAgentSpec;
import dev.portico.api.Problem;
import io.fabric8.kubernetes.api.model.Service;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Why Portico does not serve an external IP, or why another proxy should not be serving it. */
public final class ExternalIpNotices {
  /** A Service may list any number of addresses, and each problem is an Event. */
  private static final int MAX_PER_SERVICE = 5;

  private record Finding(AddressPoolReason reason, String fault, String remedy) {}

  private final Users users;
  private final Pools pools;
  private final Optional<NodeAgent> agent;

  private ExternalIpNotices(Users users, Pools pools, Optional<NodeAgent> agent) {
    this.users = users;
    this.pools = pools;
    this.agent = agent;
  }

  /** None in a cluster that has neither pools nor agents, or whose agents allow everything. */
  public static List<AddressPlan.Notice> of(
      List<Service> services, Pools pools, Optional<NodeAgent> agent) {
    ExternalIpNotices notices = new ExternalIpNotices(new Users(services), pools, agent);
    if ((agent.isEmpty() && pools.all().isEmpty()) || notices.is(NodeAgentSpec.ExternalIps.ALL)) {
      return List.of();
    }
    return notices.users.all().stream()
        .filter(user -> !AddressUse.externalIps(user.service()).isEmpty())
        .flatMap(
            user ->
                notices
                    .problems(user)
                    .limit(MAX_PER_SERVICE)
                    .map(problem -> new AddressPlan.Notice(user.service(), problem)))
        .toList();
  }

  private boolean is(NodeAgentSpec.ExternalIps setting) {
    return agent.filter(found -> found.getSpec().externalIPs() == setting).isPresent();
  }

  private Stream<Problem> problems(User user) {
    Field field = Field.of(user.service(), "spec.externalIPs");
    String proxy = user.service().getMetadata().getLabels().get(NodeAgentNames.PROXY_NAME_LABEL);
    boolean replaces =
        agent.map(NodeAgent::modeInForce).equals(Optional.of(NodeAgentSpec.Mode.REPLACE));
    if (proxy == null ? !replaces : !proxy.equals(NodeAgentNames.PROXY_NAME)) {
      String server = proxy == null ? "kube-proxy" : "the proxy " + Field.quote(proxy);
      return findings(user)
          .map(
              each ->
                  AddressPoolReason.EXTERNAL_IP_VIOLATION.at(
                      field,
                      each.fault() + ", but Portico cannot keep " + server + " from serving it",
                      each.remedy()));
    }
    if (is(NodeAgentSpec.ExternalIps.NONE)) {
      return Stream.of(
          AddressPoolReason.EXTERNAL_IPS_DISABLED.at(
              field,
              "none is served, since the NodeAgent has externalIPs: None",
              "Use a Service of type LoadBalancer"));
    }
    return findings(user)
        .map(
            each -> each.reason().at(field, each.fault() + ", so it is not served", each.remedy()));
  }

  private Stream<Finding> findings(User user) {
    Stream<Finding> unreadable =
        AddressUse.externalIps(user.service()).stream()
            .filter(text -> IpAddress.parse(text).isEmpty())
            .map(
                text ->
                    notAllowed(
                        Field.quote(text) + " is not a plain IP address",
                        "Write it without leading zeros"));
    int most = AddressUse.mostExternalIps(user.service());
    Stream<Finding> surplus =
        AddressUse.externalIps(user.service()).stream()
            .skip(most)
            .limit(1)
            .map(
                text ->
                    notAllowed(
                        Field.quote(text)
                            + " is the first past this Service's limit of "
                            + most
                            + " addresses",
                        "Split the Service"));
    List<Verdict> verdicts = ExternalIpRules.judge(user.use(), pools, users::usesOf);
    return Stream.concat(
            Stream.concat(surplus, unreadable),
            verdicts.stream()
                .flatMap(
                    verdict ->
                        verdict
                            .refusal()
                            .map(refusal -> explain(verdict, refusal, user.key().namespace()))
                            .stream()))
        .distinct();
  }

  private static Finding explain(Verdict verdict, Refusal refusal, String namespace) {
    IpAddress address = verdict.address();
    if (refusal instanceof Refusal.Taken taken) {
      return new Finding(
          AddressPoolReason.EXTERNAL_IP_TAKEN,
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
    return new Finding(AddressPoolReason.EXTERNAL_IP_NOT_ALLOWED, fault, remedy);
  }
}
