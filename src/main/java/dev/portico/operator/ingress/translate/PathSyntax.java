package dev.portico.operator.ingress.translate;

import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.LoadBalancerClassSpec.PathStyle;
import dev.portico.api.PathType;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.operator.ingress.nginx.NginxSettings;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Parsed;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.PathMatch;
import dev.portico.routing.Regex;
import dev.portico.routing.RouteFilters;
import dev.portico.routing.UrlPath;
import java.util.Optional;

/** Reads an Ingress's path and its type as a match. */
final class PathSyntax {
  private PathSyntax() {}

  /**
   * Empty if the path cannot be served, which is then reported.
   *
   * @param pattern whether an annotation makes it a regular expression
   */
  static Optional<PathMatch> parse(
      IngressPath route, boolean pattern, ObjectField field, TranslationContext context) {
    String given = route.path();
    Optional<PathType> asked =
        context
            .settings()
            .pathType()
            .filter(
                unused ->
                    route.isImplementationSpecific() && !given.isEmpty() && !isChallenge(given));
    if (asked.equals(Optional.of(PathType.PATTERN))) {
      return pattern(given, Regex.parse(given), field, context);
    }
    if (asked.isEmpty() && isNginxPattern(route, field, context)) {
      return pattern(given, NginxSettings.pattern(given.isEmpty() ? "/" : given), field, context);
    }
    if (conflictsWithAnnotations(route, field, context)) {
      return Optional.empty();
    }
    PathType kind =
        switch (route.pathType()) {
          case "Exact" -> PathType.EXACT;
          case "Prefix" ->
              context.classSpec().ingressNginx() != null && given.endsWith("/")
                  ? PathType.STRING_PREFIX
                  : PathType.PREFIX;
          default -> asked.orElseGet(() -> implementationSpecific(given, context.classSpec()));
        };
    String text = kind == PathType.BELOW ? given.substring(0, given.length() - 1) : given;
    Optional<UrlPath> path =
        UrlPath.parse(text.isEmpty() ? "/" : text)
            .orReport(fault -> context.report(pathProblem(field, given, fault)));
    if (path.isPresent() && (pattern || ClosedPaths.isPattern(route))) {
      context.report(pathProblem(field, given, "looks like a pattern"));
      return Optional.empty();
    }
    return path.map(parsed -> new PathMatch(kind, parsed));
  }

  /** For a path that is no pattern. The cause is reported. */
  private static boolean conflictsWithAnnotations(
      IngressPath route, ObjectField field, TranslationContext context) {
    String given = route.path();
    boolean unknownType =
        route.isImplementationSpecific()
            && !given.isEmpty()
            && context.settings().hasFault(OwnAnnotations.PATH_MATCH);
    return !isChallenge(given)
        && (unknownType || lacksGroups(ObjectField.quote(given), field, context).isPresent());
  }

  /** For what is no pattern: reports it if the new path uses a group. */
  static Optional<Problem> lacksGroups(String what, ObjectField field, TranslationContext context) {
    int group = context.settings().lastGroup();
    Optional<Problem> problem =
        Optional.of(
                Reason.INVALID_PATH.at(
                    field,
                    what
                        + " is no pattern and has no group "
                        + group
                        + " for the new path, so it is not served",
                    "Use an ImplementationSpecific pattern with "
                        + OwnAnnotations.PATH_MATCH
                        + ", or move this to another Ingress"))
            .filter(unused -> group > 0);
    problem.ifPresent(context::report);
    return problem;
  }

  /** cert-manager adds such a path to an Ingress, however that reads its others. */
  private static boolean isChallenge(String path) {
    return path.startsWith(RouteFilters.ACME_CHALLENGES)
        && path.substring(RouteFilters.ACME_CHALLENGES.length()).matches("[-\\w]*");
  }

  private static Optional<PathMatch> pattern(
      String text, Parsed<Regex> parsed, ObjectField field, TranslationContext context) {
    int groups = context.settings().lastGroup();
    return parsed
        .require(
            regex -> regex.groupCount() >= groups, "has no group " + groups + " for the new path")
        .orReport(
            fault ->
                context.report(
                    Reason.INVALID_PATH.at(
                        field,
                        ObjectField.quote(text) + " " + fault + ", so it is not served",
                        "Write a regular expression for the whole path, such as /api/v[12]/(.*)")))
        .map(PathMatch::of);
  }

  private static PathType implementationSpecific(String path, LoadBalancerClassSpec classSpec) {
    if (path.endsWith("/*")) {
      return PathType.BELOW;
    }
    if (classSpec.ingressNginx() != null
        && classSpec.implementationSpecificPaths() == null
        && !isChallenge(path)) {
      return PathType.STRING_PREFIX;
    }
    return path.isEmpty() || classSpec.pathStyleOrDefault() == PathStyle.PREFIX
        ? PathType.PREFIX
        : PathType.EXACT;
  }

  /**
   * In ingress-nginx another Ingress of the host can make it one, and as plain text it would match
   * nothing.
   */
  private static boolean isNginxPattern(
      IngressPath route, ObjectField field, TranslationContext context) {
    NginxSettings nginx = context.nginx();
    if (isChallenge(route.path()) || (route.path() + "/").equals(RouteFilters.ACME_CHALLENGES)) {
      return false;
    }
    boolean inferred =
        !nginx.usesPatterns()
            && nginx.infersPatterns()
            && (ClosedPaths.isPattern(route)
                || route.path().replaceFirst("(?<!\\.)/\\*$", "").matches(".*[*|\\[?].*"));
    if (inferred && !nginx.isCanary()) {
      context.report(
          Reason.MET_OTHERWISE.at(
              field,
              "it is read as a pattern, which in ingress-nginx it is only while some Ingress of its"
                  + " host has use-regex",
              ""));
    }
    return inferred || nginx.usesPatterns();
  }

  private static Problem pathProblem(ObjectField field, String path, String fault) {
    String said = ObjectField.quote(path) + " " + fault + ", so it is not served";
    return path.length() > UrlPath.MAX_LENGTH
        ? Reason.LIMIT_EXCEEDED.at(field, said, "Use a shorter prefix")
        : Reason.INVALID_PATH.at(
            field,
            said,
            "Write a plain or percent-encoded path; with pathType ImplementationSpecific it may end"
                + " in /*, or be a pattern if "
                + OwnAnnotations.PATH_MATCH
                + " says so");
  }
}
