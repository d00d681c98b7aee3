package dev.portico.operator.ingress.annotations;

import dev.portico.api.AccessFilters;
import dev.portico.api.AccessFilters.Verification;
import dev.portico.api.BackendSettings.Header;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.RouteFilter;
import dev.portico.net.Cidr;
import dev.portico.operator.ingress.annotations.OwnAnnotation.IfInvalid;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import dev.portico.routing.ClusterView;
import dev.portico.routing.Template;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Portico's own annotations for authentication and limits, and what they ask for. */
public final class OwnAccess {
  public static final String DENY = "portico.dev/deny-source-ranges";
  public static final String PASSWORDS = "portico.dev/basic-auth-secret";
  public static final String AUTH_URL = "portico.dev/auth-url";
  public static final String SATISFY = "portico.dev/satisfy";
  public static final String CLIENT_CA = "portico.dev/client-ca-secret";
  public static final String RATE = "portico.dev/rate-limit";
  public static final String CONNECTIONS = "portico.dev/connection-limit";
  public static final String BODY = "portico.dev/max-body-size";

  private static final String REALM = "portico.dev/basic-auth-realm";
  private static final String SIGN_IN = "portico.dev/auth-sign-in";
  private static final String AUTH_HEADERS = "portico.dev/auth-response-headers";
  private static final String CLIENT_CERTIFICATE = "portico.dev/client-certificate";
  private static final String BURST = "portico.dev/rate-limit-burst";

  private static final int TOO_MANY_REQUESTS = 429;
  private static final int MAX_COUNT = 1_000_000;

  /** What a client's certificate may have between itself and the authority. */
  private static final int DEPTH = 3;

  /** From a key to the one without which it would leave the routes open. */
  private static final Map<String, String> NEEDS =
      new TreeMap<>(
          Map.of(
              REALM,
              PASSWORDS,
              SIGN_IN,
              AUTH_URL,
              AUTH_HEADERS,
              AUTH_URL,
              CLIENT_CERTIFICATE,
              CLIENT_CA,
              BURST,
              RATE));

  /** Under the names that the common auth services look for. */
  private static final List<Header> ABOUT_THE_REQUEST =
      List.of(
          new Header("X-Original-URL", "{scheme}://{authority}{request_uri}"),
          new Header("X-Original-URI", "{request_uri}"),
          new Header("X-Original-Method", "{method}"),
          new Header("X-Forwarded-Uri", "{request_uri}"),
          new Header("X-Forwarded-Method", "{method}"),
          new Header("X-Auth-Request-Redirect", "{request_uri}"));

  static final List<OwnAnnotation> ROWS =
      List.of(
          OwnAnnotation.of(
              DENY,
              "198.51.100.0/24",
              "These clients get 403",
              IfInvalid.PROTECTS,
              AnnotationValues::ranges,
              (settings, value) -> settings.access.denied = value),
          OwnAnnotation.of(
              PASSWORDS,
              "staff",
              "Asks for a password. The Secret has htpasswd lines under the key `auth`.",
              IfInvalid.PROTECTS,
              AnnotationValues::name,
              (settings, value) -> settings.access.passwords = Optional.of(value)),
          OwnAnnotation.of(
              REALM,
              "Staff only",
              "What browsers show when they ask",
              IfInvalid.PROTECTS,
              text -> new Parsed.Valid<>(text.strip()),
              (settings, value) -> settings.access.realm = value),
          OwnAnnotation.of(
              AUTH_URL,
              "http://auth:4180/oauth2/auth",
              "Asks this URL whether to admit each request",
              IfInvalid.PROTECTS,
              TenantUrl::parse,
              (settings, value) -> settings.access.authUrl = Optional.of(value)),
          OwnAnnotation.of(
              SIGN_IN,
              "https://{host}/oauth2/start?rd={escaped_request_uri}",
              "Where a client is sent when that answers 401",
              IfInvalid.PROTECTS,
              text -> Template.parse(text.strip()).map(unused -> text.strip()),
              (settings, value) -> settings.access.signIn = value),
          OwnAnnotation.of(
              AUTH_HEADERS,
              "X-User, X-Email",
              "The headers of its answer that the backend gets",
              IfInvalid.PROTECTS,
              AnnotationValues::tokens,
              (settings, value) -> settings.access.authHeaders = value),
          OwnAnnotation.of(
              SATISFY,
              "any",
              "With `any`, one of the source ranges, the password and the auth URL is enough."
                  + " Unless given, `all` must admit.",
              IfInvalid.IGNORED,
              text -> AnnotationValues.oneOf(text, Map.of("any", true, "all", false)),
              (settings, value) -> settings.access.any = value),
          OwnAnnotation.of(
              CLIENT_CA,
              "clients-ca",
              "Asks every client of the Ingress's hosts for a certificate from `ca.crt` in this"
                  + " Secret",
              IfInvalid.PROTECTS_HOST,
              AnnotationValues::name,
              (settings, value) -> settings.access.clientCa = Optional.of(value)),
          OwnAnnotation.of(
              CLIENT_CERTIFICATE,
              "optional",
              "With `optional`, a client may come without one. Unless given, it is `required`.",
              IfInvalid.PROTECTS_HOST,
              text ->
                  AnnotationValues.oneOf(
                      text,
                      Map.of("required", Verification.REQUIRED, "optional", Verification.OPTIONAL)),
              (settings, value) -> settings.access.verification = value),
          OwnAnnotation.of(
              RATE,
              "10/s",
              "Requests from one address, with `/s` or `/m`. Those beyond get 429.",
              IfInvalid.PROTECTS,
              AnnotationValues::rate,
              (settings, value) -> settings.access.rate = Optional.of(value)),
          OwnAnnotation.of(
              BURST,
              "50",
              "How many may come at once, unless given as many as the rate says",
              IfInvalid.PROTECTS,
              text -> AnnotationValues.number(text, 1, MAX_COUNT),
              (settings, value) -> settings.access.burst = Optional.of(value)),
          OwnAnnotation.of(
              CONNECTIONS,
              "20",
              "How many requests one address may have open. Those beyond get 429.",
              IfInvalid.PROTECTS,
              text -> AnnotationValues.number(text, 1, MAX_COUNT),
              (settings, value) -> settings.access.connections = value),
          OwnAnnotation.of(
              BODY,
              "10Mi",
              "A larger body gets 413. `\"0\"` turns the class's default off.",
              IfInvalid.PROTECTS,
              AnnotationValues::bytes,
              (settings, value) -> settings.access.bodyBytes = value));

  private List<Cidr> denied = List.of();
  private Optional<String> passwords = Optional.empty();
  private String realm = "Restricted";
  private Optional<TenantUrl> authUrl = Optional.empty();
  private @Nullable String signIn;
  private List<String> authHeaders = List.of();
  private boolean any;
  private Optional<String> clientCa = Optional.empty();
  private Verification verification = Verification.REQUIRED;
  private Optional<AccessFilters.Rate> rate = Optional.empty();
  private Optional<Integer> burst = Optional.empty();
  private @Nullable Integer connections;
  private long bodyBytes;

  OwnAccess() {}

  public boolean isSatisfiedByAny() {
    return any;
  }

  /** Looks up the Secrets and the URL. */
  public RequestedFilters resolve(
      Ingress ingress, LoadBalancerClassSpec classSpec, ClusterView cluster) {
    RequestedFilters requested = new RequestedFilters();
    Function<String, ObjectField> field = key -> ObjectField.annotation(ingress, key);
    ObjectKey self = ObjectKey.of(ingress);
    Map<String, String> given = ingress.getMetadata().getAnnotations();
    NEEDS.forEach(
        (key, needed) -> {
          if (given.containsKey(key) && !given.containsKey(needed)) {
            requested.invalid(
                field.apply(key),
                OwnAnnotations.named(needed).ifInvalid(),
                "it protects nothing without " + needed,
                "Add `" + needed + ": " + OwnAnnotations.named(needed).example() + "`");
          }
        });
    SecretReader secrets = new SecretReader(cluster, requested);
    passwords.ifPresent(
        name ->
            secrets.requirePasswords(
                field.apply(PASSWORDS),
                new AccessFilters.BasicAuth(self.sibling(name).toString(), false, realm)));
    clientCa.ifPresent(
        name ->
            secrets.requireCertificates(
                field.apply(CLIENT_CA),
                self.sibling(name),
                ingress,
                (bundle, crl) ->
                    new AccessFilters.ClientCertificate(
                        bundle, crl, verification, DEPTH, true, null, null)));
    authUrl
        .flatMap(
            url ->
                url.resolve(ingress, classSpec, cluster)
                    .orReport(
                        fault ->
                            requested.unenforceable(
                                field.apply(AUTH_URL),
                                IfInvalid.PROTECTS,
                                "it " + fault,
                                TenantUrl.REMEDY)))
        .map(
            request ->
                new AccessFilters.ExternalAuth(
                    request.with(request.host(), null, ABOUT_THE_REQUEST),
                    authHeaders.stream()
                        .map(name -> new AccessFilters.CopiedHeader(name, name))
                        .toList(),
                    signIn,
                    true))
        .ifPresent(
            auth -> requested.add(field.apply(AUTH_URL), RouteFilter.of(auth), IfInvalid.PROTECTS));
    addLimits(ingress, requested);
    return requested;
  }

  private void addLimits(Ingress ingress, RequestedFilters requested) {
    Function<String, ObjectField> field = key -> ObjectField.annotation(ingress, key);
    if (!denied.isEmpty()) {
      requested.add(
          field.apply(DENY),
          RouteFilter.of(
              new AccessFilters.DeniedRanges(denied.stream().map(Cidr::toString).toList())),
          IfInvalid.PROTECTS);
    }
    if (rate.isPresent() || connections != null) {
      List<AccessFilters.Rate> rates =
          rate.stream()
              .map(
                  each ->
                      new AccessFilters.Rate(
                          each.requests(), each.seconds(), burst.orElse(each.requests()) - 1))
              .toList();
      requested.add(
          field.apply(rate.isPresent() ? RATE : CONNECTIONS),
          RouteFilter.of(
              new AccessFilters.RateLimit(
                  ObjectKey.of(ingress).toString(),
                  rates,
                  connections,
                  List.of(),
                  TOO_MANY_REQUESTS,
                  TOO_MANY_REQUESTS)),
          IfInvalid.PROTECTS);
    }
    if (bodyBytes > 0) {
      requested.add(
          field.apply(BODY),
          RouteFilter.of(new AccessFilters.BodyLimit(bodyBytes)),
          IfInvalid.PROTECTS);
    }
  }
}
