package dev.portico.routing;

import dev.portico.api.Attachment;
import dev.portico.api.BackendSettings;
import dev.portico.api.Listener;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.RouteMatch;
import dev.portico.api.RouteRule;
import dev.portico.api.RouteStream;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.HostOwnership.Contender;
import dev.portico.routing.HostOwnership.Outcome;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What one table gets of what it asks for.
 *
 * @param hosts those that it may claim, sorted
 * @param holders who holds each of its hosts that another namespace wants too
 * @param awaitsHolder whether it leaves a host to a former holder that has no claim yet
 */
public record HostClaims(
    List<String> hosts,
    List<Problem> problems,
    Map<String, ObjectKey> holders,
    boolean awaitsHolder) {

  public static final HostClaims NOTHING = new HostClaims(List.of(), List.of(), Map.of(), false);

  /**
   * Compares the table with the others that ask for the same hosts, paths or certificates.
   *
   * @param table with the spec that it asks for and the claims that it had
   * @param rivals they may include this table
   * @param formerHolders who had a host before a restore, and goes first while nobody holds it
   * @param origins the field that asked for a key
   */
  public static HostClaims decide(
      RouteTable table,
      Attachment attachment,
      LoadBalancerClassSpec classSpec,
      Rivals rivals,
      Function<String, Optional<ObjectKey>> formerHolders,
      Function<RouteKey, ObjectField> origins) {
    if (table.getSpec().servesAsCanary()) {
      return CanaryClaims.decide(table, attachment, classSpec, rivals, origins);
    }
    return new Decision(table, attachment, classSpec, rivals, formerHolders, origins).decide();
  }

  private record Decision(
      RouteTable table,
      Attachment attachment,
      LoadBalancerClassSpec classSpec,
      Rivals rivals,
      Function<String, Optional<ObjectKey>> formerHolders,
      Function<RouteKey, ObjectField> origins) {

    HostClaims decide() {
      String loadBalancer = attachment.loadBalancer();
      Set<String> granted = new TreeSet<>();
      List<Problem> problems = new ArrayList<>();
      Map<String, ObjectKey> holders = new HashMap<>();
      boolean awaitsHolder = false;
      for (Host host : ParsedRouteTable.wantedHosts(table.getSpec())) {
        RouteKey key = RouteKey.host(loadBalancer, host.name());
        Contender self = contender(table, key);
        List<Contender> others = classSpec.shareHosts() ? List.of() : deciding(host, key, self);
        Optional<Contender> former =
            formerHolders
                .apply(host.name())
                .filter(
                    unused ->
                        Stream.concat(Stream.of(self), others.stream())
                            .allMatch(each -> each.heldSince().isEmpty()))
                .map(holder -> new Contender(holder, Instant.MAX, Optional.of(Instant.MAX)));
        Outcome outcome =
            host.isAny() && attachment.dedicatedTo() != null
                ? new Outcome.Granted()
                : HostOwnership.decide(
                    host,
                    self,
                    Stream.concat(others.stream(), former.stream()).toList(),
                    classSpec);
        refusal(host, key, outcome).ifPresentOrElse(problems::add, () -> granted.add(host.name()));
        if (outcome instanceof Outcome.Taken taken) {
          holders.put(host.name(), taken.holder());
          awaitsHolder |= former.isPresent();
        } else if (outcome instanceof Outcome.Granted
            && others.stream()
                .anyMatch(rival -> !rival.key().namespace().equals(self.key().namespace()))) {
          holders.put(host.name(), self.key());
        }
      }
      for (RouteRule rule : table.getSpec().rules()) {
        rule.matches().stream()
            .filter(match -> !rule.isImplied() && granted.contains(match.host()))
            .forEach(match -> shadowed(rule, match).ifPresent(problems::add));
      }
      table.getSpec().streams().stream()
          .filter(stream -> granted.contains(stream.host()))
          .forEach(stream -> shadowed(stream).or(() -> closed(stream)).ifPresent(problems::add));
      for (RouteTableSpec.Tls tls : table.getSpec().certificates()) {
        tls.hosts().stream()
            .filter(host -> granted.contains(host) && !tls.missing())
            .forEach(
                host ->
                    unused(RouteKey.certificate(loadBalancer, host), tls.secretName())
                        .ifPresent(problems::add));
      }
      return new HostClaims(List.copyOf(granted), problems, holders, awaitsHolder);
    }

    private Optional<Problem> refusal(Host host, RouteKey key, Outcome outcome) {
      if (outcome instanceof Outcome.Reserved reserved) {
        String where =
            reserved.classField() + " of LoadBalancerClass " + attachment.loadBalancerClass();
        return Optional.of(
            Reason.HOST_NOT_ALLOWED.at(
                origins.apply(key),
                host.describe() + " is reserved for other namespaces, so it is not served",
                "Use another host, or ask for this namespace in " + where));
      }
      if (outcome instanceof Outcome.Taken taken) {
        return Optional.of(
            Reason.HOST_TAKEN.at(
                origins.apply(key),
                host.describe()
                    + " belongs to namespace "
                    + taken.holder().namespace()
                    + " ("
                    + name(taken.holder())
                    + "), so it is not served",
                "Use another host, or wait: it passes over when it is freed"));
      }
      return Optional.empty();
    }

    private Optional<Problem> shadowed(RouteRule rule, RouteMatch match) {
      RouteKey key = RouteKey.paths(attachment, match);
      return olderRival(key)
          .filter(
              older ->
                  !isSameNamespace(older)
                      || (rule.role() == null
                          && !older.getSpec().filters().equals(table.getSpec().filters()))
                      || rule.services()
                          .anyMatch(
                              service ->
                                  !older
                                      .getSpec()
                                      .settingsOf(service)
                                      .map(BackendSettings::tls)
                                      .equals(
                                          table
                                              .getSpec()
                                              .settingsOf(service)
                                              .map(BackendSettings::tls)))
                      || older.getSpec().rules().stream()
                          .noneMatch(
                              other -> other.matches().contains(match) && other.actsLike(rule)))
          .map(
              older ->
                  taken(
                      key,
                      RequestMatch.parse(match)
                          .ifValid()
                          .map(RequestMatch::toString)
                          .orElse(match.path()),
                      older));
    }

    private Optional<Problem> shadowed(RouteStream stream) {
      RouteKey key = RouteKey.stream(attachment.loadBalancer(), stream);
      return olderRival(key).map(older -> taken(key, "listener " + stream.listener(), older));
    }

    private Optional<Problem> closed(RouteStream stream) {
      RouteKey key = RouteKey.closing(attachment.loadBalancer(), stream.host());
      return rivals
          .first(
              key,
              rival ->
                  isOther(rival)
                      && key.isHeldBy(rival)
                      && HostRoutes.closesStreams(rival.getSpec(), stream.host()))
          .filter(unused -> stream.listener().equals(Listener.HTTPS))
          .map(
              rival ->
                  Reason.HOST_CLOSED.at(
                      origins.apply(RouteKey.stream(attachment.loadBalancer(), stream)),
                      name(rival.sourceKey())
                          + " protects all of "
                          + new Host(stream.host()).describe()
                          + " in a way that cannot see into TLS, so connections that pass through"
                          + " are closed",
                      "Give the backend that ends TLS itself a host of its own"));
    }

    private Problem taken(RouteKey key, String what, RouteTable older) {
      return Reason.PATH_TAKEN.at(
          origins.apply(key),
          what
              + " of "
              + new Host(key.host()).describe()
              + " is served by the older "
              + name(ObjectKey.of(older)),
          "Remove it from one of the two");
    }

    private Optional<Problem> unused(RouteKey key, String secretName) {
      return olderRival(key)
          .filter(
              older ->
                  !isSameNamespace(older)
                      || older.getSpec().certificates().stream()
                          .filter(tls -> !tls.missing() && tls.hosts().contains(key.host()))
                          .limit(1)
                          .noneMatch(tls -> tls.secretName().equals(secretName)))
          .map(
              older ->
                  Reason.CERTIFICATE_NOT_USED.at(
                      origins.apply(key),
                      new Host(key.host()).describe()
                          + " gets its certificate from the older "
                          + name(ObjectKey.of(older)),
                      "Name the same Secret in both, or remove one entry"));
    }

    /** The table that {@link VirtualHost#merge} prefers to this one. */
    private Optional<RouteTable> olderRival(RouteKey key) {
      Comparator<RouteTable> oldestFirst =
          Comparator.comparing((RouteTable each) -> ParsedRouteTable.createdAt(each.getSpec()))
              .thenComparing(ObjectKey::of);
      return rivals
          .first(
              key,
              rival ->
                  isOther(rival)
                      && (classSpec.shareHosts() || isSameNamespace(rival))
                      && key.isHeldBy(rival))
          .filter(rival -> oldestFirst.compare(rival, table) < 0);
    }

    /** Of all who want the host, those that bear on who gets it and on whether it is contested. */
    private List<Contender> deciding(Host host, RouteKey key, Contender self) {
      String namespace = self.key().namespace();
      Predicate<RouteTable> allowed =
          rival ->
              HostOwnership.reservation(host, rival.getMetadata().getNamespace(), classSpec)
                  .isEmpty();
      Optional<RouteTable> best = rivals.first(key, allowed.and(this::isOther));
      boolean held =
          self.heldSince().isPresent() || best.filter(rival -> key.isHeldBy(rival)).isPresent();
      return Stream.concat(
              Stream.of(
                      best,
                      rivals.first(key, this::isOther),
                      rivals.firstOutside(namespace, key, rival -> true))
                  .flatMap(Optional::stream),
              rivals.unstored(namespace, key, held).stream())
          .map(rival -> contender(rival, key))
          .toList();
    }

    private boolean isOther(RouteTable rival) {
      return !rival.sourceKey().equals(ObjectKey.of(table));
    }

    private boolean isSameNamespace(RouteTable rival) {
      return rival.getMetadata().getNamespace().equals(table.getMetadata().getNamespace());
    }

    private String name(ObjectKey rival) {
      return table.getSpec().source().kind() + " " + rival;
    }

    private static Contender contender(RouteTable table, RouteKey key) {
      return new Contender(
          table.sourceKey(),
          ParsedRouteTable.createdAt(table.getSpec()),
          table.heldSince(key.loadBalancer(), key.host()));
    }
  }
}
