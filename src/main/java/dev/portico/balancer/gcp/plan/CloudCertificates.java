package dev.portico.balancer.gcp.plan;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.api.CloudFrontEnd;
import dev.portico.api.Field;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.Reason;
import dev.portico.api.gke.GkeAnnotations;
import dev.portico.routing.Host;
import dev.portico.routing.Router;
import dev.portico.tls.TlsKeyPair;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The certificates for the HTTPS proxy. One is attached only once the cloud is known to have it,
 * since a single bad one would stop every later change to the proxy.
 */
final class CloudCertificates {
  private static final int MAX_CHAIN = 5;

  private final Sheet sheet;
  private final Site site;
  private final Router router;
  private final Set<String> attached = new TreeSet<>();
  private final Set<String> chosen = new LinkedHashSet<>();
  private final Set<String> lingering = new TreeSet<>();

  /** Those that need no predecessor any more. */
  private final Set<String> complete = new HashSet<>();

  private boolean anyPending;

  CloudCertificates(Sheet sheet, Router router, List<Tenant> admitted) {
    this.sheet = sheet;
    this.site = sheet.site;
    this.router = router;
    sheet
        .snapshot
        .all(CloudKind.HTTPS_PROXY)
        .filter(proxy -> Site.haveOneRole(proxy.name(), CloudFront.httpsProxy(site, "")))
        .forEach(proxy -> attached.addAll(Specs.references(proxy.spec().path("sslCertificates"))));
    admitted.forEach(this::add);
  }

  boolean isAnyPending() {
    return anyPending;
  }

  /** The first is presented when no name matches. */
  List<String> names() {
    return Stream.concat(
            chosen.stream(),
            lingering.stream()
                .filter(old -> complete.stream().noneMatch(name -> Site.haveOneRole(name, old))))
        .distinct()
        .limit(CloudFrontEnd.MAX_CERTIFICATES)
        .toList();
  }

  ObjectNode reference(String name) {
    return Specs.external(site.path("sslCertificates", name));
  }

  private void add(Tenant tenant) {
    List<Sheet.Stage> stages = new ArrayList<>();
    if (tenant.table().isMeantFor(site.owner())) {
      tenant
          .frontEnd()
          .preSharedCertificates()
          .forEach(name -> stages.add(preShared(tenant, name)));
      tenant
          .frontEnd()
          .managedCertificates()
          .forEach(managed -> stages.add(managed(tenant, managed)));
      tenant.routing().held().stream()
          .flatMap(host -> Stream.ofNullable(router.hosts().get(host)))
          .flatMap(host -> host.keyPair().stream())
          .filter(tenant.routing().keyPairs()::containsValue)
          .distinct()
          .sorted(Comparator.comparing(tenant.table().keyPairSecrets()::indexOf))
          .forEach(secret -> stages.add(fromSecret(tenant, secret)));
    } else {
      // It moves to another load balancer, and keeps what it has here until it has arrived.
      stages.add(Sheet.Stage.PENDING);
    }
    if (stages.contains(Sheet.Stage.PENDING)) {
      attached.stream().filter(name -> !Site.isPorticos(name)).forEach(lingering::add);
    }
    if (stages.stream().anyMatch(stage -> stage != Sheet.Stage.DONE)) {
      attached.stream()
          .filter(
              name ->
                  sheet
                      .snapshot
                      .find(name)
                      .filter(old -> old.note(Notes.SERVES).equals(tenant.key().namespace()))
                      .isPresent())
          .forEach(lingering::add);
    }
  }

  /** Config Connector cannot look one up, so a proxy that serves nothing tries the name first. */
  private Sheet.Stage preShared(Tenant tenant, String name) {
    Optional<Problem> refusal =
        tenant.refusal(
            tenant.annotation(GkeAnnotations.PRE_SHARED),
            name,
            site.settings().certificates(),
            "spec.gcp.certificates",
            ", so it is not presented");
    if (refusal.isPresent()) {
      sheet.report(tenant.key(), refusal.get());
      return Sheet.Stage.DONE;
    }
    if (attached.contains(name)) {
      chosen.add(name);
      return Sheet.Stage.DONE;
    }
    ObjectNode spec = site.located().set("urlMapRef", Specs.named(UrlMaps.name(site)));
    spec.putArray("sslCertificates").add(reference(name));
    Wanted trial =
        sheet.want(
            Wanted.of(
                CloudKind.HTTPS_PROXY,
                site.name(CloudKind.HTTPS_PROXY, "trial-" + name, "trial " + name, ""),
                spec));
    return choose(name, sheet.follow(tenant.key(), trial));
  }

  private Sheet.Stage managed(Tenant tenant, CloudFrontEnd.Managed managed) {
    ObjectKey key = tenant.key().sibling(managed.name());
    String name =
        site.name(
            CloudKind.MANAGED_CERTIFICATE,
            key.toString(),
            key.toString(),
            String.join(",", managed.domains()));
    Field field = new Field("ManagedCertificate", key, "spec.domains");
    Optional<Problem> refusal =
        attached.contains(name) ? Optional.empty() : foreignName(field, "it", managed.domains());
    if (refusal.isPresent()) {
      sheet.report(tenant.key(), refusal.get());
      return Sheet.Stage.FAILED;
    }
    ObjectNode spec =
        Specs.with("projectRef", Specs.external(site.settings().project())).put("type", "MANAGED");
    spec.putObject("managed").set("domains", Specs.strings(managed.domains()));
    Wanted certificate =
        sheet.want(
            Wanted.of(CloudKind.MANAGED_CERTIFICATE, name, spec)
                .noting(Notes.SERVES, key.namespace()));
    Sheet.Stage stage = choose(name, sheet.follow(tenant.key(), certificate));
    boolean issued =
        sheet
            .snapshot
            .find(name)
            .filter(found -> !found.status().at("/observedState/expireTime").asText().isEmpty())
            .isPresent();
    if (stage != Sheet.Stage.DONE || issued) {
      return stage;
    }
    // Google issues it only once it is attached, so those before it stay attached beside it.
    complete.remove(name);
    sheet.report(
        tenant.key(),
        Reason.CERTIFICATE_PENDING.at(
            field,
            "Google has not issued certificate " + name + " yet",
            "Point each domain at the load balancer's address, and wait"));
    return Sheet.Stage.FAILED;
  }

  /** A cloud certificate cannot change, so each version has a Secret and a certificate. */
  private Sheet.Stage fromSecret(Tenant tenant, ObjectKey secret) {
    Optional<TlsKeyPair> parsed =
        sheet
            .snapshot
            .cluster()
            .keyPairCopy(secret)
            .flatMap(copy -> TlsKeyPair.parse(copy).ifValid());
    if (parsed.isEmpty()) {
      sheet.unserved.add(tenant.key());
      anyPending = true;
      return Sheet.Stage.PENDING;
    }
    TlsKeyPair keyPair = parsed.get();
    String name =
        site.name(CloudKind.CERTIFICATE, secret.toString(), secret.toString(), keyPair.chainPem());
    Optional<Problem> refusal =
        attached.contains(name) ? Optional.empty() : refusal(tenant, secret, keyPair);
    if (refusal.isPresent()) {
      sheet.report(tenant.key(), refusal.get());
      return Sheet.Stage.FAILED;
    }
    ObjectNode data = Specs.object();
    keyPair.secretData().forEach(data::put);
    Wanted copy =
        sheet.want(
            Wanted.of(
                CloudKind.SECRET,
                site.name(
                    CloudKind.SECRET, secret.toString(), secret.toString(), keyPair.chainPem()),
                data));
    ObjectNode spec = site.located();
    spec.set("certificate", Specs.fromSecret(copy.name(), TlsKeyPair.CERTIFICATE_KEY));
    spec.set("privateKey", Specs.fromSecret(copy.name(), TlsKeyPair.PRIVATE_KEY_KEY));
    Wanted certificate =
        sheet.want(
            Wanted.of(CloudKind.CERTIFICATE, name, spec).noting(Notes.SERVES, secret.namespace()));
    return choose(name, sheet.follow(tenant.key(), copy, certificate));
  }

  private Optional<Problem> refusal(Tenant tenant, ObjectKey secret, TlsKeyPair keyPair) {
    Field field = tenant.field("spec.tls");
    if (keyPair.chainPem().lines().filter(line -> line.startsWith("-----BEGIN")).count()
        > MAX_CHAIN) {
      return Optional.of(
          Reason.LIMIT_EXCEEDED.at(
              field,
              "Secret "
                  + secret
                  + " has a chain of more than the cloud's "
                  + MAX_CHAIN
                  + " certificates, so it is not presented",
              "Leave out the root, and any cross-signed certificates"));
    }
    return foreignName(field, "the certificate in Secret " + secret, keyPair.names());
  }

  /** The cloud picks a certificate by the names in it, and cannot be told otherwise. */
  private Optional<Problem> foreignName(Field field, String subject, List<String> names) {
    return names.stream()
        .flatMap(name -> Host.parse(name).ifValid().stream())
        .flatMap(host -> Stream.ofNullable(router.hosts().get(host)))
        .filter(host -> !host.namespaces().contains(field.object().namespace()))
        .findFirst()
        .map(
            host ->
                Reason.CERTIFICATE_NOT_USED.at(
                    field,
                    subject
                        + " lists "
                        + host.host()
                        + ", which belongs to another namespace, so it is not presented",
                    "Issue one without that name"));
  }

  private Sheet.Stage choose(String name, Sheet.Stage stage) {
    if (stage == Sheet.Stage.DONE || attached.contains(name)) {
      chosen.add(name);
      complete.add(name);
      return Sheet.Stage.DONE;
    }
    anyPending |= stage == Sheet.Stage.PENDING;
    return stage;
  }
}
