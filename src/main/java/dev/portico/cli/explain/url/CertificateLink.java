package dev.portico.cli.explain.url;

import dev.portico.api.StoredNames;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.LoadBalancerView;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.cli.report.ChainLink;
import dev.portico.cli.report.StoredMessages;
import dev.portico.cli.report.Wording;
import dev.portico.problem.ConditionTypes;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.problem.ProblemText;
import dev.portico.problem.Reason;
import dev.portico.routing.Host;
import dev.portico.tls.KeyPairChoice;
import dev.portico.tls.TlsKeyPair;
import io.fabric8.kubernetes.api.model.Secret;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The certificate that a client is shown for the host, and whether it can accept it. */
record CertificateLink(
    DiagnosisContext context, VisibleRoutes visible, LoadBalancerView loadBalancer, String host) {
  private static final String NAME = "certificate";
  private static final Duration SOON = Duration.ofDays(14);

  ChainLink link() {
    if (visible.inferred()) {
      return ChainLink.unknown(NAME, "Only the Ingress's RouteTable says which is presented.");
    }
    return loadBalancer
        .router()
        .keyPair(host)
        .map(this::presented)
        .or(this::inCloud)
        .or(this::missing)
        .or(() -> loadBalancer.defaultCertificate().map(this::presented))
        .orElseGet(this::none);
  }

  private ChainLink presented(ObjectKey name) {
    ReadResult<Secret> secret = context.lookup().get(Secret.class, name);
    ObjectKey copyKey = new ObjectKey(context.porticoNamespace(), StoredNames.keyPairCopy(name));
    ReadResult<Secret> copy = context.lookup().get(Secret.class, copyKey);
    KeyPairChoice choice =
        KeyPairChoice.of(
            new ObjectField("Secret", name, ""),
            name,
            secret.first(),
            copy.first(),
            context.now(),
            "a self-signed certificate is served");
    // Without the operator's copy, what is served is known only if the Secret is valid.
    if (secret.isDenied() || (copy.isDenied() && choice.problem().isPresent())) {
      return reported(name);
    }
    Optional<ChainLink> fault = choice.problem().map(CertificateLink::withoutField);
    if (choice
        .keyPair()
        .filter(keyPair -> KeyPairChoice.isCurrent(keyPair, context.now()))
        .isEmpty()) {
      return fault.orElseThrow();
    }
    TlsKeyPair keyPair = choice.keyPair().get();
    if (Host.parse(host).ifValid().filter(keyPair::lists).isEmpty()) {
      return ChainLink.broken(
          NAME,
          Reason.CERTIFICATE_NAME_MISMATCH.code(),
          "The certificate in Secret "
              + name
              + " is for "
              + (keyPair.names().isEmpty() ? "no DNS name" : Wording.join(keyPair.names()))
              + ", so clients refuse it for "
              + host
              + ".",
          "Issue one with that name among its subject alternative names.");
    }
    String until = LocalDate.ofInstant(keyPair.notAfter(), ZoneOffset.UTC).toString();
    String expiry = "The certificate in Secret " + name + " expires on " + until + ".";
    return fault
        .map(ChainLink::asWarning)
        .orElse(
            keyPair.notAfter().isBefore(context.now().plus(SOON))
                ? ChainLink.warning(NAME, "CertificateExpiring", expiry, "Renew it.")
                : ChainLink.ok(NAME, "Secret " + name + ", valid until " + until));
  }

  /** Uses the problems that the operator has reported, for a Secret that cannot be checked here. */
  private ChainLink reported(ObjectKey name) {
    if (loadBalancer.router().keyPair(host).isEmpty()) {
      return ChainLink.unknown(
          NAME, "The class's default is presented, and you may not read Secret " + name + ".");
    }
    Optional<Problem> mismatch =
        problems()
            .filter(problem -> problem.has(Reason.CERTIFICATE_NAME_MISMATCH))
            .filter(problem -> problem.message().contains(" does not list " + host + ","))
            .findFirst();
    return mismatch
        .or(() -> problemAbout(name))
        .map(
            problem ->
                KeyPairChoice.keepsLastGood(problem)
                    ? ChainLink.broken(NAME, problem).asWarning()
                    : ChainLink.broken(NAME, problem))
        .orElseGet(
            () -> ChainLink.ok(NAME, "Secret " + name + ", in which the operator finds no fault"));
  }

  private Optional<ChainLink> inCloud() {
    return loadBalancer
        .cloudCertificate(host)
        .map(
            name ->
                problems()
                    .filter(problem -> context.live() && problem.has(Reason.CERTIFICATE_PENDING))
                    .findFirst()
                    .map(problem -> ChainLink.broken(NAME, problem))
                    .orElseGet(() -> ChainLink.ok(NAME, name)));
  }

  /** The link for a Secret that an Ingress names, but that has never been usable. */
  private Optional<ChainLink> missing() {
    List<String> hosts = Host.candidates(host).stream().map(Host::name).toList();
    return loadBalancer.holders(host).stream()
        .flatMap(
            table ->
                loadBalancer.table(table).getSpec().certificates().stream()
                    .filter(tls -> tls.missing() && !Collections.disjoint(hosts, tls.hosts()))
                    .map(tls -> table.sibling(tls.secretName())))
        .flatMap(secret -> problemAbout(secret).stream())
        .findFirst()
        .map(problem -> ChainLink.broken(NAME, problem));
  }

  private ChainLink none() {
    if (loadBalancer.spec().isEmpty()) {
      return ChainLink.unknown(
          NAME, "No Ingress gives " + host + " one, and the class may have a default.");
    }
    boolean cloud = loadBalancer.spec().get().gcp() != null;
    return ChainLink.broken(
        NAME,
        "NoCertificate",
        "No certificate is given for "
            + host
            + (cloud ? "." : ", so clients get a self-signed one."),
        "List the host under spec.tls of its Ingress, with a secretName.");
  }

  private Optional<Problem> problemAbout(ObjectKey secret) {
    return problems()
        .filter(problem -> problem.message().contains("Secret " + secret + " "))
        .findFirst();
  }

  private Stream<Problem> problems() {
    return loadBalancer.tables().keySet().stream()
        .flatMap(
            table ->
                Problem.about(ConditionTypes.CERTIFICATES_VALID, loadBalancer.problems(table))
                    .stream())
        .filter(
            problem ->
                !problem.has(Reason.CERTIFICATE_PENDING)
                    || loadBalancer.holders(host).stream()
                        .anyMatch(table -> loadBalancer.problems(table).contains(problem)));
  }

  /** Leaves out the field, since the problem's own sentence names the Secret. */
  private static ChainLink withoutField(Problem problem) {
    ProblemText text = StoredMessages.partsOf(problem);
    String fault = Character.toUpperCase(text.fault().charAt(0)) + text.fault().substring(1);
    return ChainLink.broken(NAME, problem.reason(), fault, text.remedy());
  }
}
