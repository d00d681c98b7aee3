package dev.portico.cli.explain.url;

import static java.util.Objects.requireNonNullElse;

import dev.portico.cli.diagnosis.DefinitionsLink;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.LoadBalancerView;
import dev.portico.cli.diagnosis.OperatorLink;
import dev.portico.cli.report.BackendShare;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.Explanation;
import dev.portico.cli.report.Finding;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.routing.Regex;
import dev.portico.routing.Route;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Builds the chain of links for a URL. It sends nothing to the URL, and does not ask DNS. */
public final class UrlChain {
  private UrlChain() {}

  /** Explains manifests. Their own errors come first, since kubectl would not apply them. */
  public static Explanation explain(
      DiagnosisContext context, ExplainRequest request, List<Finding> ofInput) {
    Explanation rest = explain(context, request);
    Stream<ChainLink> inputErrors =
        ofInput.stream()
            .filter(finding -> finding.severity() == Problem.Severity.ERROR)
            .map(
                finding ->
                    ChainLink.broken(
                        "manifest",
                        finding.reason(),
                        finding.file() + ":" + finding.line() + ": " + finding.statement(),
                        requireNonNullElse(finding.remedy(), "")));
    return Explanation.of(
            rest.subject(), Stream.concat(inputErrors, rest.links().stream()).toList())
        .answering(rest.status(), rest.backends());
  }

  public static Explanation explain(DiagnosisContext context, ExplainRequest request) {
    RequestUrl url = request.url();
    String subject = (request.method().equals("GET") ? "" : request.method() + " ") + url;
    Optional<ChainLink> undefined = DefinitionsLink.broken(context, DefinitionsLink.FOR_INGRESSES);
    if (undefined.isPresent()) {
      return Explanation.of(subject, List.of(undefined.get()));
    }
    VisibleRoutes visible = VisibleRoutes.read(context);
    LoadBalancerFinder finder = new LoadBalancerFinder(context, visible, request);
    List<LoadBalancerView> candidates = finder.candidates();
    String host = request.routedUrl().host();
    Optional<Route> winner = candidates.stream().findFirst().flatMap(each -> winner(each, request));
    Optional<ChainLink> unserved = finder.unserved(winner);
    if (candidates.isEmpty()) {
      return Explanation.of(subject, List.of(unserved.orElseGet(finder::noLoadBalancer)));
    }
    LoadBalancerView loadBalancer = candidates.get(0);
    List<ChainLink> links = new ArrayList<>();
    if (context.live()) {
      OperatorLink.warning(context)
          .filter(link -> !unserved.map(ChainLink::asWarning).equals(Optional.of(link)))
          .ifPresent(links::add);
    }
    unserved.ifPresent(links::add);
    Optional<Passthrough> passthrough = Passthrough.find(loadBalancer, url);
    Optional<ObjectKey> table =
        passthrough.map(each -> each.stream().table()).or(() -> winner.map(Route::table));
    List<ObjectKey> tables = table.map(List::of).orElseGet(() -> loadBalancer.holders(host));
    links.addAll(
        new LoadBalancerLinks(context, visible, loadBalancer, url, tables)
            .links(candidates.subList(1, candidates.size())));
    ShareLinks shares = new ShareLinks(context, visible, loadBalancer, table);
    if (passthrough.isPresent()) {
      RuleLink.Result result =
          passthrough.get().result(loadBalancer, new AccessChecks(loadBalancer, visible, request));
      links.addAll(result.links());
      links.addAll(shares.of(result.backends()).links());
      return Explanation.of(subject, links).answering(null, result.backends());
    }
    if (url.secure() && !loadBalancer.holders(host).isEmpty()) {
      links.add(new CertificateLink(context, visible, loadBalancer, url.host()).link());
    }
    RuleLink rule = new RuleLink(context, visible, loadBalancer, request);
    String noRule = "No rule that is served has host " + host + ".";
    Supplier<ChainLink> unknownHost =
        () ->
            unserved.isPresent()
                ? ChainLink.broken(RuleLink.NAME, "UnknownHost", noRule, "")
                : finder.unknownHost(RuleLink.NAME);
    RuleLink.Result result;
    try {
      result =
          loadBalancer
              .router()
              .route(request.http())
              .map(rule::won)
              .orElseGet(() -> rule.unmatched(unknownHost));
    } catch (Regex.TooCostly e) {
      result = rule.tooCostly();
    }
    return toPods(subject, links, result, shares);
  }

  private static Explanation toPods(
      String subject, List<ChainLink> before, RuleLink.Result result, ShareLinks shares) {
    List<ChainLink> links = new ArrayList<>(before);
    links.addAll(result.links());
    List<BackendShare> reached = result.backends();
    ShareLinks.Result own = shares.of(reached);
    links.addAll(own.links());
    boolean noneServes = own.noneServes();
    if (result.standby().isPresent() && (noneServes || reached.isEmpty())) {
      reached = List.of(result.standby().get());
      ShareLinks.Result standby = shares.of(reached);
      standby
          .links()
          .forEach(link -> links.add(link.withSummary("Standing by: " + link.summary())));
      noneServes = standby.noneServes();
    }
    Integer withoutEndpoint =
        noneServes ? ProxyResponses.of(shares.loadBalancer()).unavailable() : null;
    return Explanation.of(subject, links)
        .answering(result.status().orElse(withoutEndpoint), reached);
  }

  /** Empty also where matching is given up, which the rule's link reports. */
  private static Optional<Route> winner(LoadBalancerView loadBalancer, ExplainRequest request) {
    try {
      return loadBalancer.router().route(request.http());
    } catch (Regex.TooCostly e) {
      return Optional.empty();
    }
  }
}
