package dev.portico.cli.report;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A chain of links, in the order in which a request meets them.
 *
 * @param cause the first broken link
 * @param status for a URL, what the load balancer answers in place of a backend
 * @param backend for a URL, where the winning rule sends most requests
 * @param backends for a URL, all that the winning rule divides its requests among
 * @param notes for a URL, those of the winning rule's Ingress
 */
public record Explanation(
    String subject,
    ChainLink.State verdict,
    @Nullable ChainLink cause,
    @Nullable Integer status,
    @Nullable ServedBackend backend,
    List<ChainLink> links,
    List<BackendShare> backends,
    List<Finding> notes)
    implements CommandReport {

  public static Explanation of(String subject, List<ChainLink> links) {
    ChainLink.State verdict =
        Stream.of(ChainLink.State.BROKEN, ChainLink.State.UNKNOWN, ChainLink.State.WARNING)
            .filter(state -> links.stream().anyMatch(link -> link.state() == state))
            .findFirst()
            .orElse(ChainLink.State.OK);
    ChainLink cause = links.stream().filter(ChainLink::breaks).findFirst().orElse(null);
    return new Explanation(
        subject, verdict, cause, null, null, List.copyOf(links), List.of(), List.of());
  }

  public Explanation answering(@Nullable Integer ownStatus, List<BackendShare> reached) {
    return new Explanation(
        subject,
        verdict,
        cause,
        ownStatus,
        BackendShare.heaviest(reached).orElse(null),
        links,
        reached,
        notes);
  }

  public Explanation with(List<Finding> ofIngress) {
    return new Explanation(subject, verdict, cause, status, backend, links, backends, ofIngress);
  }

  @Override
  public boolean passes() {
    return cause == null;
  }
}
