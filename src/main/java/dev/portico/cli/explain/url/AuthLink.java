package dev.portico.cli.explain.url;

import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.FilterSummary;
import dev.portico.net.Cidr;
import dev.portico.routing.Filter;
import dev.portico.routing.RouteFilters;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Who must vouch for a request. No password is checked and no service asked, so only a refusal can
 * be certain.
 *
 * @param status set if the request is sure to be refused
 */
record AuthLink(ChainLink link, Optional<Integer> status) {

  static final String NAME = "auth";

  /** Takes the filters of each route whose protections the request must pass. */
  static Optional<AuthLink> of(List<RouteFilters> all, ExplainRequest request, boolean https) {
    List<AuthLink> each =
        all.stream().flatMap(filters -> of(filters, request, https).stream()).toList();
    return each.stream()
        .min(
            Comparator.comparing((AuthLink one) -> one.status.isEmpty())
                .thenComparing(one -> one.link.state() == ChainLink.State.OK));
  }

  private static Optional<AuthLink> of(
      RouteFilters filters, ExplainRequest request, boolean https) {
    Optional<Filter.ClientCertificate> certificate =
        filters.find(Filter.ClientCertificate.class).filter(unused -> https);
    Optional<Filter.BasicAuth> basic = filters.find(Filter.BasicAuth.class);
    Optional<Filter.ExternalAuth> external = filters.find(Filter.ExternalAuth.class);
    Optional<Filter.SatisfyAny> any = filters.find(Filter.SatisfyAny.class);
    List<String> lines =
        Stream.<Optional<? extends Filter>>of(certificate, any, basic, external)
            .flatMap(Optional::stream)
            .map(filter -> FilterSummary.of(filter).summary())
            .toList();
    if (lines.isEmpty()) {
      return Optional.empty();
    }
    Optional<List<Cidr>> spared =
        any.flatMap(Filter.SatisfyAny::ranges).map(Filter.SourceRanges::allow);
    boolean isSpared =
        request
            .client()
            .filter(
                client ->
                    spared.orElse(List.of()).stream().anyMatch(range -> range.contains(client)))
            .isPresent();
    List<String> deciding = new ArrayList<>();
    certificate.ifPresent(unused -> deciding.add("the client's certificate"));
    if (!isSpared) {
      if (spared.isPresent() && request.client().isEmpty()) {
        deciding.add("the client's address (give it with --from)");
      }
      if (basic.isPresent() && hasPassword(request)) {
        deciding.add("the password");
      } else if (basic.isPresent()
          && (any.isEmpty()
              || (external.isEmpty() && (spared.isEmpty() || request.client().isPresent())))) {
        return Optional.of(
            withoutPassword(lines, external.flatMap(Filter.ExternalAuth::signIn).isPresent()));
      }
      external.ifPresent(unused -> deciding.add("the auth service's answer"));
    }
    ChainLink link =
        deciding.isEmpty()
            ? ChainLink.ok(NAME, "This client's address needs none")
            : ChainLink.unknown(
                NAME,
                "It depends on "
                    + String.join(" and ", deciding)
                    + ". The chain goes on as for a request that is let in.");
    return Optional.of(new AuthLink(link.with(lines), Optional.empty()));
  }

  private static AuthLink withoutPassword(List<String> lines, boolean signsIn) {
    ChainLink link =
        ChainLink.warning(
            NAME,
            "PasswordRequired",
            "The request has no password. The chain goes on as for one that is let in.",
            "Send one in the header Authorization.");
    return new AuthLink(link.with(lines), Optional.of(signsIn ? 302 : 401));
  }

  private static boolean hasPassword(ExplainRequest request) {
    return request.http().header("authorization").stream()
        .limit(1)
        .anyMatch(value -> value.matches("(?i)basic +[a-z0-9+/=]{1,1024}"));
  }
}
