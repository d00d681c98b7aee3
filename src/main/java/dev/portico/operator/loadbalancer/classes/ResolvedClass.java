package dev.portico.operator.loadbalancer.classes;

import dev.portico.api.Attachment;
import dev.portico.api.Conditions;
import dev.portico.api.HaproxySettings;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.LoadBalancerClassSpec.ServicePortReference;
import dev.portico.api.LoadBalancerClassStatus;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.LoadBalancerSpec.DefaultBackend;
import dev.portico.api.StoredNames;
import dev.portico.net.Cidr;
import dev.portico.net.HostAddresses;
import dev.portico.operator.ingress.gke.ResolvedServicePort;
import dev.portico.operator.ingress.nginx.config.ControllerConfig;
import dev.portico.operator.ingress.nginx.config.ControllerConfigCheck;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.BackendResolver;
import dev.portico.routing.ClusterView;
import dev.portico.tls.KeyPairChoice;
import dev.portico.tls.TlsKeyPair;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A class's load balancers, key pairs and problems, with its references resolved. */
public record ResolvedClass(
    List<LoadBalancer> loadBalancers, Map<ObjectKey, TlsKeyPair> keyPairs, List<Problem> problems) {

  /** For a class that has no load balancer yet. */
  public static ResolvedClass of(
      LoadBalancerClass loadBalancerClass,
      List<Attachment> placements,
      ClusterView cluster,
      Instant now) {
    return of(loadBalancerClass, placements, Optional.empty(), cluster, now);
  }

  public static ResolvedClass of(
      LoadBalancerClass loadBalancerClass,
      List<Attachment> placements,
      Optional<DefaultBackend> inForce,
      ClusterView cluster,
      Instant now) {
    LoadBalancerClassSpec spec = loadBalancerClass.getSpec();
    List<Problem> problems = new ArrayList<>();
    DefaultBackend defaultBackend =
        defaultBackend(loadBalancerClass, inForce, cluster, problems).orElse(null);
    Optional.ofNullable(spec.haproxy())
        .ifPresent(
            haproxy -> check(haproxy, ObjectField.of(loadBalancerClass, "spec.haproxy"), problems));

    problems.addAll(ForeignIngressClasses.problems(loadBalancerClass, cluster));
    problems.addAll(ControllerConfigCheck.problems(loadBalancerClass, cluster));
    Map<ObjectKey, TlsKeyPair> keyPairs = new HashMap<>();
    defaultCertificate(spec.haproxy())
        .ifPresent(
            secret -> {
              ObjectField field =
                  ObjectField.of(loadBalancerClass, "spec.haproxy.defaultCertificate");
              KeyPairChoice choice =
                  KeyPairChoice.of(
                      field,
                      secret,
                      cluster.secret(secret),
                      cluster.keyPairCopy(secret),
                      now,
                      "a self-signed certificate is served");
              choice.keyPair().ifPresent(keyPair -> keyPairs.put(secret, keyPair));
              choice.problem().ifPresent(problems::add);
            });
    return new ResolvedClass(
        placements.stream()
            .map(
                placement ->
                    loadBalancer(
                        placement, spec, defaultBackend, ControllerConfig.of(spec, cluster)))
            .toList(),
        keyPairs,
        problems);
  }

  /** The load balancers that a class keeps in existence, given all that tables ask for. */
  public static List<Attachment> placements(
      LoadBalancerClass loadBalancerClass, Stream<Attachment> asked) {
    String name = loadBalancerClass.getMetadata().getName();
    return Stream.concat(
            Stream.of(Attachment.shared(name)).filter(unused -> sharesOne(loadBalancerClass)),
            asked.filter(placement -> placement.loadBalancerClass().equals(name)))
        .distinct()
        .toList();
  }

  /** Whether the class has one load balancer for all, which exists even without an Ingress. */
  public static boolean sharesOne(LoadBalancerClass loadBalancerClass) {
    return loadBalancerClass.getSpec().sharingOrDefault() == LoadBalancerClassSpec.Sharing.CLASS;
  }

  public static Optional<ObjectKey> defaultCertificate(@Nullable HaproxySettings haproxy) {
    return Optional.ofNullable(haproxy)
        .map(HaproxySettings::defaultCertificate)
        .map(HaproxySettings.SecretName::key);
  }

  public LoadBalancerClassStatus status(
      LoadBalancerClass loadBalancerClass, List<Problem> more, Instant now) {
    List<Problem> all = Stream.concat(more.stream(), problems.stream()).toList();
    Conditions conditions =
        new Conditions(loadBalancerClass.statusOrEmpty().conditions(), loadBalancerClass, now);
    conditions.addEach(
        all,
        ConditionTypes.ACCEPTED,
        ConditionTypes.BACKENDS_RESOLVED,
        ConditionTypes.CERTIFICATES_VALID,
        ConditionTypes.SETTINGS_APPLIED);
    conditions.add(ConditionTypes.READY, Problem.errors(all));
    return new LoadBalancerClassStatus(conditions.build());
  }

  private static Optional<DefaultBackend> defaultBackend(
      LoadBalancerClass loadBalancerClass,
      Optional<DefaultBackend> inForce,
      ClusterView cluster,
      List<Problem> problems) {
    ServicePortReference reference = loadBalancerClass.getSpec().defaultBackend();
    if (reference == null) {
      return Optional.empty();
    }
    BackendResolver.Resolution resolution =
        BackendResolver.resolve(
            ObjectField.of(loadBalancerClass, "spec.defaultBackend"),
            reference.service(),
            reference.port(),
            cluster,
            loadBalancerClass.getSpec());
    resolution.problem().ifPresent(problems::add);
    Optional<ResolvedServicePort> port =
        resolution
            .backend()
            .map(
                backend ->
                    ResolvedServicePort.of(
                        reference.namespace(),
                        backend,
                        List.of(reference.port()),
                        inForce
                            .filter(before -> before.namespace().equals(reference.namespace()))
                            .map(DefaultBackend::settings)
                            .filter(settings -> settings.describes(backend)),
                        loadBalancerClass.getSpec(),
                        cluster));
    port.ifPresent(served -> problems.addAll(served.problems()));
    return Optional.of(
        new DefaultBackend(
            reference.namespace(),
            port.flatMap(served -> served.resolution().backend()).orElse(null),
            port.flatMap(ResolvedServicePort::settings).orElse(null)));
  }

  private static void check(HaproxySettings haproxy, ObjectField field, List<Problem> problems) {
    for (int i = 0; i < haproxy.trustedProxies().size(); i++) {
      String text = haproxy.trustedProxies().get(i);
      ObjectField item = field.child("trustedProxies").item(i);
      Cidr.parse(text)
          .orReport(
              fault ->
                  problems.add(
                      Reason.INVALID_SETTING.at(
                          item,
                          ObjectField.quote(text) + " " + fault + ", so it is not trusted",
                          "Write it like 192.0.2.0/24")));
    }
    for (int i = 0; i < haproxy.publishedAddresses().size(); i++) {
      String text = haproxy.publishedAddresses().get(i);
      if (!HostAddresses.isValid(text)) {
        problems.add(
            Reason.INVALID_SETTING.at(
                field.child("publishedAddresses").item(i),
                ObjectField.quote(text)
                    + " is not an IP address or a lower-case host name, so it is not published",
                "Write it without a scheme or port"));
      }
    }
  }

  // No owner reference: deleting the class must not take a load balancer that is in use with it.
  private static LoadBalancer loadBalancer(
      Attachment placement,
      LoadBalancerClassSpec spec,
      @Nullable DefaultBackend defaultBackend,
      Optional<ControllerConfig> nginx) {
    LoadBalancer loadBalancer = new LoadBalancer();
    loadBalancer.setMetadata(
        new ObjectMetaBuilder()
            .withName(placement.loadBalancer())
            .addToLabels(StoredNames.MANAGED_BY_LABEL, StoredNames.MANAGED_BY)
            .withFinalizers(StoredNames.FINALIZER)
            .build());
    loadBalancer.setSpec(
        new LoadBalancerSpec(
            placement.loadBalancerClass(),
            placement.group(),
            placement.dedicatedTo(),
            spec.shareHosts(),
            spec.allowExternalName(),
            defaultBackend,
            spec.haproxy(),
            spec.gcp(),
            spec.domains(),
            List.of(),
            nginx
                .map(
                    config ->
                        new LoadBalancerSpec.IngressNginx(
                            config.isOn("enable-underscores-in-headers", false),
                            config.settings().sslPassthrough()))
                .orElse(null)));
    return loadBalancer;
  }
}
