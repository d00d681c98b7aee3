package dev.portico.operator.ingress.annotations;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.ServiceBackend;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.api.Subrequest;
import dev.portico.net.DnsNames;
import dev.portico.net.IpAddress;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import dev.portico.routing.BackendResolver;
import dev.portico.routing.ClusterView;
import dev.portico.routing.Template;
import dev.portico.routing.UrlTargets;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A URL that a tenant has the load balancer call.
 *
 * @param scheme http, https or {scheme}
 * @param host a name, an IPv4 address, {host} or {authority}
 * @param path with the query; a template
 */
public record TenantUrl(String scheme, String host, Optional<Integer> port, String path) {
  public static final String REMEDY =
      "Name a Service of this namespace, as in http://NAME:PORT/PATH, or ask for"
          + " `allowExternalName: true` in the spec of the LoadBalancerClass";

  private static final Pattern URL =
      Pattern.compile(
          "(?i)(https?|\\{scheme})://([-a-z0-9.]+|\\{host}|\\{authority})(?::(\\d{1,5}))?((?:[/?]|\\{(?:request_uri|path|query_mark)})[^#\\s]*)?");
  private static final Pattern SERVICE =
      Pattern.compile("([-a-z0-9]+)(?:\\.([-a-z0-9]+)(\\.svc(?:\\.cluster\\.local)?)?)?");

  /** Takes a template. */
  public static Parsed<TenantUrl> parse(String text) {
    return Template.parse(text.strip())
        .map(unused -> URL.matcher(text.strip()))
        .require(
            Matcher::matches,
            "is not an http or https URL whose host is a DNS name, an IPv4 address or the request's"
                + " host")
        .map(
            parts ->
                new TenantUrl(
                    parts.group(1).toLowerCase(Locale.ROOT),
                    parts.group(2).toLowerCase(Locale.ROOT).replaceFirst("\\.$", ""),
                    Optional.ofNullable(parts.group(3)).map(Integer::valueOf),
                    requireNonNullElse(parts.group(4), "/")))
        .require(url -> url.portOrUsual() >= 1 && url.portOrUsual() <= 65535, "has no valid port");
  }

  /**
   * The Service that it names. A short name counts only in the Ingress's own namespace, where no
   * other tenant can give it a meaning.
   */
  public Optional<ObjectKey> service(String namespace) {
    Matcher name = SERVICE.matcher(host);
    return name.matches()
            && (name.group(2) == null || name.group(3) != null || name.group(2).equals(namespace))
        ? Optional.of(new ObjectKey(requireNonNullElse(name.group(2), namespace), name.group(1)))
        : Optional.empty();
  }

  /** A fault completes a sentence about the URL. */
  public Parsed<Subrequest> resolve(
      Ingress ingress, LoadBalancerClassSpec classSpec, ClusterView cluster) {
    String namespace = ingress.getMetadata().getNamespace();
    boolean usualPort = port.stream().allMatch(number -> number == usualPort());
    if (usualPort
        && (host.startsWith("{")
            || ingress.getSpec().getRules().stream()
                .anyMatch(rule -> host.equals(rule.getHost())))) {
      return new Parsed.Valid<>(
          new Subrequest(
              null,
              null,
              scheme.startsWith("{") ? null : scheme.equals("https"),
              host,
              path,
              null,
              List.of()));
    }
    if (host.startsWith("{") || scheme.startsWith("{")) {
      return new Parsed.Invalid<>(
          "has a variable in its scheme or host, which only a URL for the Ingress's own host and"
              + " its usual port may");
    }
    Optional<ObjectKey> named = service(namespace);
    Optional<Service> service = named.flatMap(cluster::service);
    Optional<ServicePort> servicePort =
        service.filter(found -> !"ExternalName".equals(found.getSpec().getType())).stream()
            .flatMap(found -> BackendResolver.tcpPorts(found).stream())
            .filter(each -> each.getPort() == portOrUsual())
            .findFirst();
    String name =
        service
            .map(found -> found.getSpec().getExternalName())
            .map(alias -> alias.replaceFirst("\\.$", ""))
            .orElse(host);
    if (isBarred(named, name, servicePort.isEmpty())) {
      return new Parsed.Invalid<>(
          "leads to a loopback or link-local address, or to a port of the cluster or of Portico");
    }
    boolean own = named.filter(key -> key.namespace().equals(namespace)).isPresent();
    if (!(own && servicePort.isPresent())
        && !classSpec.allowExternalName()
        && classSpec.ingressNginx() == null) {
      return new Parsed.Invalid<>(
          "is neither the port of a Service in this namespace nor a host of this Ingress, and the"
              + " class has neither allowExternalName nor ingressNginx");
    }
    Protocol protocol = scheme.equals("https") ? Protocol.HTTPS : Protocol.HTTP;
    return new Parsed.Valid<>(
            servicePort
                .map(
                    found ->
                        to(
                            named.orElseThrow().namespace(),
                            new ServiceBackend(
                                named.orElseThrow().name(),
                                found.getPort(),
                                requireNonNullElse(found.getName(), ""),
                                protocol,
                                null)))
                .orElseGet(
                    () ->
                        to(namespace, new ServiceBackend(host, portOrUsual(), "", protocol, name))))
        .require(unused -> DnsNames.isSubdomain(name), "has a host that is not a DNS name");
  }

  /** The pods check again, once they know the addresses. */
  private boolean isBarred(Optional<ObjectKey> service, String name, boolean byDns) {
    return UrlTargets.isBarred(portOrUsual(), byDns)
        || service.filter(UrlTargets.API_SERVICE::equals).isPresent()
        || DnsNames.isWithin(name, "localhost")
        || name.equals("kubernetes.default")
        || IpAddress.parse(name)
            .map(address -> !address.isSafeTarget())
            .orElse(name.matches("[0-9.]+|0x.*"));
  }

  private Subrequest to(String namespace, ServiceBackend backend) {
    return new Subrequest(namespace, backend, null, host, path, null, List.of());
  }

  private int usualPort() {
    return scheme.equals("https") ? 443 : 80;
  }

  private int portOrUsual() {
    return port.orElse(usualPort());
  }
}
