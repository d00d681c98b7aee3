package dev.portico.operator.ingress.nginx;

import dev.portico.api.AccessFilters;
import dev.portico.api.AccessFilters.CopiedHeader;
import dev.portico.api.BackendSettings.Header;
import dev.portico.operator.ingress.annotations.AnnotationValues;
import dev.portico.operator.ingress.annotations.OwnAccess;
import dev.portico.operator.ingress.annotations.OwnAnnotation.IfInvalid;
import dev.portico.operator.ingress.annotations.TenantUrl;
import dev.portico.operator.ingress.nginx.config.ControllerConfig;
import dev.portico.problem.Parsed;
import dev.portico.routing.RequestCondition;
import dev.portico.routing.Template;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads auth-url and its companions, or the ConfigMap's global ones. */
final class NginxExternalAuth {
  private static final IfInvalid COST = IfInvalid.PROTECTS;
  private static final String URL = "auth-url";

  private final NginxSource source;

  NginxExternalAuth(NginxSource source) {
    this.source = source;
  }

  /** Takes the headers that a snippet copies from the answer. */
  void read(List<CopiedHeader> fromSnippet) {
    if (source.isOverridden(
        List.of(OwnAccess.AUTH_URL), "auth-(?!type|secret|realm|tls).*", "enable-global-auth")) {
      return;
    }
    Optional<Boolean> global = source.bool("enable-global-auth");
    if (source.has(URL) || !global.orElse(true)) {
      source.dropDefaults(name -> name.startsWith("auth-"));
    }
    if (source.text(URL).isEmpty()) {
      // With a global URL that the class does not know of, these would leave the routes open.
      Stream.of("auth-signin", "enable-global-auth")
          .filter(
              name ->
                  source.has(name)
                      && global.orElse(true)
                      && source.config.flatMap(ControllerConfig::source).isEmpty())
          .forEach(
              name ->
                  source.requested.unenforceable(
                      source.field(name),
                      COST,
                      "there is no auth-url, and the class names no ConfigMap that could have a"
                          + " global one",
                      "Add `"
                          + NginxAnnotations.PREFIX
                          + "auth-url: URL`, or ask for `ingressNginx: {configMap: {namespace:"
                          + " NAMESPACE, name: NAME}}` in the spec of the LoadBalancerClass"));
      source.text("auth-signin");
      return;
    }
    String method =
        source
            .strict(
                "auth-method",
                text ->
                    new Parsed.Valid<>(text)
                        .require(RequestCondition.Part.METHOD::isName, "is not a method"),
                COST,
                "GET")
            .orElse(null);
    List<Header> headers = headers(method != null);
    List<CopiedHeader> copied =
        Stream.concat(
                source
                    .strict(
                        "auth-response-headers", AnnotationValues::tokens, COST, "X-User, X-Email")
                    .orElse(List.of())
                    .stream()
                    .map(name -> new CopiedHeader(name, name)),
                fromSnippet.stream())
            .distinct()
            .toList();
    String signIn =
        source
            .strict("auth-signin", source::template, COST, "https://$host/oauth2/start")
            .map(this::withReturnAddress)
            .orElse(null);
    boolean always = source.isOn("auth-always-set-cookie");
    source
        .strict(
            URL,
            text -> source.template(text).flatMap(TenantUrl::parse),
            COST,
            "https://$host/oauth2/auth")
        .flatMap(
            url ->
                url.resolve(source.ingress, source.classSpec, source.cluster)
                    .orReport(
                        fault ->
                            source.requested.unenforceable(
                                source.field(URL), COST, "it " + fault, TenantUrl.REMEDY)))
        .ifPresent(
            request ->
                source.add(
                    URL,
                    new AccessFilters.ExternalAuth(
                        request.with(request.host(), method, headers), copied, signIn, always),
                    COST));
  }

  private List<Header> headers(boolean ownMethod) {
    Map<String, Header> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    Consumer<Header> set = header -> headers.put(header.name(), header);
    List.of(
            new Header("X-Original-URL", "{scheme}://{authority}{request_uri}"),
            new Header("X-Original-Method", "{method}"),
            new Header(
                "X-Auth-Request-Redirect",
                source
                    .strict("auth-request-redirect", source::template, COST, "/home")
                    .orElse("{request_uri}")),
            new Header("X-Request-ID", "{request_id}"),
            new Header("X-Sent-From", "nginx-ingress-controller"),
            new Header("X-Forwarded-Proto", ""),
            new Header("X-Original-URI", ownMethod ? "{request_uri}" : ""),
            new Header("X-Scheme", ownMethod ? "{scheme}" : ""))
        .forEach(set);
    source
        .reference("auth-proxy-set-headers", COST)
        .ifPresent(
            map ->
                source
                    .headersIn(map, source.field("auth-proxy-set-headers"), COST, source::template)
                    .forEach(set));
    if (source.config.isPresent()) {
      source
          .text("auth-snippet")
          .ifPresent(
              text ->
                  new SnippetReader(source, source.field("auth-snippet"), SnippetReader.Scope.AUTH)
                      .read(text)
                      .ifPresent(snippet -> snippet.authHeaders.forEach(set)));
    }
    return List.copyOf(headers.values());
  }

  private String withReturnAddress(String url) {
    String parameter = Template.escape(source.text("auth-signin-redirect-param").orElse("rd"));
    return url.matches(".*[?&]" + Pattern.quote(parameter) + "=[^&].*")
        ? url
        : url
            + (url.contains("?") ? "&" : "?")
            + parameter
            + "={scheme}://{authority}{escaped_request_uri}";
  }
}
