package dev.portico.ingress.translate;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Backend;
import dev.portico.api.BackendSettings;
import dev.portico.api.CloudBackend;
import dev.portico.api.Field;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.RouteTableSpec;
import dev.portico.gke.ServedPort;
import dev.portico.gke.ServiceAnnotations;
import dev.portico.routing.Backends;
import dev.portico.routing.Backends.Resolution;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.networking.v1.IngressBackend;
import io.fabric8.kubernetes.api.model.networking.v1.IngressServiceBackend;
import io.fabric8.kubernetes.api.model.networking.v1.ServiceBackendPort;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Resolves an Ingress's backends, and collects the settings of each Service port once. */
final class Ports {
  /** In characters. With the limits on paths, this keeps a RouteTable within etcd's size limit. */
  private static final int MAX_SETTINGS_SIZE = 512 * 1024;

  private final Draft draft;
  private final Optional<Problem> closedBy;
  private final boolean hasSourceRanges;
  private final Map<Backend, Resolution> resolved = new HashMap<>();
  private final List<BackendSettings> settings = new ArrayList<>();
  private int room = MAX_SETTINGS_SIZE;

  Ports(Draft draft, Optional<Problem> closedBy, boolean hasSourceRanges) {
    this.draft = draft;
    this.closedBy = closedBy;
    this.hasSourceRanges = hasSourceRanges;
  }

  Resolution resolve(IngressBackend backend, Field field) {
    Resolution plain = resolveService(backend, field);
    plain.problem().ifPresent(draft::report);
    Resolution resolution =
        plain
            .backend()
            .map(found -> resolved.computeIfAbsent(found, unused -> configure(found, field)))
            .orElse(plain);
    return closedBy.map(Resolution::failed).orElse(resolution);
  }

  /** Whether the Ingress or a BackendConfig may be meant to control access to this backend. */
  boolean isGuarded(IngressBackend backend, Field field) {
    if (hasSourceRanges || closedBy.isPresent()) {
      return true;
    }
    boolean configured =
        Optional.ofNullable(backend.getService())
            .flatMap(service -> draft.cluster().service(draft.sibling(service.getName())))
            .filter(ServiceAnnotations::asksForBackendConfig)
            .isPresent();
    return configured
        && resolve(backend, field).backend().map(this::isProtectedByCloud).orElse(true);
  }

  /** Sorted, and only those that a route uses. */
  List<BackendSettings> settingsFor(List<RouteTableSpec.Rule> routes) {
    Set<Backend> used =
        routes.stream()
            .flatMap(rule -> Stream.ofNullable(rule.backend()))
            .collect(Collectors.toSet());
    return settings.stream()
        .filter(each -> used.stream().anyMatch(each::describes))
        .sorted(Comparator.comparing(BackendSettings::service).thenComparing(BackendSettings::port))
        .toList();
  }

  private boolean isProtectedByCloud(Backend backend) {
    return settings.stream()
        .filter(each -> each.describes(backend))
        .flatMap(each -> Stream.ofNullable(each.cloud()))
        .anyMatch(CloudBackend::controlsAccess);
  }

  private Resolution configure(Backend backend, Field field) {
    ServedPort port =
        ServedPort.of(
            draft.ingress().getMetadata().getNamespace(),
            backend,
            Routes.backendsOf(draft.ingress())
                .filter(each -> each.getName().equals(backend.service()))
                .map(Ports::port)
                .toList(),
            draft.previous().flatMap(spec -> spec.settingsOf(backend)),
            draft.rules(),
            draft.cluster());
    draft.problems().addAll(port.problems());
    int size = port.settings().map(each -> each.toString().length()).orElse(0);
    if (size > room) {
      Problem tooLarge =
          Reason.LIMIT_EXCEEDED.at(
              field,
              "the settings of this Ingress's backends are too large to store, so this one's"
                  + " requests get 503",
              "Move it to another Ingress");
      draft.report(tooLarge);
      return Resolution.failed(tooLarge);
    }
    room -= size;
    port.settings().ifPresent(settings::add);
    return port.resolution();
  }

  private Resolution resolveService(IngressBackend backend, Field field) {
    IngressServiceBackend service = backend.getService();
    if (service == null) {
      return Resolution.failed(
          Reason.UNSUPPORTED_BACKEND.at(
              field.child("resource"),
              "only Services can be backends, so its requests get 503",
              "Name a Service"));
    }
    return Backends.resolve(
        field.child("service"),
        draft.sibling(service.getName()),
        port(service),
        draft.cluster(),
        draft.rules());
  }

  private static IntOrString port(IngressServiceBackend service) {
    ServiceBackendPort port = service.getPort();
    return requireNonNullElse(port.getName(), "").isEmpty()
        ? new IntOrString(port.getNumber())
        : new IntOrString(port.getName());
  }
}
