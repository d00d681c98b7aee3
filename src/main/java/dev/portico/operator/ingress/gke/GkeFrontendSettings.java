package dev.portico.operator.ingress.gke;

import static dev.portico.api.CloudFrontEnd.MAX_CERTIFICATES;
import static dev.portico.api.gke.GkeAnnotations.FRONTEND_CONFIG;
import static dev.portico.api.gke.GkeAnnotations.GLOBAL_ADDRESS;
import static dev.portico.api.gke.GkeAnnotations.MANAGED;
import static dev.portico.api.gke.GkeAnnotations.PRE_SHARED;
import static dev.portico.api.gke.GkeAnnotations.REGIONAL_ADDRESS;
import static java.util.Objects.requireNonNull;

import dev.portico.api.CloudFrontEnd;
import dev.portico.api.CloudFrontEnd.Managed;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.gke.FrontendConfig;
import dev.portico.api.gke.FrontendConfigSpec.Redirect;
import dev.portico.api.gke.ManagedCertificate;
import dev.portico.net.DnsNames;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.ClusterView;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What GKE's annotations on an Ingress, and the objects that they name, ask of the front end. */
public final class GkeFrontendSettings {
  private static final int MAX_DOMAINS = 100;
  private static final String USE_SECRET = "Put a certificate into a Secret under spec.tls";

  private final Ingress ingress;
  private final ClusterView cluster;
  private final ProblemCollector collector;
  private final CloudFrontEnd previousFrontEnd;

  /**
   * The Ingress's front-end settings, and their problems.
   *
   * @param redirectCode present if a FrontendConfig asks for the redirect
   * @param mayRedirect whether one that cannot be read may ask for it, so that plain HTTP is
   *     refused
   */
  public record Result(
      Optional<Integer> redirectCode,
      boolean mayRedirect,
      CloudFrontEnd cloud,
      List<Problem> problems) {}

  private GkeFrontendSettings(
      Ingress ingress,
      ClusterView cluster,
      ProblemCollector collector,
      CloudFrontEnd previousFrontEnd) {
    this.ingress = ingress;
    this.cluster = cluster;
    this.collector = collector;
    this.previousFrontEnd = previousFrontEnd;
  }

  /**
   * What is missing or malformed leaves the previous setting in force, since losing it would be an
   * outage.
   */
  public static Result of(
      Ingress ingress,
      Optional<RouteTableSpec> previous,
      LoadBalancerClassSpec classSpec,
      ClusterView cluster) {
    return new GkeFrontendSettings(
            ingress,
            cluster,
            new ProblemCollector(classSpec),
            previous.map(RouteTableSpec::frontEndOrNone).orElse(CloudFrontEnd.NONE))
        .read(previous.filter(spec -> !spec.attachments().isEmpty()).map(RouteTableSpec::filters));
  }

  public static List<ObjectKey> frontendConfigsOf(Ingress ingress) {
    return value(ingress, FRONTEND_CONFIG).map(ObjectKey.of(ingress)::sibling).stream().toList();
  }

  public static List<ObjectKey> managedCertificatesOf(Ingress ingress) {
    return names(ingress, MANAGED).stream().map(ObjectKey.of(ingress)::sibling).toList();
  }

  private Result read(Optional<List<RouteFilter>> filters) {
    Optional<ObjectKey> name = frontendConfigsOf(ingress).stream().findFirst();
    Optional<FrontendConfig> config = name.flatMap(cluster::frontendConfig);
    Optional<Integer> code = config.flatMap(this::redirectCode);
    Optional<String> sslPolicy = config.flatMap(this::sslPolicy);
    config.ifPresent(
        found -> collector.unknown(ObjectField.of(found, "spec"), found.specOrEmpty().unknown()));
    boolean mayRedirect = code.isEmpty() && config.filter(this::hasMisspeltRedirect).isPresent();
    if (name.isPresent() && config.isEmpty()) {
      Optional<RouteFilter.RequireHttps> applied =
          filters.stream()
              .flatMap(List::stream)
              .flatMap(filter -> Stream.ofNullable(filter.requireHttps()))
              .findFirst();
      code = applied.map(RouteFilter.RequireHttps::redirectCode);
      mayRedirect =
          code.isEmpty()
              && (filters.isEmpty()
                  ? asksForTls()
                  : applied.filter(last -> !last.redirect()).isPresent());
      missing(
          FRONTEND_CONFIG,
          "FrontendConfig",
          name.get(),
          mayRedirect
              ? Problem.HTTP_REFUSED + ", in case it asks for the redirect"
              : "the TLS policy and redirect last applied stay");
      sslPolicy = Optional.ofNullable(previousFrontEnd.sslPolicy());
    }
    CloudFrontEnd cloud =
        new CloudFrontEnd(
            sslPolicy.orElse(null),
            address(GLOBAL_ADDRESS, LoadBalancerKind.GLOBAL, previousFrontEnd.globalAddress())
                .orElse(null),
            address(REGIONAL_ADDRESS, LoadBalancerKind.REGIONAL, previousFrontEnd.regionalAddress())
                .orElse(null),
            preShared(),
            managed());
    return new Result(code, mayRedirect, cloud, collector.problems());
  }

  private boolean asksForTls() {
    return !ingress.getSpec().getTls().isEmpty()
        || value(ingress, MANAGED).isPresent()
        || value(ingress, PRE_SHARED).isPresent();
  }

  private boolean hasMisspeltRedirect(FrontendConfig config) {
    List<String> misspelt =
        config.specOrEmpty().unknown().keySet().stream()
            .filter(name -> name.matches("(?i).*(redir|https).*"))
            .toList();
    for (String name : misspelt) {
      String fault =
          ObjectField.quote(name) + " may ask for the redirect, so " + Problem.HTTP_REFUSED;
      collector.add(
          Reason.PLAIN_HTTP_REFUSED.at(
              ObjectField.of(config, "spec"), fault, "Write redirectToHttps"));
    }
    return !misspelt.isEmpty();
  }

  private Optional<Integer> redirectCode(FrontendConfig config) {
    ObjectField field = ObjectField.of(config, "spec.redirectToHttps.responseCodeName");
    return Optional.ofNullable(config.specOrEmpty().redirectToHttps())
        .filter(Redirect::enabled)
        .map(
            redirect ->
                collector
                    .oneOf(field, redirect.responseCodeName(), RedirectCodes.BY_NAME)
                    .orElse(301));
  }

  private Optional<String> sslPolicy(FrontendConfig config) {
    ObjectField field = ObjectField.of(config, "spec.sslPolicy");
    Optional<String> name =
        Optional.ofNullable(config.specOrEmpty().sslPolicy()).filter(text -> !text.isEmpty());
    if (name.isPresent() && !collector.kind().isCloudProxy()) {
      collector.unsupported(
          field, "Remove it; HAProxy follows spec.haproxy.minTlsVersion of the LoadBalancerClass");
      return Optional.empty();
    }
    return name.flatMap(
        text ->
            isCloudName(text, field, Reason.INVALID_CONFIG)
                ? name
                : Optional.ofNullable(previousFrontEnd.sslPolicy()));
  }

  private Optional<String> address(String key, LoadBalancerKind needed, @Nullable String previous) {
    ObjectField field = ObjectField.annotation(ingress, key);
    Optional<String> name = value(ingress, key);
    if (name.isPresent() && collector.kind() != needed) {
      collector.unsupported(
          field,
          switch (collector.kind()) {
            case GLOBAL -> "Use " + GLOBAL_ADDRESS;
            case REGIONAL -> "Use " + REGIONAL_ADDRESS;
            case HAPROXY, MULTI_CLUSTER -> "Remove it; the class decides the address";
          });
      return Optional.empty();
    }
    return name.flatMap(
        text ->
            isCloudName(text, field, Reason.INVALID_ANNOTATION)
                ? name
                : Optional.ofNullable(previous));
  }

  private List<String> preShared() {
    ObjectField field = ObjectField.annotation(ingress, PRE_SHARED);
    // Names that GKE adds by itself are not reported as problems, and count towards no limit.
    Map<Boolean, List<String>> byGke =
        names(ingress, PRE_SHARED).stream()
            .collect(
                Collectors.partitioningBy(
                    name ->
                        CloudFrontEnd.isGkeManaged(name) && value(ingress, MANAGED).isPresent()));
    List<String> names =
        Stream.concat(
                certificates(
                    PRE_SHARED, requireNonNull(byGke.get(false)), collector.kind().isCloudProxy())
                    .stream(),
                requireNonNull(byGke.get(true)).stream()
                    .limit(collector.kind() == LoadBalancerKind.GLOBAL ? MAX_CERTIFICATES : 0))
            .toList();
    return names.stream().allMatch(name -> isCloudName(name, field, Reason.INVALID_ANNOTATION))
        ? names
        : previousFrontEnd.preSharedCertificates();
  }

  private List<Managed> managed() {
    return certificates(
            MANAGED, names(ingress, MANAGED), collector.kind() == LoadBalancerKind.GLOBAL)
        .stream()
        .flatMap(
            name ->
                managed(ObjectKey.of(ingress).sibling(name))
                    .or(
                        () ->
                            previousFrontEnd.managedCertificates().stream()
                                .filter(each -> each.name().equals(name))
                                .findFirst())
                    .stream())
        .toList();
  }

  private Optional<Managed> managed(ObjectKey name) {
    Optional<ManagedCertificate> certificate = cluster.managedCertificate(name);
    if (certificate.isEmpty()) {
      missing(
          MANAGED, "ManagedCertificate", name, "only a certificate that it had before is served");
      return Optional.empty();
    }
    List<String> domains =
        certificate.get().domains().stream()
            .map(domain -> domain.replaceFirst("\\.$", ""))
            .distinct()
            .sorted()
            .toList();
    if (domains.isEmpty()
        || domains.size() > MAX_DOMAINS
        || !domains.stream()
            .allMatch(domain -> domain.length() <= 63 && DnsNames.isSubdomain(domain))) {
      collector.invalid(
          ObjectField.of(certificate.get(), "spec.domains"),
          "Google cannot issue a certificate for this list, so only one that it had before is"
              + " served",
          "List 1 to "
              + MAX_DOMAINS
              + " lower-case names of up to 63 characters, without wildcards");
      return Optional.empty();
    }
    return Optional.of(new Managed(name.name(), domains));
  }

  private List<String> certificates(String key, List<String> names, boolean supported) {
    ObjectField field = ObjectField.annotation(ingress, key);
    if (!names.isEmpty() && !supported) {
      collector.unsupported(field, USE_SECRET);
      return List.of();
    }
    if (names.size() > MAX_CERTIFICATES) {
      collector.add(
          Reason.LIMIT_EXCEEDED.at(
              field,
              "only the first " + MAX_CERTIFICATES + " certificates are used",
              "Move the others to another Ingress"));
    }
    return names.stream().limit(MAX_CERTIFICATES).toList();
  }

  private void missing(String key, String kind, ObjectKey name, String consequence) {
    collector.add(
        Reason.CONFIG_NOT_FOUND.at(
            ObjectField.annotation(ingress, key),
            kind + " " + ObjectField.quote(name.name()) + " does not exist, so " + consequence,
            "Create it (off GKE, install crds/gke first), or remove the annotation"));
  }

  private boolean isCloudName(String text, ObjectField field, Reason reason) {
    if (!DnsNames.isCloudName(text)) {
      collector.add(
          reason.at(
              field,
              ObjectField.quote(text)
                  + " is not the name of a cloud resource, so the last setting stays",
              "Give the bare name, not an address or a link"));
    }
    return DnsNames.isCloudName(text);
  }

  private static Optional<String> value(Ingress ingress, String key) {
    return JsonAnnotation.text(ingress, key).map(String::strip).filter(text -> !text.isEmpty());
  }

  private static List<String> names(Ingress ingress, String key) {
    return value(ingress, key).stream()
        .flatMap(text -> Arrays.stream(text.split(",", -1)))
        .map(String::strip)
        .filter(name -> !name.isEmpty())
        .distinct()
        .toList();
  }
}
