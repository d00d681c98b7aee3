package dev.portico.operator.ingress.translate;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.BackendSettings;
import dev.portico.api.CloudBackend;
import dev.portico.api.RouteRule;
import dev.portico.api.ServiceBackend;
import dev.portico.api.WeightedBackend;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.operator.ingress.annotations.RouteSettings;
import dev.portico.operator.ingress.gke.GkeServiceAnnotations;
import dev.portico.operator.ingress.gke.ResolvedServicePort;
import dev.portico.problem.ObjectField;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.BackendResolver;
import dev.portico.routing.BackendResolver.Resolution;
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
final class BackendTranslator {
  /** In characters. With the limits on paths, this keeps a RouteTable within etcd's size limit. */
  private static final int MAX_SETTINGS_SIZE = 512 * 1024;

  private final TranslationContext context;
  private final Map<ServiceBackend, Resolution> resolved = new HashMap<>();
  private final List<BackendSettings> settings = new ArrayList<>();
  private final BackendAnnotations annotations;
  private int room = MAX_SETTINGS_SIZE;

  BackendTranslator(TranslationContext context) {
    this.context = context;
    annotations = new BackendAnnotations(context);
  }

  /** The backends among which a path's requests are divided. Empty if only its own gets them. */
  List<WeightedBackend> weighted(IngressBackend backend) {
    IngressServiceBackend own = backend.getService();
    List<RouteSettings.Weight> weights = context.settings().weights();
    if (own == null || weights.stream().noneMatch(each -> each.service().equals(own.getName()))) {
      return List.of();
    }
    ObjectField field = ObjectField.annotation(context.ingress(), OwnAnnotations.WEIGHTS);
    List<WeightedBackend> shares =
        weights.stream()
            .filter(each -> each.weight() > 0)
            .map(
                each ->
                    new WeightedBackend(
                        configured(
                                BackendResolver.resolve(
                                    field,
                                    context.sibling(each.service()),
                                    each.port().orElse(port(own)),
                                    context.cluster(),
                                    context.classSpec()),
                                field)
                            .backend()
                            .orElse(null),
                        each.weight()))
            .toList();
    return shares.stream()
            .anyMatch(share -> share.service() != null && isProtectedByCloud(share.service()))
        ? shares.stream().map(share -> closedIfOpen(share, field)).toList()
        : shares;
  }

  /** Beside a protected share, an open one would let some of the same requests in. */
  private WeightedBackend closedIfOpen(WeightedBackend share, ObjectField field) {
    ServiceBackend service = share.service();
    if (service == null || isProtectedByCloud(service)) {
      return share;
    }
    context.report(
        Reason.PROTECTION_NOT_ENFORCED.at(
            field,
            "Service "
                + service.service()
                + " lacks the access control that another of these has, so its share answers 503",
            "Give it a BackendConfig with the same protection"));
    return new WeightedBackend(null, share.weight());
  }

  Resolution resolve(IngressBackend backend, ObjectField field) {
    return configured(resolveService(backend, field), field);
  }

  private Resolution configured(Resolution plain, ObjectField field) {
    // An unknown appProtocol says nothing where an annotation names the protocol.
    plain
        .problem()
        .filter(problem -> plain.backend().isEmpty() || !context.nginx().backends().namesProtocol())
        .ifPresent(context::report);
    return plain
        .backend()
        .map(context.nginx().backends()::speaking)
        .map(found -> resolved.computeIfAbsent(found, unused -> configure(found, field)))
        .orElse(plain);
  }

  /** Whether a BackendConfig may be meant to control access to this backend. */
  boolean isGuarded(IngressBackend backend, ObjectField field) {
    boolean configured =
        Optional.ofNullable(backend.getService())
            .flatMap(service -> context.cluster().service(context.sibling(service.getName())))
            .filter(GkeServiceAnnotations::asksForBackendConfig)
            .isPresent();
    return configured
        && resolve(backend, field).backend().map(this::isProtectedByCloud).orElse(true);
  }

  /** Sorted, and only those that a route uses. */
  List<BackendSettings> settingsFor(List<RouteRule> routes) {
    Set<ServiceBackend> used =
        routes.stream().flatMap(RouteRule::services).collect(Collectors.toSet());
    return settings.stream()
        .filter(each -> used.stream().anyMatch(each::describes))
        .sorted(Comparator.comparing(BackendSettings::service).thenComparing(BackendSettings::port))
        .toList();
  }

  private boolean isProtectedByCloud(ServiceBackend backend) {
    return settings.stream()
        .filter(each -> each.describes(backend))
        .flatMap(each -> Stream.ofNullable(each.cloud()))
        .anyMatch(CloudBackend::controlsAccess);
  }

  private Resolution configure(ServiceBackend backend, ObjectField field) {
    ResolvedServicePort port =
        ResolvedServicePort.of(
            context.ingress().getMetadata().getNamespace(),
            backend,
            RuleTranslator.backendsOf(context.ingress())
                .filter(each -> each.getName().equals(backend.service()))
                .map(BackendTranslator::port)
                .toList(),
            context.previous().flatMap(spec -> spec.settingsOf(backend)),
            context.classSpec(),
            context.cluster());
    context.problems().addAll(port.problems());
    Optional<Problem> unverifiable = port.resolution().backend().flatMap(annotations::unverifiable);
    if (unverifiable.isPresent()) {
      context.report(unverifiable.get());
      return Resolution.failed(unverifiable.get());
    }
    Optional<BackendSettings> configured =
        port.resolution()
            .backend()
            .flatMap(resolved -> annotations.addTo(port.settings(), resolved));
    int size = configured.map(each -> each.toString().length()).orElse(0);
    if (size > room) {
      Problem tooLarge =
          Reason.LIMIT_EXCEEDED.at(
              field,
              "the settings of this Ingress's backends are too large to store, so this one's"
                  + " requests get 503",
              "Move it to another Ingress");
      context.report(tooLarge);
      return Resolution.failed(tooLarge);
    }
    room -= size;
    configured.ifPresent(settings::add);
    return port.resolution();
  }

  private Resolution resolveService(IngressBackend backend, ObjectField field) {
    IngressServiceBackend service = backend.getService();
    if (service == null) {
      return Resolution.failed(
          Reason.UNSUPPORTED_BACKEND.at(
              field.child("resource"),
              "only Services can be backends, so its requests get 503",
              "Name a Service"));
    }
    return BackendResolver.resolve(
        field.child("service"),
        context.sibling(service.getName()),
        port(service),
        context.cluster(),
        context.classSpec());
  }

  private static IntOrString port(IngressServiceBackend service) {
    ServiceBackendPort port = service.getPort();
    return requireNonNullElse(port.getName(), "").isEmpty()
        ? new IntOrString(port.getNumber())
        : new IntOrString(port.getName());
  }
}
