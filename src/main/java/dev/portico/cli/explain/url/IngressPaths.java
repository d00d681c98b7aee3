package dev.portico.cli.explain.url;

import static java.util.Objects.requireNonNullElse;

import dev.portico.operator.ingress.translate.RuleTranslator;
import dev.portico.routing.Host;
import dev.portico.routing.UrlPath;
import io.fabric8.kubernetes.api.model.networking.v1.HTTPIngressPath;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressBackend;
import io.fabric8.kubernetes.api.model.networking.v1.IngressRule;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The paths of an Ingress as they were written, also where no RouteTable has them. */
final class IngressPaths {
  /**
   * One path.
   *
   * @param stem in normal form, without a trailing slash or star
   * @param service empty for another kind of backend
   */
  record SpecPath(String field, String host, String stem, boolean exact, String service) {
    /** An exact path covers itself, with or without a trailing slash. */
    boolean covers(String request) {
      return exact
          ? request.equals(stem) || request.equals(stem + "/")
          : (request + "/").startsWith(stem + "/");
    }
  }

  private IngressPaths() {}

  /** A default backend comes last, once for each host. */
  static List<SpecPath> of(Ingress ingress) {
    List<SpecPath> paths = new ArrayList<>();
    List<IngressRule> rules = ingress.getSpec().getRules();
    for (int r = 0; r < rules.size(); r++) {
      IngressRule rule = rules.get(r);
      String host =
          requireNonNullElse(rule.getHost(), "").isEmpty() ? Host.ANY.name() : rule.getHost();
      List<HTTPIngressPath> given = rule.getHttp() == null ? List.of() : rule.getHttp().getPaths();
      for (int p = 0; p < given.size(); p++) {
        HTTPIngressPath path = given.get(p);
        String text = requireNonNullElse(path.getPath(), "").replaceFirst("/\\*$", "/");
        paths.add(
            new SpecPath(
                "spec.rules[" + r + "].http.paths[" + p + "]",
                host,
                UrlPath.parse(text).ifValid().map(UrlPath::stem).orElse(text),
                "Exact".equals(path.getPathType()),
                service(path.getBackend())));
      }
    }
    IngressBackend fallback = ingress.getSpec().getDefaultBackend();
    if (fallback != null) {
      RuleTranslator.hostsOf(ingress)
          .forEach(
              host ->
                  paths.add(
                      new SpecPath("spec.defaultBackend", host, "", false, service(fallback))));
    }
    return paths;
  }

  /** The path at a route's origin. */
  static Optional<SpecPath> at(String field, Ingress ingress) {
    return of(ingress).stream().filter(path -> path.field().equals(field)).findFirst();
  }

  private static String service(IngressBackend backend) {
    return backend.getService() == null ? "" : backend.getService().getName();
  }
}
