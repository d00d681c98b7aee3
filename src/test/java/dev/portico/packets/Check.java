package dev.portico.packets;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.Manifests;
import dev.portico.testing.net.Peer;
import dev.portico.testing.net.Peer.Protocol;
import dev.portico.testing.net.Reply;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * New connections from each sender to each target, over each protocol and family, and what they
 * get.
 *
 * @param gets "refused", "dropped" or "untouched"; or every backend that is reached, followed by
 *     "kept" or "masqueraded" for the source that they see; or for a health check its status and
 *     its count of endpoints
 * @param kubeProxyGets where Portico differs on purpose
 * @param sticky whether all connections reach the same one of those backends
 */
record Check(
    List<Place> from,
    List<Target> to,
    List<Protocol> over,
    List<Family> families,
    Integer port,
    String gets,
    String kubeProxyGets,
    boolean sticky) {
  /** Misses one of four backends less than once in ten million runs. */
  private static final int TRIES_PER_BACKEND = 16;

  Check {
    over = requireNonNullElse(over, List.of(Protocol.TCP, Protocol.UDP));
    families = requireNonNullElse(families, List.of(Family.values()));
    port = requireNonNullElse(port, TestService.PORT);
    kubeProxyGets = requireNonNullElse(kubeProxyGets, gets);
  }

  static Check of(Place from, String gets, Target... to) {
    return new Check(List.of(from), List.of(to), null, null, null, gets, null, false);
  }

  /** To an address of every kind. */
  static Check everywhere(Place from, String gets) {
    return of(
        from, gets, Target.CLUSTER_IP, Target.NODE_PORT, Target.LOAD_BALANCER, Target.EXTERNAL_IP);
  }

  Check forKubeProxy() {
    return new Check(from, to, over, families, port, kubeProxyGets, kubeProxyGets, sticky);
  }

  /** One assertion for each combination. */
  List<Runnable> assertions(Testbed bed, TestService service) {
    List<Runnable> all = new ArrayList<>();
    for (Place sender : from) {
      for (Target target : to) {
        for (Family family : families) {
          if (target == Target.HEALTH_CHECK) {
            all.add(() -> assertHealth(bed.peer(sender), service, family));
          } else {
            over.forEach(
                protocol ->
                    all.add(
                        () ->
                            assertTraffic(
                                bed, service, new Leg(sender, target, protocol, family))));
          }
        }
      }
    }
    return all;
  }

  private record Leg(Place sender, Target target, Protocol protocol, Family family) {}

  private void assertTraffic(Testbed bed, TestService service, Leg leg) {
    Peer.Path path =
        bed.path(leg.sender(), service, leg.target(), port, leg.protocol(), leg.family());
    List<String> words = List.of(gets.split(" "));
    List<Place> backends =
        words.subList(0, words.size() - 1).stream()
            .map(word -> Place.valueOf(word.toUpperCase(Locale.ROOT)))
            .toList();
    List<String> outcomes =
        backends.isEmpty()
            ? words
            : backends.stream().map(backend -> backend + " " + words.get(backends.size())).toList();
    List<Reply> replies =
        leg.protocol() == Protocol.SCTP
            ? List.of(bed.sendSctp(leg.sender(), path, leg.family(), backends))
            : bed.peer(leg.sender())
                .sample(
                    path,
                    gets.equals("dropped") ? Testbed.SILENCE : Testbed.PATIENCE,
                    Math.max(1, TRIES_PER_BACKEND * backends.size()));
    Set<String> seen =
        replies.stream()
            .map(reply -> describe(reply, path, leg.sender()))
            .collect(Collectors.toCollection(TreeSet::new));
    if (sticky
        ? seen.size() != 1 || !outcomes.containsAll(seen)
        : !seen.equals(Set.copyOf(outcomes))) {
      throw new AssertionError(
          "%s to %s of %s (%s): expected %s%s, got %s"
              .formatted(
                  leg.sender(),
                  leg.target(),
                  service.name(),
                  path,
                  sticky ? "one of " : "",
                  outcomes,
                  seen));
    }
  }

  private String describe(Reply reply, Peer.Path path, Place sender) {
    if (!(reply instanceof Reply.Arrived arrived)) {
      return ((Reply.Failed) reply).how();
    }
    if (arrived.at().equals(new InetSocketAddress(path.destination(), path.port()))) {
      return "untouched";
    }
    return Place.at(arrived.at().getAddress())
            .filter(
                place ->
                    arrived.at().getPort() - TestService.BACKEND_PORT == port - TestService.PORT)
            .map(Place::toString)
            .orElse(arrived.at().toString())
        + (sender.has(arrived.from().getAddress()) ? " kept" : " masqueraded");
  }

  private void assertHealth(Peer sender, TestService service, Family family) {
    HttpAnswer answer =
        sender.get(
            service.address(Target.HEALTH_CHECK, family),
            service.port(Target.HEALTH_CHECK, TestService.PORT),
            "/any/path");
    String count = answer.header("x-load-balancing-endpoint-weight");
    assertThat(answer.status() + " " + count)
        .as("%s health check of %s", family, service.name())
        .isEqualTo(gets);
    assertThat(answer.header("content-type")).startsWith("application/json");
    assertThat(answer.header("x-content-type-options")).isEqualTo("nosniff");
    assertThat(Manifests.parse(JsonNode.class, "%s", answer.body().replace('\t', ' ')))
        .isEqualTo(
            Manifests.parse(
                JsonNode.class,
                "---\n"
                    + "{service: {namespace: %s, name: %s}, localEndpoints: %s,"
                    + " serviceProxyHealthy: true}",
                TestService.NAMESPACE,
                service.name(),
                count));
  }
}
