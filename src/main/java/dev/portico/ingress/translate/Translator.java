package dev.portico.ingress.translate;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.BackendSettings;
import dev.portico.api.Field;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.RouteTableSpec.Options;
import dev.portico.api.RouteTableSpec.Placement;
import dev.portico.api.RouteTableSpec.PlainHttp;
import dev.portico.api.RouteTableSpec.Rule;
import dev.portico.api.RouteTableSpec.Tls;
import dev.portico.gke.FrontEndSettings;
import dev.portico.routing.ClusterView;
import dev.portico.tls.TlsKeyPair;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Turns an Ingress into a RouteTable. A fault costs only the routes that it touches. */
public final class Translator {
  private Translator() {}

  /** The previous table supplies what must outlast a missing object or an absence of pods. */
  public static Translation translate(
      Ingress ingress,
      LoadBalancerClass loadBalancerClass,
      Optional<RouteTableSpec> previous,
      ClusterView cluster,
      Instant now) {
    LoadBalancerClassSpec rules = loadBalancerClass.getSpec();
    List<Problem> problems = new ArrayList<>();
    Optional<Placement> placement = Placements.of(ingress, loadBalancerClass, problems::add);
    if (placement.isEmpty()) {
      return new Translation(unplaced(ingress), Map.of(), problems, Map.of());
    }
    Draft draft =
        new Draft(ingress, placement.get(), rules, cluster, previous, problems, new HashMap<>());
    boolean cloud = rules.gcp() != null;

    FrontEndSettings.Result front = FrontEndSettings.of(ingress, previous, rules, cluster);
    problems.addAll(front.problems());
    Settings settings = settings(draft, front.redirectCode());
    List<Problem> unenforced = Protections.ofIngress(ingress, settings.options(), rules);
    problems.addAll(unenforced);
    Ports ports =
        new Ports(
            draft,
            settings.closedBy().or(() -> Problem.errors(unenforced).stream().findFirst()),
            !settings.options().sourceRanges().isEmpty());
    List<Rule> routes = new Routes(draft, ports).translate();
    List<BackendSettings> backends = ports.settingsFor(routes);

    Options options = settings.options();
    Map<ObjectKey, TlsKeyPair> keyPairs = new TreeMap<>();
    List<Tls> certificates =
        new Certificates(draft, routes, options.plainHttp(), now).translate(keyPairs);
    if (keyPairs.isEmpty()
        && !front.cloud().hasCertificates()
        && !hasDefaultCertificate(ingress, rules)) {
      options = withoutCertificate(options, draft);
    }
    if (options.responseTimeoutMillis() != null) {
      backends.stream()
          .filter(backend -> backend.traffic().timeoutSeconds() != null)
          .forEach(
              backend ->
                  problems.add(
                      Reason.NO_EFFECT.at(
                          Field.annotation(ingress, Settings.RESPONSE_TIMEOUT),
                          "the BackendConfig of Service "
                              + backend.service()
                              + " overrides it there",
                          "Remove one of the two")));
    }
    if (cloud) {
      ClassSelection.rivalry(ingress, cluster).ifPresent(problems::add);
    }
    return new Translation(
        new RouteTableSpec(
            source(ingress),
            placement.get(),
            routes,
            certificates,
            options,
            backends,
            cloud ? front.cloud() : null),
        keyPairs,
        problems.stream().distinct().toList(),
        draft.origins());
  }

  /** A table that serves nothing, and is there to hold the conditions that say why. */
  public static RouteTableSpec unplaced(Ingress ingress) {
    return new RouteTableSpec(
        source(ingress), null, List.of(), List.of(), RouteTableSpec.Options.NONE, List.of(), null);
  }

  /** The Ingress's table, not yet stored. */
  public static RouteTable table(Ingress ingress, RouteTableSpec spec) {
    ObjectMeta owner = ingress.getMetadata();
    RouteTable table = new RouteTable();
    table.setMetadata(
        new ObjectMetaBuilder()
            .withNamespace(owner.getNamespace())
            .withName(owner.getName())
            .addToLabels(Names.MANAGED_BY_LABEL, Names.MANAGED_BY)
            .addNewOwnerReference()
            .withApiVersion(ingress.getApiVersion())
            .withKind(ingress.getKind())
            .withName(owner.getName())
            .withUid(owner.getUid())
            .withController(true)
            .endOwnerReference()
            .build());
    table.setSpec(spec);
    return table;
  }

  private static Settings settings(Draft draft, Optional<Integer> redirectCode) {
    Settings annotated = Settings.of(draft.ingress(), draft::report);
    Settings asked = redirectCode.map(annotated::redirecting).orElse(annotated);
    return draft.rules().gcp() == null ? asked : CloudOptions.narrow(asked, draft);
  }

  private static Options withoutCertificate(Options options, Draft draft) {
    if (options.plainHttp() == PlainHttp.REFUSE) {
      draft.report(
          Reason.NO_USABLE_PROTOCOL.at(
              Field.annotation(draft.ingress(), Settings.ALLOW_HTTP),
              "HTTP is off and there is no usable certificate, so no client can connect safely",
              "Add a valid Secret under spec.tls, or allow HTTP"));
    }
    return draft.rules().gcp() == null ? options : CloudOptions.withoutHttps(options, draft);
  }

  private static boolean hasDefaultCertificate(Ingress ingress, LoadBalancerClassSpec rules) {
    return Certificates.secretsOf(ingress).isEmpty()
        && rules.haproxy() != null
        && rules.haproxy().defaultCertificate() != null;
  }

  private static RouteTableSpec.Source source(Ingress ingress) {
    return new RouteTableSpec.Source(
        ingress.getKind(),
        requireNonNullElse(ingress.getMetadata().getCreationTimestamp(), Instant.EPOCH.toString()));
  }
}
