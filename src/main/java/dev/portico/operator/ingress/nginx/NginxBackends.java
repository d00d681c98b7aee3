package dev.portico.operator.ingress.nginx;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.BackendSettings;
import dev.portico.api.BackendSettings.Affinity;
import dev.portico.api.BackendSettings.AffinityType;
import dev.portico.api.BackendSettings.Header;
import dev.portico.api.ForwardingFilters;
import dev.portico.api.ForwardingFilters.SessionCookie;
import dev.portico.api.RouteFilter;
import dev.portico.api.ServiceBackend;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.net.IpAddress;
import dev.portico.operator.ingress.annotations.AnnotationValues;
import dev.portico.operator.ingress.annotations.OwnAnnotation.IfInvalid;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.operator.ingress.annotations.SecretReader;
import dev.portico.operator.ingress.annotations.TenantUrl;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.Feature;
import dev.portico.routing.FilterParser;
import dev.portico.routing.RouteFilters;
import dev.portico.tls.TlsKeyPair;
import io.fabric8.kubernetes.api.model.Secret;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads how backends are spoken to, and which pod gets a request. */
public final class NginxBackends {
  private static final String AUTO = "auto_http";
  private static final Map<String, Protocol> PROTOCOLS =
      Map.of(
          "http",
          Protocol.HTTP,
          AUTO,
          Protocol.HTTP,
          "https",
          Protocol.HTTPS,
          "grpc",
          Protocol.H2C,
          "grpcs",
          Protocol.H2,
          "fcgi",
          Protocol.FCGI);

  private final NginxSource source;
  private Optional<Protocol> protocol = Optional.empty();
  private boolean followsClient;
  private boolean toClusterIp;
  private Optional<Affinity> affinity = Optional.empty();
  private Optional<SessionCookie> cookie = Optional.empty();
  private Optional<String> caBundle = Optional.empty();
  private Optional<String> serverName = Optional.empty();
  private Optional<ObjectKey> keyPairSecret = Optional.empty();

  NginxBackends(NginxSource source) {
    this.source = source;
  }

  /** What a canary has of its own. */
  void readBalancing() {
    toClusterIp = source.isOn("service-upstream");
    source.requested.asks(Feature.CONNECTION, source.field("service-upstream"));
    if (source.isOverridden(
        List.of(OwnAnnotations.AFFINITY),
        "affinity(-mode)?",
        "session-cookie-.*",
        "upstream-hash-by.*")) {
      return;
    }
    if (source
        .lenient("affinity", text -> AnnotationValues.oneOf(text, Map.of("cookie", true)), "cookie")
        .isPresent()) {
      readCookie();
      return;
    }
    source
        .strict("upstream-hash-by", source::template, IfInvalid.IGNORED, "$remote_addr")
        .ifPresent(
            key -> {
              affinity = Optional.of(new Affinity(AffinityType.CLIENT_IP, 0));
              if (!key.equals("{client_ip_address}")) {
                source.add("upstream-hash-by", new ForwardingFilters.Hash(key), IfInvalid.IGNORED);
              }
            });
  }

  void read(List<Snippet> snippets, boolean rewrites) {
    readBalancing();
    protocol =
        source.lenient(
            "backend-protocol", text -> AnnotationValues.oneOf(text, PROTOCOLS), "HTTPS");
    followsClient = source.text("backend-protocol").filter(AUTO::equalsIgnoreCase).isPresent();
    if (protocol.equals(Optional.of(Protocol.FCGI))) {
      readFastCgi();
    }
    if (!source.isOverridden(List.of(OwnAnnotations.RESPONSE_TIMEOUT), "proxy-read-timeout")) {
      source
          .lenient(
              "proxy-read-timeout",
              text -> AnnotationValues.number(text, 1, Integer.MAX_VALUE),
              "600")
          .map(seconds -> (int) Math.min(seconds * 1000L, RouteFilters.MAX_TIMEOUT.toMillis()))
          .ifPresent(
              millis ->
                  source.add(
                      "proxy-read-timeout",
                      new RouteFilter.Timeouts(
                          millis, source.classSpec.gcp() == null ? millis : null),
                      IfInvalid.IGNORED));
    }
    readHeader("upstream-vhost", "Host", "web.example.com");
    if (rewrites) {
      readHeader("x-forwarded-prefix", "X-Forwarded-Prefix", "/app");
    }
    readMirror();
    readTls(snippets);
  }

  private void readHeader(String name, String header, String example) {
    source
        .strict(name, source::template, IfInvalid.MISROUTES, example)
        .ifPresent(
            value ->
                source.requested.add(
                    source.field(name),
                    RouteFilter.requestHeaders(NginxHeaders.setting(header, value)),
                    IfInvalid.MISROUTES));
  }

  public ServiceBackend speaking(ServiceBackend backend) {
    return protocol.map(backend::speaking).orElse(backend);
  }

  public boolean namesProtocol() {
    return protocol.isPresent();
  }

  public Optional<Affinity> affinity() {
    return affinity;
  }

  /** The authorities to verify against, if a backend is spoken to over TLS. */
  public Optional<String> caBundle() {
    return caBundle;
  }

  public Optional<String> serverName() {
    return serverName;
  }

  public Optional<ObjectKey> keyPairSecret() {
    return keyPairSecret;
  }

  public boolean usesTls(ServiceBackend backend) {
    return followsClient || backend.protocol().usesTls();
  }

  /** A note, if there is a Secret for TLS and none of these backends is spoken to over it. */
  public Optional<Problem> unusedSecret(List<ServiceBackend> backends) {
    boolean named = keyPairSecret.isPresent() || caBundle.isPresent();
    return !named || backends.isEmpty() || backends.stream().anyMatch(this::usesTls)
        ? Optional.empty()
        : Optional.of(
            Reason.IGNORED_BY_NGINX.at(
                source.field("proxy-ssl-secret"),
                "no backend is spoken to over TLS, so it has no effect, as in ingress-nginx",
                "To use it, add `" + NginxAnnotations.PREFIX + "backend-protocol: HTTPS`"));
  }

  /** A headless Service has no address, and its endpoints are used. */
  public BackendSettings.@Nullable Connection connection(ServiceBackend backend) {
    String address =
        source
            .cluster
            .service(ObjectKey.of(source.ingress).sibling(backend.service()))
            .filter(unused -> toClusterIp)
            .map(service -> service.getSpec().getClusterIP())
            .filter(text -> IpAddress.parse(text).isPresent())
            .orElse(null);
    BackendSettings.Connection connection =
        usesTls(backend)
            ? new BackendSettings.Connection(
                address,
                serverName.orElse(null),
                keyPairSecret.map(ObjectKey::toString).orElse(null))
            : new BackendSettings.Connection(address, null, null);
    return connection.equals(new BackendSettings.Connection(null, null, null)) ? null : connection;
  }

  boolean followsClient() {
    return followsClient;
  }

  /** Its path is empty where each rule's own applies. */
  Optional<SessionCookie> cookie() {
    return cookie;
  }

  private void readCookie() {
    Function<String, Optional<Integer>> seconds =
        name ->
            source.lenient(
                name, text -> AnnotationValues.number(text, 0, Integer.MAX_VALUE), "172800");
    SessionCookie given =
        new SessionCookie(
            source.text("session-cookie-name").orElse("INGRESSCOOKIE"),
            source.text("session-cookie-path").orElse(""),
            source.text("session-cookie-domain").orElse(null),
            source
                .lenient(
                    "session-cookie-samesite",
                    text ->
                        AnnotationValues.oneOf(
                            text, Map.of("none", "None", "lax", "Lax", "strict", "Strict")),
                    "Lax")
                .orElse(null),
            source.isOn("session-cookie-secure"),
            seconds.apply("session-cookie-max-age").orElse(null),
            seconds.apply("session-cookie-expires").orElse(null));
    affinity =
        Optional.of(
            new Affinity(
                AffinityType.COOKIE,
                source.classSpec.gcp() == null ? 0 : requireNonNullElse(given.maxAgeSeconds(), 0)));
    source.requested.asks(Feature.SESSION_COOKIE, source.field("affinity"));
    cookie =
        FilterParser.parse(RouteFilter.of(given))
            .map(unused -> given)
            .orReport(
                fault ->
                    source.requested.invalid(
                        source.field("affinity"),
                        IfInvalid.IGNORED,
                        "its cookie " + fault + ", so it has Portico's own name",
                        source.remedy("session-cookie-name", "route")));
  }

  private void readFastCgi() {
    String index = source.text("fastcgi-index").orElse("");
    Map<String, Header> parameters =
        new TreeMap<>(
            Map.of(
                "SCRIPT_NAME",
                new Header("SCRIPT_NAME", "{script_name}"),
                "REDIRECT_STATUS",
                new Header("REDIRECT_STATUS", "200")));
    String name = "fastcgi-params-configmap";
    source
        .reference(name, IfInvalid.MISROUTES)
        .ifPresent(
            map ->
                source
                    .headersIn(map, source.field(name), IfInvalid.MISROUTES, source::template)
                    .forEach(each -> parameters.put(each.name(), each)));
    // The header that it would come from is removed anyway.
    parameters.remove("HTTP_PROXY");
    source.add(
        source.has(name) ? name : "backend-protocol",
        new ForwardingFilters.FastCgi(index, List.copyOf(parameters.values())),
        IfInvalid.MISROUTES);
  }

  private void readMirror() {
    String name = "mirror-target";
    source
        .strict(
            name,
            text -> source.template(text).flatMap(TenantUrl::parse),
            IfInvalid.IGNORED,
            "http://shadow$request_uri")
        .flatMap(
            url ->
                url.resolve(source.ingress, source.classSpec, source.cluster)
                    .orReport(
                        fault ->
                            source.requested.invalid(
                                source.field(name),
                                IfInvalid.IGNORED,
                                "it " + fault + ", so nothing is mirrored",
                                TenantUrl.REMEDY)))
        .ifPresent(
            request -> {
              // The load balancer itself would route by another host.
              String host =
                  source
                      .strict(
                          "mirror-host",
                          AnnotationValues::name,
                          IfInvalid.IGNORED,
                          "shadow.example.com")
                      .filter(unused -> request.service() != null)
                      .orElse(request.host());
              boolean body =
                  source.lenient("mirror-request-body", NginxBackends::onOrOff, "off").orElse(true);
              source.add(
                  name,
                  new ForwardingFilters.Mirror(request.with(host, null, List.of()), body),
                  IfInvalid.IGNORED);
            });
  }

  private void readTls(List<Snippet> snippets) {
    boolean ownCa =
        source.isOverridden(
            List.of(OwnAnnotations.CA_SECRET), "proxy-ssl-(verify|name|server-name)");
    boolean verify =
        !ownCa
            && source
                .strict("proxy-ssl-verify", NginxBackends::onOrOff, IfInvalid.PROTECTS, "on")
                .orElse(false);
    boolean sendsName =
        !ownCa
            && source.lenient("proxy-ssl-server-name", NginxBackends::onOrOff, "on").orElse(false);
    if (verify || sendsName || snippets.stream().anyMatch(snippet -> snippet.sendsServerName)) {
      serverName =
          source
              .strict(
                  "proxy-ssl-name", AnnotationValues::name, IfInvalid.PROTECTS, "web.example.com")
              .or(
                  () ->
                      snippets.stream()
                          .flatMap(snippet -> snippet.serverName.stream())
                          .findFirst());
    }
    ObjectField field = source.field("proxy-ssl-secret");
    List.of(Feature.BACKEND_TLS, Feature.BACKEND_KEY_PAIR)
        .forEach(feature -> source.requested.asks(feature, field));
    if (verify && !source.has("proxy-ssl-secret")) {
      source.note(
          Reason.IGNORED_BY_NGINX,
          "proxy-ssl-verify",
          "nothing is verified without proxy-ssl-secret, as in ingress-nginx");
    }
    source
        .reference("proxy-ssl-secret", IfInvalid.PROTECTS)
        .ifPresent(
            secret -> {
              if (verify) {
                caBundle =
                    SecretReader.caBundle(secret, source.cluster)
                        .orReport(
                            fault ->
                                source.requested.unenforceable(
                                    field,
                                    IfInvalid.PROTECTS,
                                    "Secret " + secret + " " + fault,
                                    SecretReader.CA_REMEDY));
              }
              Optional<Secret> found = source.cluster.secret(secret);
              if (found.isEmpty() ? !verify : found.get().getData().containsKey("tls.crt")) {
                keyPairSecret =
                    found
                        .map(TlsKeyPair::parse)
                        .orElse(new Parsed.Invalid<>("does not exist"))
                        .map(unused -> secret)
                        .orReport(
                            fault ->
                                source.requested.unenforceable(
                                    field,
                                    IfInvalid.PROTECTS,
                                    "Secret " + secret + " " + fault,
                                    "Put the certificate for the backends and its key under tls.crt"
                                        + " and tls.key"));
              }
            });
  }

  private static Parsed<Boolean> onOrOff(String text) {
    return AnnotationValues.oneOf(
        text, Map.of("on", true, "off", false, "true", true, "false", false));
  }
}
