package dev.portico.balancer.plan;

import dev.portico.api.Conditions;
import dev.portico.api.Field;
import dev.portico.api.HaproxySettings;
import dev.portico.api.LoadBalancer;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.LoadBalancerClassSpec.ServicePortReference;
import dev.portico.api.LoadBalancerClassStatus;
import dev.portico.api.LoadBalancerSpec;
import dev.portico.api.LoadBalancerSpec.DefaultBackend;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.Reason.Topic;
import dev.portico.api.RouteTableSpec.Placement;
import dev.portico.api.StatusCondition;
import dev.portico.gke.ServedPort;
import dev.portico.routing.Addresses;
import dev.portico.routing.Backends;
import dev.portico.routing.Cidr;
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

/** What a class comes to, with its references resolved. */
public record ClassPlan(
    List<LoadBalancer> loadBalancers, Map<ObjectKey, TlsKeyPair> keyPairs, List<Problem> problems) {

  /** For a class that has no load balancer yet. */
  public static ClassPlan of(
      LoadBalancerClass loadBalancerClass,
      List<Placement> placements,
      ClusterView cluster,
      Instant now) {
    return of(loadBalancerClass, placements, Optional.empty(), cluster, now);
  }

  public static ClassPlan of(
      LoadBalancerClass loadBalancerClass,
      List<Placement> placements,
      Optional<DefaultBackend> inForce,
      ClusterView cluster,
      Instant now) {
    LoadBalancerClassSpec spec = loadBalancerClass.getSpec();
    List<Problem> problems = new ArrayList<>();
    DefaultBackend defaultBackend =
        defaultBackend(loadBalancerClass, inForce, cluster, problems).orElse(null);
    Optional.ofNullable(spec.haproxy())
        .ifPresent(
            haproxy -> check(haproxy, Field.of(loadBalancerClass, "spec.haproxy"), problems));

    Map<ObjectKey, TlsKeyPair> keyPairs = new HashMap<>();
    defaultCertificate(spec.haproxy())
        .ifPresent(
            secret -> {
              Field field = Field.of(loadBalancerClass, "spec.haproxy.defaultCertificate");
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
    return new ClassPlan(
        placements.stream()
            .map(placement -> loadBalancer(placement, spec, defaultBackend))
            .toList(),
        keyPairs,
        problems);
  }

  /** The load balancers that a class keeps in existence, given all that tables ask for. */
  public static List<Placement> placements(
      LoadBalancerClass loadBalancerClass, Stream<Placement> asked) {
    String name = loadBalancerClass.getMetadata().getName();
    return Stream.concat(
            Stream.of(Placement.shared(name)).filter(unused -> sharesOne(loadBalancerClass)),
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
    conditions.addTopics(all, Topic.ACCEPTED, Topic.BACKENDS, Topic.CERTIFICATES, Topic.SETTINGS);
    conditions.add(StatusCondition.READY, Problem.errors(all));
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
    Backends.Resolution resolution =
        Backends.resolve(
            Field.of(loadBalancerClass, "spec.defaultBackend"),
            reference.service(),
            reference.port(),
            cluster,
            loadBalancerClass.getSpec());
    resolution.problem().ifPresent(problems::add);
    Optional<ServedPort> port =
        resolution
            .backend()
            .map(
                backend ->
                    ServedPort.of(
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
            port.flatMap(ServedPort::settings).orElse(null)));
  }

  private static void check(HaproxySettings haproxy, Field field, List<Problem> problems) {
    for (int i = 0; i < haproxy.trustedProxies().size(); i++) {
      String text = haproxy.trustedProxies().get(i);
      Field item = field.child("trustedProxies").item(i);
      Cidr.parse(text)
          .orReport(
              fault ->
                  problems.add(
                      Reason.INVALID_SETTING.at(
                          item,
                          Field.quote(text) + " " + fault + ", so it is not trusted",
                          "Write it like 192.0.2.0/24")));
    }
    for (int i = 0; i < haproxy.publishedAddresses().size(); i++) {
      String text = haproxy.publishedAddresses().get(i);
      if (!Addresses.isValid(text)) {
        problems.add(
            Reason.INVALID_SETTING.at(
                field.child("publishedAddresses").item(i),
                Field.quote(text)
                    + " is not an IP address or a lower-case host name, so it is not published",
                "Write it without a scheme or port"));
      }
    }
  }

  // No owner reference: deleting the class must not take a load balancer that is in use with it.
  private static LoadBalancer loadBalancer(
      Placement placement, LoadBalancerClassSpec spec, @Nullable DefaultBackend defaultBackend) {
    LoadBalancer loadBalancer = new LoadBalancer();
    loadBalancer.setMetadata(
        new ObjectMetaBuilder()
            .withName(placement.loadBalancer())
            .addToLabels(Names.MANAGED_BY_LABEL, Names.MANAGED_BY)
            .withFinalizers(Names.FINALIZER)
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
            spec.gcp()));
    return loadBalancer;
  }
}
