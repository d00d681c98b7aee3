package dev.portico.dataplane.node.announce.plan;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.portico.address.plan.IpAddress;
import dev.portico.routing.Cidr;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseSpec;
import java.net.InetAddress;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What an agent says in its Lease. Each node judges its own fitness, so that agents neither watch
 * other Nodes nor disagree about them.
 *
 * @param macs of the interfaces on which it would announce
 */
public record Report(String node, Set<Mac> macs, Map<InetAddress, Standing> standings) {
  public static final String LABEL = "portico.dev/announcer";

  private static final String PREFIX = "announce.portico.dev/";
  private static final String MACS = PREFIX + "hardware-addresses";
  private static final int MAX_NODE_IN_NAME = 200;

  public static Report silent(String node) {
    return new Report(node, Set.of(), Map.of());
  }

  /** Whatever cannot be read is left out. */
  public static Report of(Lease lease) {
    Map<String, String> annotations = lease.getMetadata().getAnnotations();
    Map<InetAddress, Standing> standings = new HashMap<>();
    for (Standing standing : Standing.values()) {
      words(annotations, PREFIX + standing.label())
          .flatMap(word -> Cidr.address(word).stream())
          .forEach(address -> standings.putIfAbsent(address, standing));
    }
    return new Report(
        Optional.ofNullable(lease.getSpec()).map(LeaseSpec::getHolderIdentity).orElse(""),
        words(annotations, MACS)
            .flatMap(word -> Mac.parse(word).stream())
            .collect(Collectors.toUnmodifiableSet()),
        Map.copyOf(standings));
  }

  public static String leaseName(String node) {
    return "portico-announce-"
        + (node.length() <= MAX_NODE_IN_NAME
            ? node
            : UUID.nameUUIDFromBytes(node.getBytes(UTF_8)).toString());
  }

  public Standing on(InetAddress address) {
    return standings.getOrDefault(address, Standing.NOT_SELECTED);
  }

  /** The last word of an agent that stops: it can neither take nor release anything more. */
  public Report onLeaving() {
    Map<InetAddress, Standing> last = new HashMap<>(standings);
    last.replaceAll((address, each) -> each.answers() ? Standing.HOLDING : each);
    last.replaceAll((address, each) -> each.isCandidate() ? Standing.PAUSED : each);
    return new Report(node, macs, last);
  }

  /** The time only makes each renewal differ from the last. Nobody compares it with a clock. */
  public Lease toLease(String namespace, Instant now) {
    Map<String, String> annotations = new TreeMap<>();
    annotations.put(MACS, sorted(macs.stream().map(Mac::toString)));
    standings.keySet().stream()
        .collect(Collectors.groupingBy(this::on))
        .forEach(
            (standing, addresses) ->
                annotations.put(
                    PREFIX + standing.label(),
                    sorted(addresses.stream().map(each -> IpAddress.of(each).toString()))));
    return new LeaseBuilder()
        .withNewMetadata()
        .withNamespace(namespace)
        .withName(leaseName(node))
        .addToLabels(LABEL, "true")
        .withAnnotations(annotations)
        .endMetadata()
        .withNewSpec()
        .withHolderIdentity(node)
        .withLeaseDurationSeconds((int) (Roll.LEASE_MILLIS / 1000))
        .withRenewTime(now.atZone(ZoneOffset.UTC))
        .endSpec()
        .build();
  }

  private static Stream<String> words(Map<String, String> annotations, String key) {
    return Arrays.stream(annotations.getOrDefault(key, "").split(","));
  }

  private static String sorted(Stream<String> words) {
    return words.sorted().collect(Collectors.joining(","));
  }
}
