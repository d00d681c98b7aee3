package dev.portico.api.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.net.Cidr;
import dev.portico.net.IpAddress;
import dev.portico.net.MacAddress;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The content of an agent's announcer Lease. Each agent decides for itself whether its node is
 * eligible, so agents need not watch other Nodes and cannot disagree about them.
 *
 * @param macs of the interfaces on which it would announce
 * @param draining for each address that it has handed over but still has connections to, the node's
 *     own address on that segment
 * @param subnets those of the node whose network or broadcast address lies in a pool
 */
public record AnnouncerReport(
    String node,
    Set<MacAddress> macs,
    Map<IpAddress, AnnouncerRole> roles,
    Map<IpAddress, IpAddress> draining,
    Set<Cidr> subnets) {
  public static final String LABEL = "portico.dev/announcer";
  public static final String FIELD_MANAGER = "portico-announce";

  /** How long a report stays valid without a renewal. */
  public static final long LEASE_MILLIS = 7000;

  private static final String PREFIX = "announce.portico.dev/";
  private static final String MACS = PREFIX + "hardware-addresses";
  private static final String DRAINING = PREFIX + "draining";
  private static final String SUBNETS = PREFIX + "subnets";
  private static final int MAX_NODE_IN_NAME = 200;

  public AnnouncerReport(String node, Set<MacAddress> macs, Map<IpAddress, AnnouncerRole> roles) {
    this(node, macs, roles, Map.of(), Set.of());
  }

  public static AnnouncerReport empty(String node) {
    return new AnnouncerReport(node, Set.of(), Map.of());
  }

  /** Whatever cannot be read is left out. */
  public static AnnouncerReport of(Lease lease) {
    Map<String, String> annotations = lease.getMetadata().getAnnotations();
    Map<IpAddress, AnnouncerRole> roles = new HashMap<>();
    for (AnnouncerRole role : AnnouncerRole.values()) {
      items(annotations, PREFIX + role.label())
          .flatMap(item -> IpAddress.parse(item).stream())
          .forEach(address -> roles.putIfAbsent(address, role));
    }
    Map<IpAddress, IpAddress> draining = new HashMap<>();
    items(annotations, DRAINING)
        .map(item -> IpAddress.parseAll(List.of(item.split("="))))
        .filter(pair -> pair.size() == 2 && pair.get(0).family() == pair.get(1).family())
        .forEach(pair -> draining.put(pair.get(0), pair.get(1)));
    return new AnnouncerReport(
        Optional.ofNullable(lease.getSpec()).map(LeaseSpec::getHolderIdentity).orElse(""),
        items(annotations, MACS)
            .flatMap(item -> MacAddress.parse(item).stream())
            .collect(Collectors.toUnmodifiableSet()),
        Map.copyOf(roles),
        Map.copyOf(draining),
        items(annotations, SUBNETS)
            .flatMap(item -> Cidr.parse(item).ifValid().stream())
            .collect(Collectors.toUnmodifiableSet()));
  }

  public static String leaseName(String node) {
    return "portico-announce-"
        + (node.length() <= MAX_NODE_IN_NAME
            ? node
            : UUID.nameUUIDFromBytes(node.getBytes(UTF_8)).toString());
  }

  public AnnouncerRole roleFor(IpAddress address) {
    return roles.getOrDefault(address, AnnouncerRole.NOT_SELECTED);
  }

  /** Whether there is nothing to report, so that no Lease is needed. */
  public boolean isEmpty() {
    return roles.isEmpty() && draining.isEmpty() && subnets.isEmpty();
  }

  /** The final report of a stopping agent, which can no longer take or release an address. */
  public AnnouncerReport atShutdown() {
    Map<IpAddress, AnnouncerRole> last = new HashMap<>(roles);
    last.replaceAll((address, each) -> each.answers() ? AnnouncerRole.HOLDING : each);
    last.replaceAll((address, each) -> each.isCandidate() ? AnnouncerRole.PAUSED : each);
    return new AnnouncerReport(node, macs, last, draining, subnets);
  }

  /** The time only makes each renewal a change. No reader compares it with a clock. */
  public Lease toLease(String namespace, Instant now) {
    Map<String, String> annotations = new TreeMap<>();
    annotations.put(MACS, sorted(macs.stream()));
    if (!subnets.isEmpty()) {
      annotations.put(SUBNETS, sorted(subnets.stream()));
    }
    if (!draining.isEmpty()) {
      annotations.put(
          DRAINING,
          sorted(draining.entrySet().stream().map(each -> each.getKey() + "=" + each.getValue())));
    }
    roles.keySet().stream()
        .collect(Collectors.groupingBy(address -> PREFIX + roleFor(address).label()))
        .forEach((key, addresses) -> annotations.put(key, sorted(addresses.stream())));
    return new LeaseBuilder()
        .withNewMetadata()
        .withNamespace(namespace)
        .withName(leaseName(node))
        .addToLabels(LABEL, "true")
        .withAnnotations(annotations)
        .endMetadata()
        .withNewSpec()
        .withHolderIdentity(node)
        .withLeaseDurationSeconds((int) (LEASE_MILLIS / 1000))
        .withRenewTime(now.atZone(ZoneOffset.UTC))
        .endSpec()
        .build();
  }

  private static Stream<String> items(Map<String, String> annotations, String key) {
    return Arrays.stream(annotations.getOrDefault(key, "").split(","));
  }

  private static String sorted(Stream<?> items) {
    return items.map(Object::toString).sorted().collect(Collectors.joining(","));
  }
}
