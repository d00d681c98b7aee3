package dev.portico.operator.loadbalancer.gcp.resources;

import dev.portico.problem.Reason;
import dev.portico.routing.Host;
import dev.portico.routing.Router;
import dev.portico.routing.VirtualHost;
import dev.portico.tls.TlsKeyPair;
import io.fabric8.kubernetes.api.model.Secret;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The cloud picks a certificate by the names in it, and cannot be told otherwise. So one that it
 * could present for another namespace's host is not presented at all.
 *
 * <p>A namespace keeps an attached wildcard certificate while it holds any host that this covers,
 * or anyone in the group could take it away. Another's host below it waits for one of its own.
 */
final class CertificateOverlaps {
  private final CloudPlanBuilder builder;
  private final Router router;

  /** The hosts for which the cloud prefers a certificate of their holder's to any wildcard. */
  private final Set<Host> covered = new HashSet<>();

  /** Hosts that are not served, each with the wildcard whose certificate they would get. */
  final Map<Host, Host> shadowed = new TreeMap<>();

  /** A certificate that a namespace asks for, and that the cloud has not refused. */
  record Requested(String namespace, List<String> names, boolean attached) {}

  CertificateOverlaps(CloudPlanBuilder builder, Router router) {
    this.builder = builder;
    this.router = router;
  }

  /** Finds the hosts that have a certificate of their own, or are about to. Call it first. */
  void findCovered(
      List<GroupMember> admitted,
      Set<String> attached,
      Function<GroupMember, Stream<Requested>> requests) {
    // In a group of one namespace nothing overlaps, and no certificate need be parsed.
    if (router.hosts().values().stream()
            .flatMap(host -> host.namespaces().stream())
            .distinct()
            .count()
        < 2) {
      return;
    }
    Set<Host> presented = coveredHosts(admitted, attached);
    List<Requested> usable = new ArrayList<>(admitted.stream().flatMap(requests).toList());
    // One that may not be presented covers nothing, which can rule out another in turn.
    do {
      covered.clear();
      covered.addAll(presented);
      usable.forEach(each -> ownHosts(each.namespace(), each.names()).forEach(covered::add));
    } while (usable.removeIf(
        each -> fault(each.namespace(), each.names(), each.attached()).isPresent()));
    shadowed.clear();
  }

  /** Why the certificate may not be presented, if so. */
  Optional<String> fault(String namespace, List<String> names, boolean attached) {
    Map<Host, Host> below = new TreeMap<>();
    for (Host name : hosts(names).toList()) {
      Optional<VirtualHost> holder =
          Stream.concat(Stream.of(name), name.wildcard().stream())
              .flatMap(host -> Stream.ofNullable(router.hosts().get(host)))
              .filter(host -> host.choosesCertificate() || host.namespaces().contains(namespace))
              .findFirst();
      if (holder.filter(host -> !host.namespaces().contains(namespace)).isPresent()) {
        return Optional.of(fault(name, holder.get().host()));
      }
      for (VirtualHost other :
          name.isWildcard() ? router.hosts().values() : List.<VirtualHost>of()) {
        if (name.covers(other.host())
            && other.choosesCertificate()
            && !other.namespaces().contains(namespace)
            && !covered.contains(other.host())) {
          if (!attached || (holder.isEmpty() && !holdsHostBelow(namespace, name))) {
            return Optional.of(fault(name, other.host()));
          }
          below.put(other.host(), name);
        }
      }
    }
    shadowed.putAll(below);
    return Optional.empty();
  }

  private boolean holdsHostBelow(String namespace, Host wildcard) {
    return router.hosts().values().stream()
        .anyMatch(host -> wildcard.covers(host.host()) && host.namespaces().contains(namespace));
  }

  private Stream<Host> ownHosts(String namespace, List<String> names) {
    return hosts(names)
        .flatMap(host -> Stream.ofNullable(router.hosts().get(host)))
        .filter(host -> host.namespaces().contains(namespace))
        .map(VirtualHost::host);
  }

  private Set<Host> coveredHosts(List<GroupMember> admitted, Set<String> attached) {
    Set<Host> own = new HashSet<>();
    for (GroupMember member : admitted) {
      Set<Host> held = member.routing().held();
      // What a pre-shared one lists cannot be read, but an administrator has pinned it.
      if (member.frontEnd().preSharedCertificates().stream().anyMatch(attached::contains)) {
        own.addAll(held);
      }
    }
    for (String name : attached) {
      builder
          .snapshot
          .find(name)
          .ifPresent(
              certificate ->
                  ownHosts(certificate.annotation(StateAnnotations.SERVES), namesIn(certificate))
                      .forEach(own::add));
    }
    return own;
  }

  List<String> namesIn(ObservedObject certificate) {
    List<String> names = new ArrayList<>();
    certificate.spec().at("/managed/domains").forEach(domain -> names.add(domain.asText()));
    builder
        .snapshot
        .find(certificate.spec().at("/certificate/valueFrom/secretKeyRef/name").asText())
        .flatMap(copy -> TlsKeyPair.parse((Secret) copy.object()).ifValid())
        .ifPresent(keyPair -> names.addAll(keyPair.names()));
    return names;
  }

  void reportShadowed(GroupMember member) {
    shadowed.forEach(
        (host, wildcard) -> {
          if (member.routing().held().contains(host)) {
            builder.report(
                member.key(),
                Reason.GROUP_CONFLICT.at(
                    member.field("spec.tls"),
                    "the cloud would present another namespace's certificate, for "
                        + wildcard
                        + ", so "
                        + host.describe()
                        + " is not served",
                    "Add a certificate that lists this very host"));
          }
        });
  }

  private static Stream<Host> hosts(List<String> names) {
    return names.stream()
        .flatMap(name -> Host.parse(name.toLowerCase(Locale.ROOT)).ifValid().stream());
  }

  private static String fault(Host listed, Host held) {
    return "lists "
        + listed
        + (listed.equals(held) ? "" : ", which overlaps " + held)
        + ", which belongs to another namespace, so it is not presented";
  }
}
