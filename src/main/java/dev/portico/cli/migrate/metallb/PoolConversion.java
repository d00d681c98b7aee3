package dev.portico.cli.migrate.metallb;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.AddressPool;
import dev.portico.api.AddressPoolNames;
import dev.portico.cli.manifest.UntypedObject;
import dev.portico.cli.migrate.source.Conversion;
import dev.portico.cli.migrate.source.LabelSelector;
import dev.portico.cli.migrate.source.MigrationSource;
import dev.portico.net.AddressRange;
import dev.portico.net.Cidr;
import dev.portico.net.DnsNames;
import dev.portico.net.IpFamily;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** One IPAddressPool as an AddressPool of the same name, since Services ask for pools by name. */
final class PoolConversion {
  private static final int MAX_RANGES = 256;

  private final UntypedObject old;
  private final List<Problem> problems;

  PoolConversion(UntypedObject old, List<Problem> problems) {
    this.old = old;
    this.problems = problems;
  }

  /** Empty if it would have other addresses, or be open to more namespaces, than the old one. */
  Optional<ObjectNode> manifest(
      MetalLbSpecs.Pool pool,
      List<MetalLbSpecs.Advertisement> layer2,
      boolean byBgp,
      MigrationSource source) {
    if (!DnsNames.isSubdomain(old.key().name())) {
      report(
          Reason.NOT_CONVERTIBLE,
          "metadata.name",
          "it is not a valid name",
          "Use lower-case letters, digits and hyphens");
      return Optional.empty();
    }
    List<String> addresses = addresses(pool);
    Optional<Set<String>> namespaces = namespaces(pool.serviceAllocation(), source);
    if (addresses.isEmpty() || namespaces.isEmpty()) {
      return Optional.empty();
    }
    ObjectNode manifest =
        Conversion.manifest(AddressPool.class, ObjectKey.clusterScoped(old.key().name()));
    ObjectNode spec = manifest.putObject("spec");
    Conversion.set(spec, "addresses", addresses);
    Conversion.set(spec, "allowedNamespaces", namespaces.get());
    boolean selective = !pool.serviceAllocation().serviceSelectors().isEmpty();
    if (selective || !requireNonNullElse(pool.autoAssign(), true)) {
      spec.put("assignment", "OnRequest");
    }
    String ask =
        "Annotate the Services that should use it with `"
            + AddressPoolNames.POOL_ANNOTATION
            + ": "
            + old.key().name()
            + "`";
    if (selective) {
      report(
          Reason.NOT_CARRIED_OVER,
          "spec.serviceAllocation.serviceSelectors",
          "a pool selects no Services by label, so it serves any that asks for it, and no other",
          ask);
    }
    if (pool.serviceAllocation().priority() != 0) {
      report(
          Reason.NOT_CARRIED_OVER,
          "spec.serviceAllocation.priority",
          "pools have no priority, so a new Service may get another's address",
          ask);
    }
    spec.put("serveClassless", true).put("allowSharingAcrossNamespaces", true);
    Conversion.set(spec, "announcement", layer2.isEmpty() ? routed(byBgp) : announcement(layer2));
    return Optional.of(manifest);
  }

  private List<String> addresses(MetalLbSpecs.Pool pool) {
    List<String> addresses = new ArrayList<>();
    for (int i = 0; i < pool.addresses().size(); i++) {
      String text = pool.addresses().get(i).replaceAll("\\s", "");
      String path = "spec.addresses[" + i + "]";
      // MetalLB takes a CIDR with host bits for its whole network.
      String plain =
          text.contains("/") ? Cidr.parse(text).ifValid().map(Cidr::toString).orElse(text) : text;
      Optional<AddressRange> range =
          AddressRange.parse(plain)
              .orReport(
                  fault ->
                      report(
                          Reason.NOT_CONVERTIBLE,
                          path,
                          ObjectField.quote(text) + " " + fault + ", so the pool is left out",
                          "Write it like 192.0.2.0/28 or 192.0.2.200-192.0.2.250"));
      if (range.isEmpty()) {
        return List.of();
      }
      addresses.addAll(
          pool.avoidBuggyIPs() && range.get().first().family() == IpFamily.IPV4
              ? withoutEdges(range.get())
              : List.of(plain));
    }
    if (addresses.isEmpty() || addresses.size() > MAX_RANGES) {
      report(
          Reason.NOT_CONVERTIBLE,
          "spec.addresses",
          "it does not come to between 1 and " + MAX_RANGES + " ranges, so the pool is left out",
          "List the addresses in fewer ranges; avoidBuggyIPs makes one of each /24");
      return List.of();
    }
    return addresses;
  }

  /** Without the addresses that end in .0 or .255. It stops once there are too many ranges. */
  private static List<String> withoutEdges(AddressRange range) {
    long first = range.first().value().longValue();
    long last = range.last().value().longValue();
    List<String> parts = new ArrayList<>();
    for (long block = first & ~255L; block <= last && parts.size() <= MAX_RANGES; block += 256) {
      long from = Math.max(first, block + 1);
      long to = Math.min(last, block + 254);
      if (from <= to) {
        parts.add(
            new AddressRange(range.first().plus(from - first), range.first().plus(to - first))
                .toString());
      }
    }
    return parts;
  }

  private Optional<Set<String>> namespaces(
      MetalLbSpecs.Allocation allocation, MigrationSource source) {
    Set<String> names = new TreeSet<>(allocation.namespaces());
    if (allocation.namespaceSelectors().isEmpty()) {
      return Optional.of(names);
    }
    allocation.namespaceSelectors().forEach(selector -> names.addAll(source.namespaces(selector)));
    String path = "spec.serviceAllocation.namespaceSelectors";
    if (names.isEmpty()) {
      report(
          Reason.NOT_CONVERTIBLE,
          path,
          "a pool has no selector, and no namespace that can be read matches, so the pool is left"
              + " out",
          "List them in serviceAllocation.namespaces"
              + (source.live() ? "" : ", or add the Namespaces with -f"));
      return Optional.empty();
    }
    report(
        Reason.NOT_CARRIED_OVER,
        path,
        "a pool has no selector, so it lists the namespaces that match today",
        "Add later ones to its allowedNamespaces");
    return Optional.of(names);
  }

  private ObjectNode routed(boolean byBgp) {
    report(
        Reason.NOT_CARRIED_OVER,
        "",
        (byBgp ? "only BGP advertises it" : "no L2Advertisement was found for it")
            + ", so Portico assigns its addresses and does not announce them",
        (byBgp
            ? "Keep MetalLB's speakers, or route the addresses to the nodes"
            : "If nothing routes them to the nodes, give the pool `announcement: {mode: Layer2}`"));
    return Conversion.JSON.createObjectNode().put("mode", "Routed");
  }

  /** MetalLB announces wherever any of the advertisements allows it. */
  private ObjectNode announcement(List<MetalLbSpecs.Advertisement> all) {
    ObjectNode announcement = Conversion.JSON.createObjectNode();
    if (all.stream().noneMatch(each -> each.interfaces().isEmpty())) {
      Conversion.set(
          announcement,
          "interfaces",
          all.stream().flatMap(each -> each.interfaces().stream()).distinct().toList());
    }
    if (all.stream().noneMatch(each -> each.serviceSelectors().isEmpty())) {
      report(
          Reason.NOT_CARRIED_OVER,
          "",
          "its L2Advertisements select Services, and Portico announces all of a pool's addresses",
          "Give the other Services a pool of their own with `announcement: {mode: Routed}`");
    }
    if (all.stream().anyMatch(each -> each.nodeSelectors().isEmpty())) {
      return announcement;
    }
    List<LabelSelector> selectors =
        all.stream().flatMap(each -> each.nodeSelectors().stream()).distinct().toList();
    // One of them chooses only nodes that MetalLB could choose; what they share might choose more.
    Optional<LabelSelector> plain =
        selectors.stream().filter(each -> each.matchExpressions().isEmpty()).findFirst();
    Conversion.set(announcement, "nodeSelector", plain.orElse(selectors.get(0)).matchLabels());
    if (selectors.size() > 1 || plain.isEmpty()) {
      report(
          Reason.NOT_CARRIED_OVER,
          "",
          "its L2Advertisements' nodeSelectors are more than one set of labels, so the pool has "
              + (plain.isPresent()
                  ? "only the first"
                  : "no expressions, and more nodes may announce"),
          "Label the nodes, and give the pool `announcement: {nodeSelector: {announces: "
              + old.key().name()
              + "}}`");
    }
    return announcement;
  }

  private void report(Reason reason, String path, String fault, String remedy) {
    problems.add(reason.at(old.field(path), fault, remedy));
  }
}
