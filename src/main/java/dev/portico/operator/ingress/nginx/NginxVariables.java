package dev.portico.operator.ingress.nginx;

import static java.util.Objects.requireNonNullElse;

import dev.portico.net.DnsNames;
import dev.portico.problem.Parsed;
import dev.portico.routing.Template;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Turns text with nginx's variables into a template of the route model. */
final class NginxVariables {
  private static final Pattern VARIABLE = Pattern.compile("\\$(?:([1-9])|\\{(\\w+)}|(\\w+))");

  /** Each of the route model's, followed by nginx's names for it. */
  private static final Map<String, String> NAMES =
      Stream.of(
              "host host",
              "authority http_host best_http_host",
              "scheme scheme pass_access_scheme",
              "server_port server_port pass_port pass_server_port",
              "method request_method",
              "path uri document_uri",
              "query args query_string",
              "query_mark is_args",
              "request_uri request_uri",
              "escaped_request_uri escaped_request_uri",
              "request_id req_id request_id",
              "client_ip_address remote_addr binary_remote_addr the_real_ip",
              "client_port remote_port",
              "client_protocol server_protocol",
              "header_x_forwarded_for proxy_add_x_forwarded_for full_x_forwarded_for",
              "tls_version ssl_protocol",
              "tls_sni_hostname ssl_server_name",
              "client_certificate ssl_client_escaped_cert",
              "client_certificate_verify ssl_client_verify",
              "client_certificate_subject ssl_client_s_dn",
              "client_certificate_issuer ssl_client_i_dn",
              "service_name service_name",
              "user remote_user",
              "time msec",
              "forwarded_for http_x_forwarded_for",
              "forwarded_host http_x_forwarded_host",
              "forwarded_proto http_x_forwarded_proto",
              "script_name fastcgi_script_name")
          .map(line -> List.of(line.split(" ", -1)))
          .flatMap(words -> words.stream().skip(1).map(name -> Map.entry(name, words.get(0))))
          .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));

  private NginxVariables() {}

  static Parsed<String> translate(String text, Ingress ingress) {
    StringBuilder template = new StringBuilder();
    Matcher variable = VARIABLE.matcher(text);
    int end = 0;
    while (variable.find()) {
      String name = variable.group().replaceAll("[${}]", "").toLowerCase(Locale.ROOT);
      Optional<String> translated = translateName(name, ingress);
      if (translated.isEmpty()) {
        return new Parsed.Invalid<>("has the variable $" + name + ", which Portico does not know");
      }
      template
          .append(Template.escape(text.substring(end, variable.start())))
          .append(translated.get());
      end = variable.end();
    }
    return new Parsed.Valid<>(template + Template.escape(text.substring(end)));
  }

  private static Optional<String> translateName(String name, Ingress ingress) {
    if (name.equals("namespace") || name.equals("ingress_name")) {
      return Optional.of(
          name.equals("namespace")
              ? ingress.getMetadata().getNamespace()
              : ingress.getMetadata().getName());
    }
    if (name.equals("server_name")) {
      return serverName(ingress);
    }
    if (name.equals("service_port")) {
      return onlyPort(ingress);
    }
    Optional<String> family =
        Optional.of(
                name.replaceFirst("^(?=[1-9]$)", "group_")
                    .replaceFirst("^http_", "header_")
                    .replaceFirst("^arg_", "parameter_"))
            .filter(each -> name.matches("[1-9]|(http|arg|cookie)_\\w{1,50}"));
    return Optional.ofNullable(NAMES.get(name)).or(() -> family).map(own -> "{" + own + "}");
  }

  /** For a request to an alias it is the main host, which is known only where there is one. */
  private static Optional<String> serverName(Ingress ingress) {
    if (!ingress
        .getMetadata()
        .getAnnotations()
        .containsKey(NginxAnnotations.PREFIX + "server-alias")) {
      return Optional.of("{host}");
    }
    List<String> hosts =
        ingress.getSpec().getRules().stream()
            .map(rule -> requireNonNullElse(rule.getHost(), ""))
            .distinct()
            .toList();
    return hosts.stream()
        .findFirst()
        .filter(host -> hosts.size() == 1 && DnsNames.isSubdomain(host));
  }

  /** It is known only where every path names the same. */
  static Optional<String> onlyPort(Ingress ingress) {
    List<String> ports =
        NginxSource.pathsOf(ingress)
            .flatMap(path -> Stream.ofNullable(path.getBackend().getService()))
            .map(
                each ->
                    String.valueOf(
                        each.getPort().getNumber() == null
                            ? each.getPort().getName()
                            : each.getPort().getNumber()))
            .distinct()
            .toList();
    return ports.stream().findFirst().filter(unused -> ports.size() == 1);
  }
}
