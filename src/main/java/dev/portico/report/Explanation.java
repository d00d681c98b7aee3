package dev.portico.report;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A chain of links, in the order in which a request meets them.
 *
 * @param cause the first broken link
 * @param status for a URL, what the load balancer answers in place of a backend
 * @param backend for a URL, where the winning rule leads
 */
public record Explanation(
    String subject,
    Link.State verdict,
    @Nullable Link cause,
    @Nullable Integer status,
    @Nullable ServedBackend backend,
    List<Link> links)
    implements Report {

  public static Explanation of(String subject, List<Link> links) {
    Link.State verdict =
        Stream.of(Link.State.BROKEN, Link.State.UNKNOWN, Link.State.WARNING)
            .filter(state -> links.stream().anyMatch(link -> link.state() == state))
            .findFirst()
            .orElse(Link.State.OK);
    Link cause = links.stream().filter(Link::breaks).findFirst().orElse(null);
    return new Explanation(subject, verdict, cause, null, null, List.copyOf(links));
  }

  public Explanation answering(@Nullable Integer ownStatus, @Nullable ServedBackend reached) {
    return new Explanation(subject, verdict, cause, ownStatus, reached, links);
  }

  @Override
  public boolean passes() {
    return cause == null;
  }
}
