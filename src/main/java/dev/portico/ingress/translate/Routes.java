package dev.portico.ingress.translate;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Field;
import dev.portico.api.LoadBalancerClassSpec.PathStyle;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.RouteTableSpec.Match;
import dev.portico.api.RouteTableSpec.Rule;
import dev.portico.routing.Backends.Resolution;
import dev.portico.routing.Host;
import dev.portico.routing.PathMatch;
import dev.portico.routing.Slot;
import dev.portico.routing.UrlPath;
import io.fabric8.kubernetes.api.model.networking.v1.HTTPIngressPath;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressBackend;
import io.fabric8.kubernetes.api.model.networking.v1.IngressRule;
import io.fabric8.kubernetes.api.model.networking.v1.IngressServiceBackend;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Translates spec.rules and spec.defaultBackend. */
public final class Routes {
  /** With the limit on a path's length, this keeps a RouteTable within etcd's size limit. */
  public static final int MAX_PATHS = 500;

  private final Draft draft;
  private final Ports ports;
  private final List<Rule> barriers = new ArrayList<>();
  private final Map<Host, Map<PathMatch, Rule>> rules = new TreeMap<>();
  private final Set<Host> hosts = new TreeSet<>();

  Routes(Draft draft, Ports ports) {
    this.draft = draft;
    this.ports = ports;
  }

  /** Every Service that the Ingress names. */
  public static Set<ObjectKey> servicesOf(Ingress ingress) {
    return backendsOf(ingress)
        .map(service -> ObjectKey.of(ingress).sibling(service.getName()))
        .collect(Collectors.toSet());
  }

  static Stream<IngressServiceBackend> backendsOf(Ingress ingress) {
    return Stream.concat(
            Stream.ofNullable(ingress.getSpec().getDefaultBackend()),
            ingress.getSpec().getRules().stream()
                .flatMap(rule -> pathsOf(rule).stream())
                .map(HTTPIngressPath::getBackend))
        .flatMap(backend -> Stream.ofNullable(backend.getService()));
  }

  /** The hosts of the Ingress's rules, unchecked. */
  public static Set<String> hostsOf(Ingress ingress) {
    List<IngressRule> given = ingress.getSpec().getRules();
    return given.isEmpty()
        ? Set.of(Host.ANY.name())
        : given.stream()
            .map(
                rule ->
                    requireNonNullElse(rule.getHost(), "").isEmpty()
                        ? Host.ANY.name()
                        : rule.getHost())
            .collect(Collectors.toSet());
  }

  List<Rule> translate() {
    addRules();
    for (Rule barrier : barriers) {
      rules
          .computeIfAbsent(new Host(barrier.host()), unused -> new TreeMap<>())
          .putIfAbsent(new PathMatch(barrier.match(), new UrlPath(barrier.path())), barrier);
    }
    IngressBackend defaultBackend = draft.ingress().getSpec().getDefaultBackend();
    if (defaultBackend != null) {
      Field field = draft.field("spec.defaultBackend");
      if (draft.ingress().getSpec().getRules().isEmpty()
          || draft.placement().dedicatedTo() != null) {
        draft.host("", field).ifPresent(hosts::add);
      }
      Resolution resolution = ports.resolve(defaultBackend, field);
      hosts.forEach(host -> add(host, PathMatch.FALLBACK, resolution, field));
    }
    if (rules.isEmpty() && Problem.errors(draft.problems()).isEmpty()) {
      draft.report(
          Reason.NO_ROUTES.at(
              draft.field("spec.rules"),
              "there is no path and no default backend, so nothing is routed",
              "Add one"));
    }
    return rules.values().stream().flatMap(ofHost -> ofHost.values().stream()).toList();
  }

  private void addRules() {
    List<IngressRule> given = draft.ingress().getSpec().getRules();
    int room = MAX_PATHS;
    for (int r = 0; r < given.size(); r++) {
      Field field = draft.field("spec.rules").item(r);
      IngressRule rule = given.get(r);
      int count = pathsOf(rule).size();
      if (room > 0) {
        draft.host(rule.getHost(), field.child("host")).ifPresent(hosts::add);
      }
      if (room == 0 || (room > 0 && count > room)) {
        pastLimit(room == 0 ? field : field.child("http.paths").item(room));
      }
      for (int p = 0; p < count; p++) {
        addPath(rule, p, field, p < room);
      }
      room -= Math.max(count, 1);
    }
  }

  private void pastLimit(Field first) {
    draft.report(
        Reason.LIMIT_EXCEEDED.at(
            first,
            "an Ingress may have "
                + MAX_PATHS
                + " paths, so this one and those after it are not served",
            "Move them to another Ingress"));
  }

  /** A protected path that is not served is closed, or a shorter, open rule would take it. */
  private void addPath(IngressRule rule, int index, Field ruleField, boolean withinLimit) {
    HTTPIngressPath path = pathsOf(rule).get(index);
    Field field = ruleField.child("http.paths").item(index);
    Field backend = field.child("backend");
    if (!withinLimit && !ports.isGuarded(path.getBackend(), backend)) {
      return;
    }
    Optional<Host> host = draft.host(rule.getHost(), ruleField.child("host"));
    if (host.isEmpty()) {
      return;
    }
    Optional<PathMatch> match = match(path, field.child("path"));
    if (match.isPresent()
        && Barriers.isPattern(path)
        && ports.isGuarded(path.getBackend(), backend)) {
      draft.report(pathProblem(field.child("path"), path.getPath(), "looks like a pattern"));
      match = Optional.empty();
    }
    if (match.isPresent() && withinLimit) {
      add(host.get(), match.get(), ports.resolve(path.getBackend(), backend), field);
    } else if (match.isPresent()) {
      close(host.get(), match.get(), Reason.LIMIT_EXCEEDED);
    } else if (ports.isGuarded(path.getBackend(), backend)) {
      Barriers.around(path.getPath()).forEach(each -> close(host.get(), each, Reason.INVALID_PATH));
    }
  }

  private void close(Host host, PathMatch match, Reason reason) {
    barriers.add(new Rule(host.name(), match.kind(), match.path().value(), null, reason.code()));
  }

  private Optional<PathMatch> match(HTTPIngressPath path, Field field) {
    String given = requireNonNullElse(path.getPath(), "");
    Match kind =
        switch (requireNonNullElse(path.getPathType(), "")) {
          case "Exact" -> Match.EXACT;
          case "Prefix" -> Match.PREFIX;
          default -> implementationSpecific(given);
        };
    String text = kind == Match.BELOW ? given.substring(0, given.length() - 1) : given;
    return UrlPath.parse(text.isEmpty() ? "/" : text)
        .orReport(fault -> draft.report(pathProblem(field, given, fault)))
        .map(parsed -> new PathMatch(kind, parsed));
  }

  private Match implementationSpecific(String path) {
    if (path.endsWith("/*")) {
      return Match.BELOW;
    }
    return path.isEmpty() || draft.rules().pathStyleOrDefault() == PathStyle.PREFIX
        ? Match.PREFIX
        : Match.EXACT;
  }

  private static Problem pathProblem(Field field, String path, String fault) {
    String said = Field.quote(path) + " " + fault + ", so it is not served";
    return path.length() > UrlPath.MAX_LENGTH
        ? Reason.LIMIT_EXCEEDED.at(field, said, "Use a shorter prefix")
        : Reason.INVALID_PATH.at(
            field,
            said,
            "Write a plain or percent-encoded path; there are no patterns but a trailing /* with"
                + " pathType ImplementationSpecific");
  }

  private void add(Host host, PathMatch match, Resolution resolution, Field field) {
    String unavailable =
        resolution.backend().isPresent() ? null : resolution.problem().orElseThrow().reason();
    Rule rule =
        new Rule(
            host.name(),
            match.kind(),
            match.path().value(),
            resolution.backend().orElse(null),
            unavailable);
    Field first =
        draft.origins().computeIfAbsent(Slot.paths(draft.loadBalancer(), rule), unused -> field);
    Rule earlier = rules.computeIfAbsent(host, unused -> new TreeMap<>()).putIfAbsent(match, rule);
    if (earlier != null && !earlier.equals(rule)) {
      draft.report(
          Reason.PATH_TAKEN.at(
              field,
              match + " of " + host.describe() + " is served by " + first.path(),
              "Remove one of the two"));
    }
  }

  private static List<HTTPIngressPath> pathsOf(IngressRule rule) {
    return rule.getHttp() == null ? List.of() : rule.getHttp().getPaths();
  }
}
