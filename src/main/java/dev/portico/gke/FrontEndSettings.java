package dev.portico.gke;

import static dev.portico.api.CloudFrontEnd.MAX_CERTIFICATES;
import static dev.portico.api.gke.GkeAnnotations.FRONTEND_CONFIG;
import static dev.portico.api.gke.GkeAnnotations.GLOBAL_ADDRESS;
import static dev.portico.api.gke.GkeAnnotations.MANAGED;
import static dev.portico.api.gke.GkeAnnotations.PRE_SHARED;
import static dev.portico.api.gke.GkeAnnotations.REGIONAL_ADDRESS;

import dev.portico.api.CloudFrontEnd;
import dev.portico.api.CloudFrontEnd.Managed;
import dev.portico.api.Field;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.gke.FrontendConfig;
import dev.portico.api.gke.FrontendConfigSpec.Redirect;
import dev.portico.api.gke.ManagedCertificate;
import dev.portico.routing.ClusterView;
import dev.portico.routing.DnsNames;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What GKE's annotations on an Ingress, and the objects that they name, ask of the front end. */
public final class FrontEndSettings {
  private static final int MAX_DOMAINS = 100;
  private static final String USE_SECRET = "Put a certificate into a Secret under spec.tls";

  private final Ingress ingress;
  private final ClusterView cluster;
  private final Findings findings;
  private final CloudFrontEnd before;

  /** The code is present if a FrontendConfig asks for the redirect. */
  public record Result(
      Optional<Integer> redirectCode, CloudFrontEnd cloud, List<Problem> problems) {}

  private FrontEndSettings(
      Ingress ingress, ClusterView cluster, Findings findings, CloudFrontEnd before) {
    this.ingress = ingress;
    this.cluster = cluster;
    this.findings = findings;
    this.before = before;
  }

  /**
   * What is missing or malformed leaves the previous setting in force, since losing it would be an
   * outage.
   */
  public static Result of(
      Ingress ingress,
      Optional<RouteTableSpec> previous,
      LoadBalancerClassSpec rules,
      ClusterView cluster) {
    return new FrontEndSettings(
            ingress,
            cluster,
            new Findings(rules),
            previous.map(RouteTableSpec::frontEndOrNone).orElse(CloudFrontEnd.NONE))
        .read(previous.map(spec -> spec.options().redirectCode()));
  }

  public static List<ObjectKey> frontendConfigsOf(Ingress ingress) {
    return value(ingress, FRONTEND_CONFIG).map(ObjectKey.of(ingress)::sibling).stream().toList();
  }

  public static List<ObjectKey> managedCertificatesOf(Ingress ingress) {
    return names(ingress, MANAGED).stream().map(ObjectKey.of(ingress)::sibling).toList();
  }

  private Result read(Optional<Integer> codeBefore) {
    Optional<ObjectKey> name = frontendConfigsOf(ingress).stream().findFirst();
    Optional<FrontendConfig> config = name.flatMap(cluster::frontendConfig);
    Optional<Integer> code = config.flatMap(this::redirectCode);
    Optional<String> sslPolicy = config.flatMap(this::sslPolicy);
    config.ifPresent(
        found -> findings.unknown(Field.of(found, "spec"), found.specOrEmpty().unknown()));
    if (name.isPresent() && config.isEmpty()) {
      missing(
          FRONTEND_CONFIG,
          "FrontendConfig",
          name.get(),
          "the TLS policy and redirect last applied stay");
      code = codeBefore;
      sslPolicy = Optional.ofNullable(before.sslPolicy());
    }
    CloudFrontEnd cloud =
        new CloudFrontEnd(
            sslPolicy.orElse(null),
            address(GLOBAL_ADDRESS, Platform.GLOBAL, before.globalAddress()).orElse(null),
            address(REGIONAL_ADDRESS, Platform.REGIONAL, before.regionalAddress()).orElse(null),
            preShared(),
            managed());
    return new Result(code, cloud, findings.problems());
  }

  private Optional<Integer> redirectCode(FrontendConfig config) {
    Field field = Field.of(config, "spec.redirectToHttps.responseCodeName");
    return Optional.ofNullable(config.specOrEmpty().redirectToHttps())
        .filter(Redirect::enabled)
        .map(
            redirect ->
                findings
                    .oneOf(field, redirect.responseCodeName(), RedirectCodes.BY_NAME)
                    .orElse(301));
  }

  private Optional<String> sslPolicy(FrontendConfig config) {
    Field field = Field.of(config, "spec.sslPolicy");
    Optional<String> name =
        Optional.ofNullable(config.specOrEmpty().sslPolicy()).filter(text -> !text.isEmpty());
    if (name.isPresent() && !findings.platform().isCloudProxy()) {
      findings.unsupported(
          field, "Remove it; HAProxy follows spec.haproxy.minTlsVersion of the LoadBalancerClass");
      return Optional.empty();
    }
    return name.flatMap(
        text ->
            isCloudName(text, field, Reason.INVALID_CONFIG)
                ? name
                : Optional.ofNullable(before.sslPolicy()));
  }

  private Optional<String> address(String key, Platform needed, @Nullable String previous) {
    Field field = Field.annotation(ingress, key);
    Optional<String> name = value(ingress, key);
    if (name.isPresent() && findings.platform() != needed) {
      findings.unsupported(
          field,
          switch (findings.platform()) {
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
    Field field = Field.annotation(ingress, PRE_SHARED);
    List<String> names = certificates(PRE_SHARED, findings.platform().isCloudProxy());
    return names.stream().allMatch(name -> isCloudName(name, field, Reason.INVALID_ANNOTATION))
        ? names
        : before.preSharedCertificates();
  }

  private List<Managed> managed() {
    return certificates(MANAGED, findings.platform() == Platform.GLOBAL).stream()
        .flatMap(
            name ->
                managed(ObjectKey.of(ingress).sibling(name))
                    .or(
                        () ->
                            before.managedCertificates().stream()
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
      findings.invalid(
          Field.of(certificate.get(), "spec.domains"),
          "Google cannot issue a certificate for this list, so only one that it had before is"
              + " served",
          "List 1 to "
              + MAX_DOMAINS
              + " lower-case names of up to 63 characters, without wildcards");
      return Optional.empty();
    }
    return Optional.of(new Managed(name.name(), domains));
  }

  private List<String> certificates(String key, boolean supported) {
    Field field = Field.annotation(ingress, key);
    List<String> names = names(ingress, key);
    if (!names.isEmpty() && !supported) {
      findings.unsupported(field, USE_SECRET);
      return List.of();
    }
    if (names.size() > MAX_CERTIFICATES) {
      findings.add(
          Reason.LIMIT_EXCEEDED.at(
              field,
              "only the first " + MAX_CERTIFICATES + " certificates are used",
              "Move the others to another Ingress"));
    }
    return names.stream().limit(MAX_CERTIFICATES).toList();
  }

  private void missing(String key, String kind, ObjectKey name, String consequence) {
    findings.add(
        Reason.CONFIG_NOT_FOUND.at(
            Field.annotation(ingress, key),
            kind + " " + Field.quote(name.name()) + " does not exist, so " + consequence,
            "Create it (off GKE, install crds/gke first), or remove the annotation"));
  }

  private boolean isCloudName(String text, Field field, Reason reason) {
    if (!DnsNames.isCloudName(text)) {
      findings.add(
          reason.at(
              field,
              Field.quote(text) + " is not the name of a cloud resource, so the last setting stays",
              "Give the bare name, not an address or a link"));
    }
    return DnsNames.isCloudName(text);
  }

  private static Optional<String> value(Ingress ingress, String key) {
    return Optional.ofNullable(ingress.getMetadata().getAnnotations().get(key))
        .map(String::strip)
        .filter(text -> !text.isEmpty());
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
