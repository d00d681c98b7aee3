package dev.portico.cli.migrate.nginx;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.cli.migrate.source.Conversion;
import dev.portico.cli.migrate.source.MigrationSource;
import dev.portico.cli.plan.OfflineOperator;
import dev.portico.cli.report.Wording;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Reason;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressSpec;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Makes a class for each installation of ingress-nginx, and tries its Ingresses under it. */
public final class NginxMigration {
  /** A class's name has up to 40 characters, and may need a number. */
  private static final int MAX_NAME_LENGTH = 36;

  private final Conversion result;
  private final MigrationSource source;
  private final NginxController controller;
  private final ClassDraft draft;

  private NginxMigration(
      Conversion result, MigrationSource source, NginxController controller, List<String> waived) {
    this.result = result;
    this.source = source;
    this.controller = controller;
    Map<ObjectKey, LoadBalancerClassSpec> existing =
        source.list(LoadBalancerClass.class, "").items().stream()
            .collect(Collectors.toMap(ObjectKey::of, LoadBalancerClass::getSpec));
    // One with ingressNginx comes from an earlier run, and keeps its name and its waivers.
    String name =
        result.freeName(
            LoadBalancerClass.KIND,
            ObjectKey.clusterScoped(className(controller.classes().get(0))),
            key ->
                Optional.ofNullable(existing.get(key))
                    .filter(spec -> spec.ingressNginx() == null)
                    .isPresent());
    Stream<String> earlier =
        Stream.ofNullable(existing.get(ObjectKey.clusterScoped(name)))
            .flatMap(spec -> spec.waivedProtections().stream());
    draft = new ClassDraft(name, Stream.concat(earlier, waived.stream()).distinct().toList());
  }

  public static void addTo(Conversion result, MigrationSource source, NginxChoices choices) {
    List<Ingress> ingresses = source.ingresses();
    Set<ObjectKey> converted = new HashSet<>();
    for (NginxController controller :
        new NginxDiscovery(source, choices, result.problems).controllers(ingresses)) {
      result.found.add(controller.toString());
      NginxMigration migration = new NginxMigration(result, source, controller, choices.waived());
      Optional<Service> front = migration.settings();
      migration.judge(ingresses.stream().filter(migration::isServed).toList());
      migration.finish();
      BiConsumer<String, String> streams =
          (flag, protocol) ->
              controller
                  .named(flag, result.problems)
                  .filter(key -> converted.add(key.sibling(key.name() + " " + protocol)))
                  .ifPresent(new StreamServices(result, source, front, protocol)::convert);
      streams.accept(NginxController.TCP_SERVICES, "TCP");
      streams.accept(NginxController.UDP_SERVICES, "UDP");
    }
    Set<ObjectKey> tried =
        result.ingresses.stream().map(Conversion.TriedIngress::key).collect(Collectors.toSet());
    ingresses.stream()
        .map(ObjectKey::of)
        .filter(key -> !tried.contains(key))
        .forEach(result.otherIngresses::add);
  }

  private static String className(String ingressClass) {
    String plain = ingressClass.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]+", "-");
    String name =
        plain.substring(0, Math.min(plain.length(), MAX_NAME_LENGTH)).replaceAll("^-|-$", "");
    return name.isEmpty() ? NginxController.DEFAULT_CLASS : name;
  }

  /** Returns the old controller's Service. */
  private Optional<Service> settings() {
    ControllerFlags.addTo(draft, controller, source);
    if (controller.container().isEmpty()) {
      draft.add(
          Reason.ASSUMED,
          draft.field(""),
          "the controller was not found, so this class has ingress-nginx's defaults and a load"
              + " balancer that may be public",
          "Check spec.haproxy.exposure before you apply it");
    }
    return controller
        .container()
        .flatMap(old -> ControllerExposure.addTo(draft, controller, old, source));
  }

  private boolean isServed(Ingress ingress) {
    JsonNode allowed = draft.spec.path("allowedNamespaces");
    return controller.concerns(ingress)
        && (allowed.isEmpty()
            || allowed
                .valueStream()
                .anyMatch(each -> each.asText().equals(ingress.getMetadata().getNamespace())));
  }

  /** The class is widened only where the operator refuses something that ingress-nginx served. */
  private void judge(List<Ingress> ingresses) {
    ClassTrial trial = new ClassTrial(source, ingresses);
    OfflineOperator operator = trial.run(draft.forTrial());
    while (widen(operator, ingresses)) {
      operator = trial.run(draft.forTrial());
    }
    for (Ingress ingress : ingresses) {
      ObjectKey key = ObjectKey.of(ingress);
      Set<ObjectField> references = operator.references(key);
      result.ingresses.add(
          new Conversion.TriedIngress(
              key,
              draft.name,
              Stream.concat(
                      trial.aboutRealObjects(operator.problems(key), references).stream(),
                      controller.classProblem(ingress).stream())
                  .toList(),
              trial.unchecked(references)));
    }
    draft.problems.addAll(
        trial.aboutRealObjects(
            operator.classProblems(), operator.references(ObjectKey.clusterScoped(draft.name))));
  }

  private boolean widen(OfflineOperator operator, List<Ingress> ingresses) {
    Function<Reason, List<String>> refused =
        reason ->
            ingresses.stream()
                .map(ObjectKey::of)
                .filter(
                    key -> operator.problems(key).stream().anyMatch(problem -> problem.has(reason)))
                .map(key -> "Ingress " + key)
                .toList();
    List<String> losers =
        Stream.of(Reason.HOST_TAKEN, Reason.NO_MAIN_ROUTE)
            .flatMap(reason -> refused.apply(reason).stream())
            .distinct()
            .toList();
    if (!losers.isEmpty() && !draft.spec.has("shareHosts")) {
      List<String> hosts = sharedHosts(ingresses);
      allow(
          "shareHosts",
          "namespaces share "
              + (hosts.isEmpty() ? "hosts of " + Wording.join(losers) : String.join(", ", hosts)),
          "Any namespace can now add paths to any host; to limit that, pin domains in"
              + " spec.domains");
      return true;
    }
    List<String> users = new ArrayList<>(refused.apply(Reason.EXTERNAL_NAME_NOT_ALLOWED));
    if (operator.classProblems().stream()
        .anyMatch(problem -> problem.has(Reason.EXTERNAL_NAME_NOT_ALLOWED))) {
      users.add("the default backend");
    }
    if (users.isEmpty()
        || draft.spec.has("allowExternalName")
        || controller.isOn("disable-svc-external-name")) {
      return false;
    }
    allow("allowExternalName", "an ExternalName Service is used by " + Wording.join(users), "");
    return true;
  }

  private void allow(String field, String why, String remedy) {
    draft.spec.put(field, true);
    draft.add(Reason.CONVERTED, draft.field("spec." + field), "it is on, since " + why, remedy);
  }

  /** Each with its namespaces. */
  private static List<String> sharedHosts(List<Ingress> ingresses) {
    Map<String, Set<String>> namespaces = new TreeMap<>();
    for (Ingress ingress : ingresses) {
      IngressSpec spec = ingress.getSpec();
      Stream.concat(
              spec.getRules().stream().map(rule -> requireNonNullElse(rule.getHost(), "")),
              spec.getTls().stream().flatMap(tls -> tls.getHosts().stream()))
          .map(host -> host.isEmpty() ? "the rules without a host" : host)
          .forEach(
              host ->
                  namespaces
                      .computeIfAbsent(host, unused -> new TreeSet<>())
                      .add(ingress.getMetadata().getNamespace()));
    }
    return namespaces.entrySet().stream()
        .filter(host -> host.getValue().size() > 1)
        .map(host -> host.getKey() + " (" + Wording.join(host.getValue()) + ")")
        .toList();
  }

  /** A class that lacks a protection must not put the Ingresses on a second address. */
  private void finish() {
    if (draft.problems.stream().anyMatch(problem -> problem.has(Reason.PROTECTION_NOT_ENFORCED))) {
      draft.add(
          Reason.LEFT_FOR_CUTOVER,
          draft.field("spec.foreignIngressClasses"),
          "it is left out while a protection of the controller is not enforced, so the class serves"
              + " nothing yet",
          "Deal with each ProtectionNotEnforced under Settings, and run this again with `--waive"
              + " KEY`");
    } else {
      Conversion.set(draft.spec, "foreignIngressClasses", controller.classes());
    }
    result.manifests.add(draft.manifest());
    result.problems.addAll(draft.problems);
  }
}
