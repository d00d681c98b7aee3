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
record PacketCheck(
    List<ClientLocation> from,
    List<PacketTarget> to,
    List<Protocol> over,
    List<TestFamily> families,
    Integer port,
    String gets,
    String kubeProxyGets,
    boolean sticky) {
  /** Misses one of four backends less than once in ten million runs. */
  private static final int TRIES_PER_BACKEND = 16;

  PacketCheck {
    over = requireNonNullElse(over, List.of(Protocol.TCP, Protocol.UDP));
    families = requireNonNullElse(families, List.of(TestFamily.values()));
    port = requireNonNullElse(port, TestService.PORT);
    kubeProxyGets = requireNonNullElse(kubeProxyGets, gets);
  }

  static PacketCheck of(ClientLocation from, String gets, PacketTarget... to) {
    return new PacketCheck(List.of(from), List.of(to), null, null, null, gets, null, false);
  }

  /** To an address of every kind. */
  static PacketCheck everywhere(ClientLocation from, String gets) {
    return of(
        from,
        gets,
        PacketTarget.CLUSTER_IP,
        PacketTarget.NODE_PORT,
        PacketTarget.LOAD_BALANCER,
        PacketTarget.EXTERNAL_IP);
  }

  PacketCheck forKubeProxy() {
    return new PacketCheck(from, to, over, families, port, kubeProxyGets, kubeProxyGets, sticky);
  }

  /** One assertion for each combination. */
  List<Runnable> assertions(Testbed bed, TestService service) {
    List<Runnable> all = new ArrayList<>();
    for (ClientLocation sender : from) {
      for (PacketTarget target : to) {
        for (TestFamily family : families) {
          if (target == PacketTarget.HEALTH_CHECK) {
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

  private record Leg(
      ClientLocation sender, PacketTarget target, Protocol protocol, TestFamily family) {}

  private void assertTraffic(Testbed bed, TestService service, Leg leg) {
    Peer.Path path =
        bed.path(leg.sender(), service, leg.target(), port, leg.protocol(), leg.family());
    List<String> words = List.of(gets.split(" "));
    List<ClientLocation> backends =
        words.subList(0, words.size() - 1).stream()
            .map(word -> ClientLocation.valueOf(word.toUpperCase(Locale.ROOT)))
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
                    gets.equals("dropped") ? Testbed.SILENCE : Testbed.TIMEOUT,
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

  private String describe(Reply reply, Peer.Path path, ClientLocation sender) {
    if (!(reply instanceof Reply.Arrived arrived)) {
      return ((Reply.Failed) reply).how();
    }
    if (arrived.at().equals(new InetSocketAddress(path.destination(), path.port()))) {
      return "untouched";
    }
    return ClientLocation.at(arrived.at().getAddress())
            .filter(
                place ->
                    arrived.at().getPort() - TestService.BACKEND_PORT == port - TestService.PORT)
            .map(ClientLocation::toString)
            .orElse(arrived.at().toString())
        + (sender.has(arrived.from().getAddress()) ? " kept" : " masqueraded");
  }

  private void assertHealth(Peer sender, TestService service, TestFamily family) {
    HttpAnswer answer =
        sender.get(
            service.address(PacketTarget.HEALTH_CHECK, family),
            service.port(PacketTarget.HEALTH_CHECK, TestService.PORT),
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
