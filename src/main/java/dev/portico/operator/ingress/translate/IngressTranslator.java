package dev.portico.operator.ingress.translate;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Attachment;
import dev.portico.api.BackendSettings;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.PlainHttp;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteRule;
import dev.portico.api.RouteStream;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.RouteTableSpec.Tls;
import dev.portico.api.ServiceBackend;
import dev.portico.api.StoredNames;
import dev.portico.operator.ingress.annotations.FilterLists;
import dev.portico.operator.ingress.annotations.OwnAnnotation;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.operator.ingress.annotations.RequestedFilters;
import dev.portico.operator.ingress.annotations.RouteSettings;
import dev.portico.operator.ingress.gke.GkeFrontendSettings;
import dev.portico.operator.ingress.nginx.NginxRules;
import dev.portico.operator.ingress.nginx.NginxSettings;
import dev.portico.operator.ingress.translate.AnnotationRule.Effect;
import dev.portico.operator.ingress.translate.RouteRestrictions.Refusal;
import dev.portico.operator.loadbalancer.classes.ProviderCapabilities;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.CapabilityCheck;
import dev.portico.routing.ClusterView;
import dev.portico.routing.Feature;
import dev.portico.routing.RouteFilters;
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
import java.util.stream.Stream;

/** Turns an Ingress into a RouteTable. A fault costs only the routes that it touches. */
public final class IngressTranslator {
  private IngressTranslator() {}

  /** The previous table supplies what must outlast a missing object or an absence of pods. */
  public static IngressTranslation translate(
      Ingress ingress,
      LoadBalancerClass loadBalancerClass,
      Optional<RouteTableSpec> previous,
      ClusterView cluster,
      Instant now) {
    LoadBalancerClassSpec classSpec = loadBalancerClass.getSpec();
    List<Problem> problems = new ArrayList<>();
    Optional<Attachment> attachment =
        LoadBalancerPlacement.of(ingress, loadBalancerClass, problems::add);
    if (attachment.isEmpty()) {
      return new IngressTranslation(unplaced(ingress), Map.of(), problems, Map.of());
    }
    RouteSettings settings = RouteSettings.of(ingress);
    TranslationContext context =
        new TranslationContext(
            ingress,
            attachment.get(),
            classSpec,
            settings,
            settings.access().resolve(ingress, classSpec, cluster),
            NginxSettings.of(ingress, classSpec, cluster),
            cluster,
            previous,
            problems,
            new HashMap<>());
    GkeFrontendSettings.Result frontend =
        GkeFrontendSettings.of(ingress, previous, classSpec, cluster);
    problems.addAll(frontend.problems());
    problems.addAll(settings.problems());
    Stream.of(context.access(), context.nginx().requested())
        .forEach(each -> problems.addAll(each.problems()));
    ForeignSettings foreign = new ForeignSettings(context);
    if (foreign.refusals(Effect.CANARY).has(Effect.CANARY) || isUnusableCanary(context)) {
      // It holds nothing, so its age cannot cost the main Ingress a path, a host or a certificate.
      return new IngressTranslation(
          RouteTableSpec.empty(source(ingress), List.of(attachment.get())),
          Map.of(),
          problems,
          Map.of());
    }
    Map<ObjectKey, TlsKeyPair> keyPairs = new TreeMap<>();
    RouteTableSpec asked =
        context.nginx().isCanary()
            ? canary(context, foreign)
            : routes(context, frontend, foreign, keyPairs, now);
    reportOverridden(asked, context);
    CapabilityCheck.Result fitted =
        CapabilityCheck.fit(
            asked,
            ProviderCapabilities.of(classSpec),
            classSpec,
            feature -> origin(feature, context, loadBalancerClass));
    problems.addAll(fitted.problems());
    if (classSpec.gcp() != null) {
      IngressAdoption.ingressGceConflict(ingress, cluster).ifPresent(problems::add);
    }
    return new IngressTranslation(
        fitted.spec(), keyPairs, problems.stream().distinct().toList(), context.origins());
  }

  /** Adds the key pairs to serve to the given map. */
  private static RouteTableSpec routes(
      TranslationContext context,
      GkeFrontendSettings.Result frontend,
      ForeignSettings foreign,
      Map<ObjectKey, TlsKeyPair> keyPairs,
      Instant now) {
    Ingress ingress = context.ingress();
    LoadBalancerClassSpec classSpec = context.classSpec();
    List<Problem> own = new ArrayList<>(AnnotationNameCheck.problems(ingress, classSpec));
    PlainHttpChoice https =
        own.stream().anyMatch(problem -> problem.has(Reason.PLAIN_HTTP_REFUSED))
            ? PlainHttpChoice.REFUSED
            : PlainHttpChoice.of(context, frontend, foreign);
    if (classSpec.haproxy() != null) {
      own.addAll(ExposureLimits.of(context, https.treatment(), classSpec.haproxy()));
    }
    List<RouteFilter> filters = filters(context, https, own);
    context.problems().addAll(own);

    BackendTranslator backends = new BackendTranslator(context);
    RuleTranslator paths =
        new RuleTranslator(
            context, backends, foreign, https.treatment(), refusals(context, own, foreign));
    List<RouteRule> written = paths.translate();
    NginxRules nginx = new NginxRules(context.nginx(), filters, paths.hosts());
    List<RouteRule> rules = nginx.apply(written);
    List<RouteStream> streams = nginx.streams(written);
    context.problems().addAll(context.nginx().requested().problems());
    context.problems().addAll(foreign.warnings());

    List<Tls> certificates =
        new TlsTranslator(context, rules, https.treatment(), now).translate(keyPairs);
    if (keyPairs.isEmpty()
        && !frontend.cloud().hasCertificates()
        && !hasDefaultCertificate(ingress, classSpec)) {
      reportNoCertificate(https.treatment(), context);
    }
    List<BackendSettings> settings = backends.settingsFor(rules);
    List<ServiceBackend> used = rules.stream().flatMap(RouteRule::services).toList();
    context.nginx().backends().unusedSecret(used).ifPresent(context::report);
    context
        .nginx()
        .backends()
        .keyPairSecret()
        .filter(
            unused ->
                settings.stream()
                    .anyMatch(
                        each -> each.connection() != null && each.connection().keyPair() != null))
        .ifPresent(
            secret ->
                context
                    .cluster()
                    .secret(secret)
                    .flatMap(found -> TlsKeyPair.parse(found).ifValid())
                    .ifPresent(pair -> keyPairs.putIfAbsent(secret, pair)));
    return new RouteTableSpec(
            source(ingress),
            List.of(context.attachment()),
            rules,
            filters,
            streams,
            certificates,
            settings,
            classSpec.gcp() == null ? null : frontend.cloud(),
            paths.unservedHosts(),
            paths.closedHosts())
        .withHostPolicy(nginx.hostPolicy(context.access().forHosts()));
  }

  /**
   * Portico's own annotations come last, and so win. A problem with the two together closes the
   * routes.
   */
  private static List<RouteFilter> filters(
      TranslationContext context, PlainHttpChoice https, List<Problem> problems) {
    NginxSettings nginx = context.nginx();
    RouteFilter.Hsts hsts =
        Optional.ofNullable(context.classSpec().defaultsOrNone().hsts())
            .or(nginx::defaultHsts)
            .orElse(null);
    List<RouteFilter> own =
        Stream.concat(
                context.settings().filters(https.filter(), hsts).stream(),
                context.access().forRoutes().stream())
            .toList();
    List<RouteFilter> all =
        nginx.requested().forRoutes().isEmpty() ? own : nginx.requested().forRoutes();
    if (!nginx.requested().forRoutes().isEmpty()) {
      for (RouteFilter filter : own) {
        all = FilterLists.with(all, filter);
      }
      RouteFilters.parse(all)
          .orReport(
              fault ->
                  problems.add(
                      Reason.PROTECTION_NOT_ENFORCED.at(
                          context.field("metadata.annotations"),
                          "with those for ingress-nginx, a setting "
                              + fault
                              + ", so every route answers 503",
                          "Keep each setting in one of the two dialects")));
    }
    return context.settings().access().isSatisfiedByAny() || nginx.isSatisfiedByAny()
        ? FilterLists.satisfiedByAny(all)
        : all;
  }

  private static RouteTableSpec canary(TranslationContext context, ForeignSettings foreign) {
    BackendTranslator backends = new BackendTranslator(context);
    List<RouteRule> rules =
        new RuleTranslator(
                context, backends, foreign, PlainHttp.SERVE, refusals(context, List.of(), foreign))
            .translate().stream().filter(rule -> rule.origin() != null).toList();
    context.problems().addAll(foreign.warnings());
    return RouteTableSpec.empty(source(context.ingress()), List.of(context.attachment()))
        .withRouting(
            rules,
            context.nginx().requested().forRoutes().stream()
                .filter(filter -> filter.canary() != null)
                .toList(),
            List.of(),
            backends.settingsFor(rules));
  }

  /**
   * A canary has the main Ingress's filters, so one of Portico's own annotations would be dropped.
   * The cause is reported.
   */
  private static boolean isUnusableCanary(TranslationContext context) {
    Optional<String> own =
        context.ingress().getMetadata().getAnnotations().keySet().stream()
            .sorted()
            .filter(
                key ->
                    context.nginx().isCanary()
                        && key.startsWith(StoredNames.GROUP + "/")
                        && !StoredNames.INGRESS_ANNOTATIONS.contains(key)
                        && !List.of(
                                OwnAnnotations.GROUP,
                                OwnAnnotations.AFFINITY,
                                OwnAnnotations.PATH_MATCH)
                            .contains(key))
            .findFirst();
    own.ifPresent(
        key ->
            context.report(
                Reason.UNSUPPORTED_ANNOTATION.at(
                    ObjectField.annotation(context.ingress(), key),
                    "a canary has the main Ingress's settings and none of its own, so it is not"
                        + " served",
                    "Move this annotation to the main Ingress")));
    return own.isPresent()
        || context.nginx().requested().faults().stream()
            .anyMatch(fault -> fault.cost() == OwnAnnotation.IfInvalid.NOT_SERVED);
  }

  /** A table that serves nothing, and is there to hold the conditions that say why. */
  public static RouteTableSpec unplaced(Ingress ingress) {
    return RouteTableSpec.empty(source(ingress), List.of());
  }

  /** The Ingress's table, not yet stored. */
  public static RouteTable table(Ingress ingress, RouteTableSpec spec) {
    ObjectMeta owner = ingress.getMetadata();
    RouteTable table = new RouteTable();
    table.setMetadata(
        new ObjectMetaBuilder()
            .withNamespace(owner.getNamespace())
            .withName(owner.getName())
            .addToLabels(StoredNames.MANAGED_BY_LABEL, StoredNames.MANAGED_BY)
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

  /** What no annotation has asked for comes from the class. */
  private static CapabilityCheck.Origin origin(
      Feature feature, TranslationContext context, LoadBalancerClass loadBalancerClass) {
    ObjectField field =
        OwnAnnotations.askingFor(feature, context.ingress())
            .map(key -> ObjectField.annotation(context.ingress(), key))
            .or(() -> context.access().askingFor(feature))
            .or(() -> context.nginx().requested().askingFor(feature))
            .orElse(ObjectField.of(loadBalancerClass, "spec.defaults"));
    return new CapabilityCheck.Origin(field, field.key());
  }

  private static void reportOverridden(RouteTableSpec spec, TranslationContext context) {
    spec.backends().stream()
        .filter(
            backend ->
                context.settings().hasResponseTimeout()
                    && backend.traffic().timeoutSeconds() != null)
        .map(
            backend ->
                Reason.NO_EFFECT.at(
                    ObjectField.annotation(context.ingress(), OwnAnnotations.RESPONSE_TIMEOUT),
                    "the BackendConfig of Service " + backend.service() + " overrides it there",
                    "Remove one of the two"))
        .forEach(context::report);
    List<String> weighted =
        context.settings().weights().stream().map(RouteSettings.Weight::service).toList();
    if (!weighted.isEmpty()
        && RuleTranslator.backendsOf(context.ingress())
            .noneMatch(backend -> weighted.contains(backend.getName()))) {
      context.report(
          Reason.NO_EFFECT.at(
              ObjectField.annotation(context.ingress(), OwnAnnotations.WEIGHTS),
              "no path leads to any of these Services",
              "List the Service of a path too, with the weight 0 if it should get nothing"));
    }
  }

  private static RouteRestrictions refusals(
      TranslationContext context, List<Problem> own, ForeignSettings foreign) {
    Stream<Refusal> invalid =
        Stream.of(
                context.settings().faults().stream()
                    .map(
                        fault ->
                            new RequestedFilters.Fault(
                                fault.annotation().ifInvalid(), fault.problem())),
                context.access().faults().stream(),
                context.nginx().requested().faults().stream())
            .flatMap(faults -> faults)
            .flatMap(
                fault ->
                    effectOf(fault.cost())
                        .map(effect -> new Refusal(effect, fault.problem()))
                        .stream());
    return new RouteRestrictions(invalid.toList())
        .and(
            RouteRestrictions.of(
                Effect.PROTECTS_PATH,
                own.stream()
                    .filter(problem -> problem.has(Reason.PROTECTION_NOT_ENFORCED))
                    .toList()))
        .and(
            foreign.refusals(
                Effect.PROTECTS_HOST,
                Effect.PROTECTS_PATH,
                Effect.REDIRECTS_ROOT,
                Effect.ADDS_HOSTS));
  }

  private static Optional<Effect> effectOf(OwnAnnotation.IfInvalid cost) {
    return switch (cost) {
      case IGNORED, CORS_OFF, REFUSES_HTTP -> Optional.empty();
      case PROTECTS -> Optional.of(Effect.PROTECTS_PATH);
      case PROTECTS_HOST -> Optional.of(Effect.PROTECTS_HOST);
      case MISROUTES -> Optional.of(Effect.CHANGES_DESTINATION);
      case NOT_SERVED -> Optional.of(Effect.CONDITION);
    };
  }

  private static void reportNoCertificate(PlainHttp plainHttp, TranslationContext context) {
    if (context.settings().disallowsHttp()) {
      context.report(
          Reason.NO_USABLE_PROTOCOL.at(
              ObjectField.annotation(context.ingress(), OwnAnnotations.ALLOW_HTTP),
              "HTTP is off and there is no usable certificate, so no client can connect safely",
              "Add a valid Secret under spec.tls, or allow HTTP"));
    } else if (plainHttp == PlainHttp.REDIRECT && context.classSpec().gcp() != null) {
      context.report(
          Reason.NO_USABLE_PROTOCOL.at(
              context.field("spec.tls"),
              "HTTP is redirected and there is no certificate, so nothing answers on port 443",
              "Add a valid Secret, or turn the redirect off"));
    }
  }

  private static boolean hasDefaultCertificate(Ingress ingress, LoadBalancerClassSpec classSpec) {
    return TlsTranslator.secretsOf(ingress).isEmpty()
        && classSpec.haproxy() != null
        && classSpec.haproxy().defaultCertificate() != null;
  }

  private static RouteTableSpec.Source source(Ingress ingress) {
    return new RouteTableSpec.Source(
        ingress.getKind(),
        requireNonNullElse(ingress.getMetadata().getCreationTimestamp(), Instant.EPOCH.toString()));
  }
}
