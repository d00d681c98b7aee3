package dev.portico.operator.loadbalancer.gcp.resources;

import dev.portico.api.CloudFrontEnd;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.Reason;
import dev.portico.routing.Host;
import dev.portico.routing.Router;
import dev.portico.tls.TlsKeyPair;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Chooses the certificates of the HTTPS proxy. One is attached only once the cloud is known to have
 * it, since a single bad one would stop every later change to the proxy.
 */
final class CloudCertificates {

  private final CloudPlanBuilder builder;
  private final CloudScope scope;
  private final CertificateObjects objects;
  private final Router router;
  private final Set<String> attached = new TreeSet<>();
  private final Set<String> chosen = new LinkedHashSet<>();
  private final Set<String> outgoing = new TreeSet<>();
  private final Set<String> refused = new HashSet<>();

  /** GKE's own for the same ManagedCertificates, which serve until Google has issued Portico's. */
  private final Set<String> fromGke = new LinkedHashSet<>();

  private final CloudNamePins pins;
  private final ManagedCertificateState issuance;
  private final CertificateOverlaps overlaps;
  private final boolean oneNamespace;

  /** Those that need no predecessor any more. */
  private final Set<String> complete = new HashSet<>();

  private boolean anyPending;

  CloudCertificates(
      CloudPlanBuilder builder, Router router, CloudNamePins pins, List<GroupMember> admitted) {
    this.builder = builder;
    this.scope = builder.scope;
    objects = new CertificateObjects(scope);
    this.router = router;
    builder
        .snapshot
        .all(CloudKind.HTTPS_PROXY)
        .filter(
            proxy ->
                CloudScope.haveSameRole(proxy.name(), ForwardingResources.httpsProxy(scope, "")))
        .forEach(
            proxy -> attached.addAll(JsonSpecs.references(proxy.spec().path("sslCertificates"))));
    this.pins = pins;
    issuance = new ManagedCertificateState(builder, attached);
    overlaps = new CertificateOverlaps(builder, router);
    oneNamespace = admitted.stream().map(each -> each.key().namespace()).distinct().count() == 1;
    overlaps.findCovered(admitted, attached, this::requested);
    admitted.forEach(this::add);
    outgoing.removeIf(
        name ->
            refused.contains(name)
                || builder
                    .snapshot
                    .find(name)
                    .flatMap(
                        old ->
                            overlaps.fault(
                                old.annotation(StateAnnotations.SERVES),
                                overlaps.namesIn(old),
                                true))
                    .isPresent());
    admitted.forEach(overlaps::reportShadowed);
  }

  /** The hosts that would get another namespace's certificate, and so are not served. */
  Set<Host> shadowedHosts() {
    return overlaps.shadowed.keySet();
  }

  boolean isAnyPending() {
    return anyPending;
  }

  /** The first is presented when no name matches. */
  List<String> names() {
    return Stream.of(
            chosen.stream(),
            outgoing.stream()
                .filter(
                    old -> complete.stream().noneMatch(name -> CloudScope.haveSameRole(name, old))),
            fromGke.stream())
        .flatMap(names -> names)
        .distinct()
        .limit(CloudFrontEnd.MAX_CERTIFICATES)
        .toList();
  }

  private void add(GroupMember member) {
    List<CloudPlanBuilder.Stage> stages = new ArrayList<>();
    if (member.table().isMeantFor(scope.owner())) {
      member
          .frontEnd()
          .preSharedCertificates()
          .forEach(name -> stages.add(preShared(member, name)));
      member
          .frontEnd()
          .managedCertificates()
          .forEach(managed -> stages.add(managed(member, managed)));
      secrets(member).forEach(secret -> stages.add(fromSecret(member, secret)));
    } else {
      // It moves to another load balancer, and keeps what it has here until it has arrived.
      stages.add(CloudPlanBuilder.Stage.PENDING);
    }
    // An old pre-shared certificate has no known owner. So it stays during Google's long wait only
    // if the load balancer serves one namespace.
    if (stages.contains(CloudPlanBuilder.Stage.PENDING) || (oneNamespace && awaitsGoogle(member))) {
      attached.stream().filter(name -> !CloudScope.isPorticos(name)).forEach(outgoing::add);
    }
    if (stages.stream().anyMatch(stage -> stage != CloudPlanBuilder.Stage.DONE)) {
      attached.stream()
          .filter(
              name ->
                  builder
                      .snapshot
                      .find(name)
                      .filter(
                          old ->
                              old.annotation(StateAnnotations.SERVES)
                                  .equals(member.key().namespace()))
                      .isPresent())
          .forEach(outgoing::add);
    }
  }

  private Stream<ObjectKey> secrets(GroupMember member) {
    return member.routing().held().stream()
        .flatMap(host -> Stream.ofNullable(router.hosts().get(host)))
        .flatMap(host -> host.keyPair().stream())
        .filter(member.routing().keyPairs()::containsValue)
        .distinct()
        .sorted(Comparator.comparing(member.table().keyPairSecrets()::indexOf));
  }

  /** Those that are attached or on their way, unless they overlap another namespace's hosts. */
  private Stream<CertificateOverlaps.Requested> requested(GroupMember member) {
    if (!member.table().isMeantFor(scope.owner())) {
      return Stream.empty();
    }
    Map<String, List<String>> names = new TreeMap<>();
    // What a pre-shared one lists cannot be read, but an administrator has pinned it.
    List<String> held =
        member.routing().held().stream()
            .filter(host -> !host.isAny() && !host.isWildcard())
            .map(Host::name)
            .toList();
    member.frontEnd().preSharedCertificates().stream()
        .filter(name -> pinProblem(member, name).filter(CloudNamePins::refuses).isEmpty())
        .forEach(name -> names.put(objects.trialName(name), held));
    member
        .frontEnd()
        .managedCertificates()
        .forEach(managed -> names.put(objects.managedName(member, managed), managed.domains()));
    secrets(member)
        .forEach(
            secret ->
                keyPair(secret)
                    .filter(keyPair -> !CertificateObjects.hasTooLongChain(keyPair))
                    .ifPresent(
                        keyPair -> names.put(objects.nameFor(secret, keyPair), keyPair.names())));
    return names.entrySet().stream()
        .filter(
            each -> builder.snapshot.find(each.getKey()).flatMap(ObservedObject::failure).isEmpty())
        .map(
            each ->
                new CertificateOverlaps.Requested(
                    member.key().namespace(), each.getValue(), isServedAlready(each.getKey())));
  }

  private Optional<Problem> pinProblem(GroupMember member, String name) {
    return pins.certificate(
        member,
        name,
        attached.contains(name)
            || builder
                .snapshot
                .find(objects.trialName(name))
                .filter(ObservedObject::isCreated)
                .isPresent());
  }

  /** Config Connector cannot look one up, so a proxy that serves nothing tries the name first. */
  private CloudPlanBuilder.Stage preShared(GroupMember member, String name) {
    Optional<Problem> problem = pinProblem(member, name);
    boolean madeByGke = member.hasFromGke(name);
    problem.filter(unused -> !madeByGke).ifPresent(each -> builder.report(member.key(), each));
    if (problem.filter(CloudNamePins::refuses).isPresent()) {
      refused.add(name);
      return CloudPlanBuilder.Stage.DONE;
    }
    if (attached.contains(name)) {
      (madeByGke ? fromGke : chosen).add(name);
      return CloudPlanBuilder.Stage.DONE;
    }
    DesiredObject trial = builder.want(objects.trialProxy(name));
    if (!madeByGke) {
      return choose(name, builder.track(member.key(), trial));
    }
    // Nobody asked for it, so nobody is told if GKE has deleted it.
    builder.tableSpecific.add(trial.name());
    if (builder.isDone(trial)) {
      fromGke.add(name);
    } else if (builder.snapshot.find(trial.name()).flatMap(ObservedObject::failure).isEmpty()) {
      anyPending = true;
    }
    return CloudPlanBuilder.Stage.DONE;
  }

  private CloudPlanBuilder.Stage managed(GroupMember member, CloudFrontEnd.Managed managed) {
    ObjectKey key = member.key().sibling(managed.name());
    String name = objects.managedName(member, managed);
    ObjectField field = new ObjectField("ManagedCertificate", key, "spec.domains");
    Optional<Problem> refusal = foreignName(field, "it", name, managed.domains());
    if (refusal.isPresent()) {
      builder.report(member.key(), refusal.get());
      return CloudPlanBuilder.Stage.FAILED;
    }
    String issued = issuance.annotation(name);
    DesiredObject certificate = objects.managed(member, managed);
    CloudPlanBuilder.Stage stage =
        choose(
            name,
            builder.track(
                member.key(),
                builder.want(
                    issued.isEmpty()
                        ? certificate
                        : certificate.withAnnotation(StateAnnotations.ISSUED, issued))));
    if (stage != CloudPlanBuilder.Stage.DONE || issuance.isActive(name)) {
      return stage;
    }
    // Google issues it only once it is attached, so those before it stay attached beside it.
    complete.remove(name);
    if (!issued.equals(ManagedCertificateState.NOT_ISSUED)) {
      return CloudPlanBuilder.Stage.FAILED;
    }
    builder.report(
        member.key(),
        Reason.CERTIFICATE_PENDING.at(
            field,
            "Google has not issued certificate " + name + " yet",
            "Point each domain at the load balancer's address, and wait"));
    return CloudPlanBuilder.Stage.FAILED;
  }

  private boolean awaitsGoogle(GroupMember member) {
    return member.frontEnd().managedCertificates().stream()
        .anyMatch(each -> !issuance.isActive(objects.managedName(member, each)));
  }

  /** A cloud certificate cannot change, so each version has a Secret and a certificate. */
  private CloudPlanBuilder.Stage fromSecret(GroupMember member, ObjectKey secret) {
    Optional<TlsKeyPair> parsed = keyPair(secret);
    if (parsed.isEmpty()) {
      builder.unserved.add(member.key());
      anyPending = true;
      return CloudPlanBuilder.Stage.PENDING;
    }
    TlsKeyPair keyPair = parsed.get();
    String name = objects.nameFor(secret, keyPair);
    Optional<Problem> refusal = refusal(member, secret, name, keyPair);
    if (refusal.isPresent()) {
      builder.report(member.key(), refusal.get());
      return CloudPlanBuilder.Stage.FAILED;
    }
    DesiredObject copy = builder.want(objects.secretCopy(secret, keyPair));
    DesiredObject certificate = builder.want(objects.selfManaged(secret, keyPair, copy.name()));
    return choose(name, builder.track(member.key(), copy, certificate));
  }

  private Optional<TlsKeyPair> keyPair(ObjectKey secret) {
    return builder
        .snapshot
        .cluster()
        .keyPairCopy(secret)
        .flatMap(copy -> TlsKeyPair.parse(copy).ifValid());
  }

  /** Whether this certificate, or one that it renews, is being served. */
  private boolean isServedAlready(String name) {
    return attached.stream().anyMatch(old -> CloudScope.haveSameRole(old, name))
        || builder.snapshot.wasServing(name);
  }

  private Optional<Problem> refusal(
      GroupMember member, ObjectKey secret, String name, TlsKeyPair keyPair) {
    ObjectField field = member.field("spec.tls");
    if (CertificateObjects.hasTooLongChain(keyPair)) {
      return Optional.of(
          Reason.LIMIT_EXCEEDED.at(
              field,
              "Secret "
                  + secret
                  + " has a chain of more than the cloud's "
                  + CertificateObjects.MAX_CHAIN
                  + " certificates, so it is not presented",
              "Leave out the root, and any cross-signed certificates"));
    }
    return foreignName(field, "the certificate in Secret " + secret, name, keyPair.names());
  }

  private Optional<Problem> foreignName(
      ObjectField field, String subject, String name, List<String> names) {
    return overlaps
        .fault(field.object().namespace(), names, isServedAlready(name))
        .map(
            fault ->
                Reason.CERTIFICATE_NOT_USED.at(
                    field, subject + " " + fault, "Issue one without that name"));
  }

  private CloudPlanBuilder.Stage choose(String name, CloudPlanBuilder.Stage stage) {
    if (stage == CloudPlanBuilder.Stage.DONE || attached.contains(name)) {
      chosen.add(name);
      complete.add(name);
      return CloudPlanBuilder.Stage.DONE;
    }
    anyPending |= stage == CloudPlanBuilder.Stage.PENDING;
    return stage;
  }
}
