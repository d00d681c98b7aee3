package dev.portico.diagnosis.url;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.diagnosis.Front;
import dev.portico.diagnosis.OperatorLink;
import dev.portico.diagnosis.Viewpoint;
import dev.portico.diagnosis.backend.BackendLinks;
import dev.portico.report.Explanation;
import dev.portico.report.Finding;
import dev.portico.report.Link;
import dev.portico.routing.Route;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Puts the links of a URL in a row. It sends nothing to the URL, and does not ask DNS. */
public final class UrlChain {
  private UrlChain() {}

  /** For manifests, whose own errors come first: kubectl would not apply those objects. */
  public static Explanation explain(Viewpoint view, Question question, List<Finding> ofInput) {
    Explanation rest = explain(view, question);
    Stream<Link> flaws =
        ofInput.stream()
            .filter(flaw -> flaw.severity() == Problem.Severity.ERROR)
            .map(
                flaw ->
                    Link.broken(
                        "manifest",
                        flaw.reason(),
                        flaw.file() + ":" + flaw.line() + ": " + flaw.statement(),
                        requireNonNullElse(flaw.remedy(), "")));
    return Explanation.of(rest.subject(), Stream.concat(flaws, rest.links().stream()).toList())
        .answering(rest.status(), rest.backend());
  }

  public static Explanation explain(Viewpoint view, Question question) {
    Url url = question.url();
    Routing routing = Routing.read(view);
    Entrance entrance = new Entrance(view, routing, question);
    List<Front> fronts = entrance.fronts();
    Optional<Route> winner =
        fronts.stream()
            .findFirst()
            .flatMap(front -> front.router().route(url.host(), url.target()));
    Optional<Link> unserved = entrance.unserved(winner);
    if (fronts.isEmpty()) {
      return Explanation.of(url.toString(), List.of(unserved.orElseGet(entrance::nowhere)));
    }
    Front front = fronts.get(0);
    List<Link> links = new ArrayList<>();
    if (view.live()) {
      OperatorLink.warning(view)
          .filter(link -> !unserved.map(Link::asWarning).equals(Optional.of(link)))
          .ifPresent(links::add);
    }
    unserved.ifPresent(links::add);
    List<ObjectKey> tables =
        winner.map(route -> List.of(route.table())).orElseGet(() -> front.holders(url.host()));
    links.addAll(
        new FrontLinks(view, routing, front, url, tables).links(fronts.subList(1, fronts.size())));
    if (url.secure() && !front.holders(url.host()).isEmpty()) {
      links.add(new CertificateLink(view, routing, front, url.host()).link());
    }
    RuleLink rule = new RuleLink(view, routing, front, question);
    RuleLink.Result result =
        winner
            .map(rule::won)
            .orElseGet(
                () ->
                    rule.unmatched(
                        () ->
                            unserved.isPresent()
                                ? Link.broken(
                                    RuleLink.NAME,
                                    "UnknownHost",
                                    "No rule that is served has host " + url.host() + ".",
                                    "")
                                : entrance.unknownHost(RuleLink.NAME)));
    links.addAll(result.links());
    result.backend().ifPresent(backend -> links.addAll(BackendLinks.of(view, backend)));
    boolean noEndpoint =
        links.stream()
            .anyMatch(link -> link.name().equals(BackendLinks.ENDPOINTS) && link.reason() != null);
    return Explanation.of(url.toString(), links)
        .answering(
            result
                .status()
                .orElse(noEndpoint ? Integer.valueOf(OwnAnswers.of(front).unavailable()) : null),
            result.backend().orElse(null));
  }
}
