package dev.portico.operator.ingress.nginx;

import dev.portico.api.AccessFilters;
import dev.portico.api.ForwardingFilters;
import dev.portico.api.ForwardingFilters.Check;
import dev.portico.api.ForwardingFilters.Step;
import dev.portico.api.RouteFilter;
import dev.portico.operator.ingress.annotations.AnnotationValues;
import dev.portico.operator.ingress.annotations.OwnAnnotation.IfInvalid;
import dev.portico.operator.ingress.nginx.config.ControllerConfig;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import dev.portico.routing.Regex;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Reads what the old controller's ConfigMap asks of every route, beyond the defaults of
 * annotations.
 */
final class NginxClassSettings {
  private static final int YEAR = 31_536_000;

  private final NginxSource source;
  private final ControllerConfig config;

  NginxClassSettings(NginxSource source, ControllerConfig config) {
    this.source = source;
    this.config = config;
  }

  static Optional<RouteFilter.Hsts> hsts(ControllerConfig config) {
    int age =
        config
            .get("hsts-max-age")
            .flatMap(text -> AnnotationValues.number(text, 0, Integer.MAX_VALUE).ifValid())
            .orElse(YEAR);
    return Optional.of(
            new RouteFilter.Hsts(
                age,
                config.isOn("hsts-include-subdomains", true),
                config.isOn("hsts-preload", false)))
        .filter(unused -> config.isOn("hsts", true));
  }

  /** It comes first, so that an Ingress's own header changes win. */
  void read() {
    blocks(
        "block-cidrs",
        text ->
            AnnotationValues.ranges(text)
                .map(ranges -> new AccessFilters.DeniedRanges(NginxAccess.texts(ranges))));
    blocks("block-user-agents", text -> refusing("{header_user_agent}", text));
    blocks("block-referers", text -> refusing("{header_referer}", text));
    headers("proxy-set-headers", IfInvalid.MISROUTES, RouteFilter::requestHeaders);
    headers("add-headers", IfInvalid.IGNORED, RouteFilter::responseHeaders);
    config
        .get("hide-headers")
        .flatMap(text -> AnnotationValues.words(text).ifValid())
        .ifPresent(
            names ->
                source.requested.add(
                    config.field("hide-headers"),
                    RouteFilter.responseHeaders(
                        new RouteFilter.HeaderChanges(List.of(), List.of(), names)),
                    IfInvalid.IGNORED));
  }

  private void blocks(String key, Function<String, Parsed<Record>> parser) {
    config
        .get(key)
        .flatMap(
            text ->
                parser
                    .apply(text)
                    .orReport(
                        fault ->
                            source.requested.invalid(
                                config.field(key),
                                IfInvalid.PROTECTS,
                                "it " + fault,
                                "Correct it")))
        .ifPresent(
            filter ->
                source.requested.add(
                    config.field(key), RouteFilter.of(filter), IfInvalid.PROTECTS));
  }

  /** An entry is a whole value in any case, or a pattern after ~ or ~*. */
  private static Parsed<Record> refusing(String variable, String list) {
    return Parsed.all(
            Stream.of(list.split(","))
                .map(entry -> entry.strip().replaceAll("^\"|\"$", ""))
                .filter(entry -> !entry.isEmpty())
                .toList(),
            entry ->
                entry.startsWith("~")
                    ? NginxPatterns.searching(
                        entry.replaceFirst("^~\\*?", ""), entry.startsWith("~*"))
                    : Regex.parse("(?i)" + NginxPatterns.exactly(entry)))
        .map(
            patterns ->
                new ForwardingFilters.Steps(
                    patterns.stream()
                        .map(
                            pattern ->
                                new Step(
                                    List.of(new Check(variable, pattern.text(), false)),
                                    403,
                                    null,
                                    null))
                        .toList()));
  }

  private void headers(
      String key, IfInvalid cost, Function<RouteFilter.HeaderChanges, RouteFilter> filter) {
    config
        .get(key)
        .map(ObjectKey::parse)
        .map(map -> source.headersIn(map, config.field(key), cost, source::template))
        .filter(headers -> !headers.isEmpty())
        .ifPresent(
            headers ->
                source.requested.add(
                    config.field(key), filter.apply(NginxHeaders.setting(headers)), cost));
  }
}
