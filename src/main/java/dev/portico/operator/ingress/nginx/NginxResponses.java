package dev.portico.operator.ingress.nginx;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.BackendSettings.Header;
import dev.portico.api.ForwardingFilters;
import dev.portico.api.RouteFilter;
import dev.portico.api.ServiceBackend;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.api.Subrequest;
import dev.portico.operator.ingress.annotations.AnnotationValues;
import dev.portico.operator.ingress.annotations.OwnAnnotation.IfInvalid;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import dev.portico.problem.Reason;
import dev.portico.routing.BackendResolver;
import dev.portico.routing.FilterParser;
import dev.portico.routing.RouteFilters;
import dev.portico.routing.Template;
import dev.portico.routing.UrlPath;
import io.fabric8.kubernetes.api.model.IntOrString;
import java.util.List;
import java.util.Optional;

/**
 * Reads the annotations that answer a request or change its response: redirects, CORS, headers and
 * error pages.
 */
final class NginxResponses {
  private static final List<String> METHODS =
      List.of("GET", "PUT", "POST", "DELETE", "PATCH", "OPTIONS");
  private static final List<String> HEADERS =
      List.of(
          "DNT",
          "Keep-Alive",
          "User-Agent",
          "X-Requested-With",
          "If-Modified-Since",
          "Cache-Control",
          "Content-Type",
          "Range",
          "Authorization");
  private static final int MAX_AGE = 1_728_000;

  private final NginxSource source;

  NginxResponses(NginxSource source) {
    this.source = source;
  }

  /** Returns whether a redirect answers every request. */
  boolean read(boolean passesErrorsOn) {
    if (!source.isOverridden(List.of(OwnAnnotations.CORS_ORIGINS), "enable-cors", "cors-.*")
        && source.isOn("enable-cors")) {
      cors();
    }
    source
        .reference("custom-headers", IfInvalid.IGNORED)
        .ifPresent(
            map ->
                source.requested.add(
                    source.field("custom-headers"),
                    RouteFilter.responseHeaders(
                        NginxHeaders.setting(
                            source.headersIn(
                                map,
                                source.field("custom-headers"),
                                IfInvalid.IGNORED,
                                text -> new Parsed.Valid<>(Template.escape(text))))),
                    IfInvalid.IGNORED));
    errorPages(passesErrorsOn);
    return !source.isOverridden(
            List.of(OwnAnnotations.REDIRECT, OwnAnnotations.FIXED_RESPONSE),
            "(permanent|temporal)-redirect.*")
        && (redirect("temporal-redirect", 302) || redirect("permanent-redirect", 301));
  }

  private boolean redirect(String name, int usualCode) {
    Optional<String> url =
        source.strict(
            name,
            text ->
                source
                    .template(UrlPath.encodeNonAscii(text))
                    .require(
                        template -> template.matches("(?i)(https?|\\{scheme})://\\S+"),
                        "is not an http or https URL"),
            IfInvalid.MISROUTES,
            "https://new.example.com$request_uri");
    if (url.isEmpty()) {
      return source.has(name);
    }
    int code =
        source
            .lenient(
                name + "-code",
                text ->
                    AnnotationValues.number(text, 301, 308)
                        .require(
                            RouteFilters.REDIRECT_CODES::contains, "is not a redirect's status"),
                "308")
            .orElse(usualCode);
    // A cloud has no steps, but can redirect to a fixed URL.
    Optional<RouteFilter.Redirect> fixed =
        url.filter(text -> source.classSpec.gcp() != null && !text.contains("{"))
            .flatMap(text -> AnnotationValues.redirect(text).ifValid());
    source.add(
        name,
        fixed
            .<Record>map(
                to ->
                    new RouteFilter.Redirect(
                        code,
                        to.scheme(),
                        to.host(),
                        to.port(),
                        requireNonNullElse(to.path(), new RouteFilter.PathChange(null, "/")),
                        to.suffix() == null,
                        to.suffix()))
            .orElse(
                new ForwardingFilters.Steps(
                    List.of(new ForwardingFilters.Step(List.of(), code, url.get(), null)))),
        IfInvalid.MISROUTES);
    return true;
  }

  private void cors() {
    List<String> origins =
        source
            .text("cors-allow-origin")
            .flatMap(text -> AnnotationValues.words(text).ifValid())
            .orElse(List.of("*"))
            .stream()
            .flatMap(origin -> origin(origin).stream())
            .distinct()
            .toList();
    RouteFilter.Cors cors =
        new RouteFilter.Cors(
            origins,
            source
                .lenient("cors-allow-methods", AnnotationValues::tokens, "GET, POST")
                .orElse(METHODS),
            source
                .lenient("cors-allow-headers", AnnotationValues::tokens, "Authorization")
                .orElse(HEADERS),
            source
                .lenient("cors-expose-headers", AnnotationValues::tokens, "ETag")
                .orElse(List.of()),
            source.bool("cors-allow-credentials").orElse(true),
            source
                .lenient(
                    "cors-max-age",
                    text -> AnnotationValues.number(text, 0, Integer.MAX_VALUE),
                    "600")
                .orElse(MAX_AGE),
            true);
    if (!cors.allowOrigins().isEmpty()) {
      source.add("enable-cors", cors, IfInvalid.CORS_OFF);
    }
  }

  /** Two common slips have one clear meaning. */
  private Optional<String> origin(String given) {
    String origin = given.equals("$http_origin") ? "*" : given.replaceFirst("/$", "");
    boolean valid =
        FilterParser.parse(
                RouteFilter.of(
                    new RouteFilter.Cors(
                        List.of(origin), List.of(), List.of(), List.of(), false, 0)))
            .ifValid()
            .isPresent();
    if (!valid || !origin.equals(given)) {
      source.requested.report(
          (valid ? Reason.MET_OTHERWISE : Reason.NO_EFFECT)
              .at(
                  source.field("cors-allow-origin"),
                  ObjectField.quote(given)
                      + " is not an origin, so it "
                      + (valid ? "counts as " + ObjectField.quote(origin) : "is left out"),
                  source.remedy("cors-allow-origin", "https://app.example.com")));
    }
    return Optional.of(origin).filter(unused -> valid);
  }

  private void errorPages(boolean passesErrorsOn) {
    List<Integer> statuses =
        source.isOn("disable-proxy-intercept-errors") || passesErrorsOn
            ? List.of()
            : source
                .lenient(
                    "custom-http-errors",
                    text ->
                        AnnotationValues.words(text)
                            .flatMap(
                                words ->
                                    Parsed.all(
                                        words, word -> AnnotationValues.number(word, 300, 599))),
                    "404,503")
                .orElse(List.of());
    Optional<Subrequest> own =
        source
            .text("default-backend")
            .flatMap(
                name -> {
                  ObjectKey key = ObjectKey.of(source.ingress).sibling(name);
                  return pagesFrom(
                      key,
                      source.cluster.service(key).stream()
                          .flatMap(service -> BackendResolver.tcpPorts(service).stream())
                          .findFirst()
                          .map(port -> new IntOrString(port.getPort()))
                          .orElse(new IntOrString(80)),
                      source.field("default-backend"));
                });
    if (own.isPresent()) {
      source.add(
          "default-backend",
          new ForwardingFilters.ErrorPages(own.get(), statuses, true),
          IfInvalid.IGNORED);
    } else if (!statuses.isEmpty() && !source.has("default-backend")) {
      Optional.ofNullable(source.classSpec.defaultBackend())
          .filter(unused -> source.config.isPresent())
          .flatMap(
              fallback ->
                  pagesFrom(
                      fallback.service(), fallback.port(), source.field("custom-http-errors")))
          .ifPresentOrElse(
              request ->
                  source.add(
                      "custom-http-errors",
                      new ForwardingFilters.ErrorPages(request, statuses, false),
                      IfInvalid.IGNORED),
              () ->
                  source.requested.report(
                      (source.has("custom-http-errors") ? Reason.NO_EFFECT : Reason.MET_OTHERWISE)
                          .at(
                              source.field("custom-http-errors"),
                              "there is no Service to fetch the pages from, so the responses stay"
                                  + " as they are",
                              "Add `" + NginxAnnotations.PREFIX + "default-backend: NAME`")));
    }
  }

  private Optional<Subrequest> pagesFrom(ObjectKey service, IntOrString port, ObjectField field) {
    Optional<ServiceBackend> backend =
        BackendResolver.resolve(field, service, port, source.cluster, source.classSpec).backend();
    if (backend.isEmpty()) {
      source.requested.report(
          Reason.CONFIG_NOT_FOUND.at(
              field,
              "Service "
                  + service
                  + " does not exist or cannot be used, so there are no error pages",
              "Create it with a TCP port, or correct the name"));
    }
    ObjectKey self = ObjectKey.of(source.ingress);
    List<Header> headers =
        List.of(
            new Header("X-Code", ""),
            new Header("X-Format", "{header_accept}"),
            new Header("X-Original-URI", "{request_uri}"),
            new Header("X-Namespace", self.namespace()),
            new Header("X-Ingress-Name", self.name()),
            new Header("X-Service-Name", "{service_name}"),
            new Header("X-Service-Port", NginxVariables.onlyPort(source.ingress).orElse("")),
            new Header("X-Request-ID", "{request_id}"),
            // The pages may be another tenant's.
            new Header("Authorization", ""),
            // The page is handled as text, and whole.
            new Header("Accept-Encoding", ""),
            new Header("Range", ""),
            new Header("If-None-Match", ""),
            new Header("If-Modified-Since", ""));
    return backend.map(
        found ->
            new Subrequest(
                service.namespace(),
                found.speaking(Protocol.HTTP),
                null,
                "{authority}",
                "/",
                null,
                headers));
  }
}
