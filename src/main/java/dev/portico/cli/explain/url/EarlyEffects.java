package dev.portico.cli.explain.url;

import dev.portico.api.AccessFilters;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.FilterSummary;
import dev.portico.net.HostAddresses;
import dev.portico.routing.Filter;
import dev.portico.routing.HttpRequest;
import dev.portico.routing.RequestPath;
import dev.portico.routing.RequestStep;
import dev.portico.routing.RouteFilters;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What comes before a route's other protections, as in answer_early of HAProxy's route.lua: the
 * client's certificate, the steps, and eager CORS.
 *
 * @param status set if one of them answers
 * @param newPath what a step gives the backend
 * @param fault why the request is refused, if that is not what a step asks for
 */
record EarlyEffects(
    List<String> lines,
    Optional<Integer> status,
    Optional<String> newPath,
    Optional<ChainLink> fault) {

  static final EarlyEffects NONE =
      new EarlyEffects(List.of(), Optional.empty(), Optional.empty(), Optional.empty());

  private static final Pattern ESCAPE = Pattern.compile("%(\\p{XDigit}{2})");

  static EarlyEffects of(RouteFilters filters, ExplainRequest request, boolean https) {
    Optional<EarlyEffects> refused =
        filters
            .find(Filter.ClientCertificate.class)
            .flatMap(policy -> certificate(policy, request, https));
    if (refused.isPresent()) {
      return refused.get();
    }
    String path = request.url().path();
    EarlyEffects steps = steps(filters, new RequestVariables(request, https, path));
    if (steps.status.isEmpty() && path.contains("%")) {
      String decoded =
          ESCAPE
              .matcher(path)
              .replaceAll(
                  escape ->
                      Matcher.quoteReplacement(
                          Character.toString(Integer.parseInt(escape.group(1), 16))));
      steps =
          refusal(
                  filters,
                  new RequestVariables(request, https, new RequestPath(decoded).normalized()))
              .orElse(steps);
    }
    List<String> lines = new ArrayList<>(steps.lines);
    Map<String, String> cors =
        filters
            .find(Filter.Cors.class)
            .filter(Filter.Cors::eager)
            .map(each -> corsHeaders(each, request.http(), lines))
            .orElse(Map.of());
    Optional<Integer> status = steps.status;
    if (!cors.isEmpty() && status.isEmpty() && request.method().equals("OPTIONS")) {
      lines.add("answers the CORS preflight with 204");
      status = Optional.of(204);
    }
    lines.addAll(FilterEffects.describeCors(cors));
    return new EarlyEffects(lines, status, steps.newPath, steps.fault);
  }

  /** Present if a step turns the request away, under that reading of its path. */
  static Optional<EarlyEffects> refusal(RouteFilters filters, RequestVariables variables) {
    return Optional.of(steps(filters, variables))
        .filter(effects -> effects.status.orElse(0) >= 400);
  }

  private static EarlyEffects steps(RouteFilters filters, RequestVariables variables) {
    List<String> lines = new ArrayList<>();
    for (RequestStep step :
        filters.find(Filter.Steps.class).map(Filter.Steps::steps).orElse(List.of())) {
      if (!step.when().stream().map(RequestStep.Check::value).allMatch(variables::knowsAll)) {
        lines.add("cannot tell, and goes on without: " + FilterSummary.conditional(step));
        continue;
      }
      Optional<String> text = step.apply(variables::valueOrName);
      if (text.isPresent()) {
        lines.addAll(FilterEffects.describe("response", step.responseHeaders()));
        lines.addAll(FilterEffects.describe(FilterEffects.SUCCESS, step.successHeaders()));
      }
      if (text.isPresent() && !step.changesOnlyHeaders()) {
        // The query may hold a token.
        Optional<String> path =
            text.filter(unused -> step.status().isEmpty())
                .map(uri -> uri.replaceFirst("(?s)^/?([^?]*).*", "/$1"));
        step.status()
            .ifPresent(status -> lines.add(answer(step, status, text.get()) + because(step)));
        return new EarlyEffects(lines, step.status(), path, Optional.empty());
      }
    }
    return new EarlyEffects(lines, Optional.empty(), Optional.empty(), Optional.empty());
  }

  private static String answer(RequestStep step, int status, String text) {
    if (step.redirects()) {
      return "redirects with " + status + " to " + text;
    }
    return status == RequestStep.CLOSE
        ? "closes the connection without an answer"
        : FilterEffects.describeAnswer(status, step.contentType(), step.text().toString());
  }

  private static String because(RequestStep step) {
    return step.when().isEmpty() ? "" : ", since " + FilterSummary.checksOf(step);
  }

  /** Over TLS under the host's own name, it depends on a certificate that cannot be given here. */
  private static Optional<EarlyEffects> certificate(
      Filter.ClientCertificate policy, ExplainRequest request, boolean https) {
    String serverName = request.url().host();
    if (https) {
      ChainLink link =
          ChainLink.broken(
              RuleLink.NAME,
              "MisdirectedRequest",
              "The host asks for a client certificate, and TLS names " + serverName + " instead.",
              "Put the same name into the URL and the Host header.");
      return Optional.of(refused(421, link))
          .filter(
              unused ->
                  request.url().secure()
                      && !HostAddresses.isIp(serverName)
                      && !serverName.equals(request.routedUrl().host()));
    }
    ChainLink link =
        ChainLink.broken(
            RuleLink.NAME,
            "ClientCertificateRequired",
            "The host requires a client certificate, which plain HTTP cannot have.",
            "Use https.");
    return policy.verification() == AccessFilters.Verification.REQUIRED
        ? Optional.of(refused(policy.errorPage().isPresent() ? 302 : 400, link))
        : policy.subject().map(unused -> refused(403, link));
  }

  private static EarlyEffects refused(int status, ChainLink fault) {
    return new EarlyEffects(List.of(), Optional.of(status), Optional.empty(), Optional.of(fault));
  }

  /** Empty for an origin that is not allowed, and then a line says so. */
  private static Map<String, String> corsHeaders(
      Filter.Cors cors, HttpRequest request, List<String> lines) {
    Optional<String> origin =
        cors.origins().contains("*")
            ? Optional.of("*")
            : request.header("origin").stream().findFirst();
    Map<String, String> headers = new LinkedHashMap<>();
    if (origin
        .filter(each -> each.length() <= FilterEffects.MAX_ORIGIN_LENGTH && cors.allows(each))
        .isEmpty()) {
      lines.add(
          "CORS: the request passes untouched, since "
              + (origin.isEmpty() ? "it has no Origin" : "the origin is not allowed"));
      return headers;
    }
    headers.put("Allow-Origin", origin.orElseThrow());
    headers.put("Allow-Credentials", cors.credentials() ? "true" : "");
    headers.put("Allow-Methods", String.join(", ", cors.methods()));
    headers.put("Allow-Headers", String.join(", ", cors.headers()));
    headers.put("Expose-Headers", String.join(", ", cors.exposed()));
    headers.put("Max-Age", Integer.toString(cors.maxAgeSeconds()));
    return headers;
  }
}
