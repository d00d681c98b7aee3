package dev.portico.operator.ingress.translate;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.Attachment;
import dev.portico.api.LoadBalancerClass;
import dev.portico.api.LoadBalancerClassSpec;
import dev.portico.api.LoadBalancerClassSpec.HttpsRedirect;
import dev.portico.api.PlainHttp;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteRule;
import dev.portico.api.RouteTable;
import dev.portico.api.RouteTableSpec;
import dev.portico.api.RouteTableSpec.Tls;
import dev.portico.api.StoredNames;
import dev.portico.operator.ingress.annotations.OwnAnnotation;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.operator.ingress.annotations.RouteSettings;
import dev.portico.operator.ingress.gke.GkeFrontendSettings;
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
            cluster,
            previous,
            problems,
            new HashMap<>());
    GkeFrontendSettings.Result frontend =
        GkeFrontendSettings.of(ingress, previous, classSpec, cluster);
    problems.addAll(frontend.problems());
    problems.addAll(settings.problems());
    ForeignSettings foreign = new ForeignSettings(context);
    if (foreign.refusals(Effect.CANARY).has(Effect.CANARY)) {
      // It holds nothing, so its age cannot cost the main Ingress a path, a host or a certificate.
      return new IngressTranslation(
          RouteTableSpec.empty(source(ingress), List.of(attachment.get())),
          Map.of(),
          problems,
          Map.of());
    }
    List<Problem> own = new ArrayList<>(AnnotationNameCheck.problems(ingress, classSpec));
    PlainHttp plainHttp =
        own.stream().anyMatch(problem -> problem.has(Reason.PLAIN_HTTP_REFUSED))
            ? PlainHttp.REFUSE
            : plainHttp(context, frontend, foreign);
    if (classSpec.haproxy() != null) {
      own.addAll(ExposureLimits.of(ingress, settings, plainHttp, classSpec.haproxy()));
    }
    problems.addAll(own);
    BackendTranslator backends = new BackendTranslator(context);
    RuleTranslator paths =
        new RuleTranslator(context, backends, foreign, plainHttp, refusals(settings, own, foreign));
    List<RouteRule> rules = paths.translate();
    problems.addAll(foreign.warnings());
    Map<ObjectKey, TlsKeyPair> keyPairs = new TreeMap<>();
    List<Tls> certificates = new TlsTranslator(context, rules, plainHttp, now).translate(keyPairs);
    if (keyPairs.isEmpty()
        && !frontend.cloud().hasCertificates()
        && !hasDefaultCertificate(ingress, classSpec)) {
      reportNoCertificate(plainHttp, context);
    }
    RouteTableSpec asked =
        new RouteTableSpec(
            source(ingress),
            List.of(attachment.get()),
            rules,
            settings.filters(requireHttps(plainHttp, frontend), classSpec.defaultsOrNone().hsts()),
            List.of(),
            certificates,
            backends.settingsFor(rules),
            classSpec.gcp() == null ? null : frontend.cloud(),
            paths.unservedHosts(),
            paths.closedHosts());
    reportOverridden(asked, context);
    CapabilityCheck.Result fitted =
        CapabilityCheck.fit(
            asked,
            ProviderCapabilities.of(classSpec),
            classSpec,
            feature -> origin(feature, ingress, loadBalancerClass));
    problems.addAll(fitted.problems());
    if (classSpec.gcp() != null) {
      IngressAdoption.ingressGceConflict(ingress, cluster).ifPresent(problems::add);
    }
    return new IngressTranslation(
        fitted.spec(), keyPairs, problems.stream().distinct().toList(), context.origins());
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

  /**
   * The Ingress's own annotations come first, then its FrontendConfig, other controllers'
   * annotations and the class. A FrontendConfig's redirect holds unless HTTP is off altogether.
   */
  private static PlainHttp plainHttp(
      TranslationContext context, GkeFrontendSettings.Result frontend, ForeignSettings foreign) {
    Optional<PlainHttp> own = context.settings().plainHttp();
    if (own.filter(each -> each != PlainHttp.SERVE).isPresent()) {
      return own.get();
    }
    if (frontend.redirectCode().isPresent() || frontend.mayRedirect()) {
      return frontend.redirectCode().isPresent() ? PlainHttp.REDIRECT : PlainHttp.REFUSE;
    }
    return own.or(() -> Optional.of(foreign.plainHttp()).filter(each -> each != PlainHttp.SERVE))
        .orElseGet(
            () -> redirectsByDefault(context, frontend) ? PlainHttp.REDIRECT : PlainHttp.SERVE);
  }

  private static boolean redirectsByDefault(
      TranslationContext context, GkeFrontendSettings.Result frontend) {
    HttpsRedirect wanted = context.classSpec().defaultsOrNone().httpsRedirect();
    return wanted == HttpsRedirect.ALWAYS
        || (wanted == HttpsRedirect.WITH_TLS
            && (!context.ingress().getSpec().getTls().isEmpty()
                || frontend.cloud().hasCertificates()));
  }

  /** What no annotation has asked for comes from the class. */
  private static CapabilityCheck.Origin origin(
      Feature feature, Ingress ingress, LoadBalancerClass loadBalancerClass) {
    return OwnAnnotations.askingFor(feature, ingress)
        .map(key -> new CapabilityCheck.Origin(ObjectField.annotation(ingress, key), key))
        .orElse(
            new CapabilityCheck.Origin(
                ObjectField.of(loadBalancerClass, "spec.defaults"), "spec.defaults"));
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
      RouteSettings settings, List<Problem> own, ForeignSettings foreign) {
    Stream<Refusal> invalid =
        settings.faults().stream()
            .flatMap(
                fault ->
                    effectOf(fault.annotation().ifInvalid())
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

  private static Optional<RouteFilter.RequireHttps> requireHttps(
      PlainHttp plainHttp, GkeFrontendSettings.Result frontend) {
    return plainHttp == PlainHttp.SERVE
        ? Optional.empty()
        : Optional.of(
            new RouteFilter.RequireHttps(
                plainHttp == PlainHttp.REDIRECT, frontend.redirectCode().orElse(null)));
  }

  private static Optional<Effect> effectOf(OwnAnnotation.IfInvalid cost) {
    return switch (cost) {
      case IGNORED, CORS_OFF, REFUSES_HTTP -> Optional.empty();
      case PROTECTS -> Optional.of(Effect.PROTECTS_PATH);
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
