package dev.portico.diagnosis.url;

import dev.portico.api.Field;
import dev.portico.api.Names;
import dev.portico.api.ObjectKey;
import dev.portico.api.Problem;
import dev.portico.api.ProblemText;
import dev.portico.api.Reason;
import dev.portico.api.RouteTableSpec;
import dev.portico.diagnosis.Front;
import dev.portico.diagnosis.Seen;
import dev.portico.diagnosis.Viewpoint;
import dev.portico.diagnosis.Words;
import dev.portico.report.Link;
import dev.portico.routing.Host;
import dev.portico.tls.KeyPairChoice;
import dev.portico.tls.TlsKeyPair;
import io.fabric8.kubernetes.api.model.Secret;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Optional;
import java.util.stream.Stream;

/** The certificate that a client is shown for the host, and whether it can accept it. */
record CertificateLink(Viewpoint view, Routing routing, Front front, String host) {
  private static final String NAME = "certificate";
  private static final Duration SOON = Duration.ofDays(14);

  Link link() {
    if (routing.inferred()) {
      return Link.unknown(NAME, "Only the Ingress's RouteTable says which is presented.");
    }
    return front
        .router()
        .keyPair(host)
        .map(this::presented)
        .or(this::inCloud)
        .or(this::missing)
        .or(() -> front.defaultCertificate().map(this::presented))
        .orElseGet(this::none);
  }

  private Link presented(ObjectKey name) {
    Seen<Secret> secret = view.lookup().get(Secret.class, name);
    Seen<Secret> copy =
        view.lookup()
            .get(Secret.class, new ObjectKey(view.porticoNamespace(), Names.keyPairCopy(name)));
    KeyPairChoice choice =
        KeyPairChoice.of(
            new Field("Secret", name, ""),
            name,
            secret.first(),
            copy.first(),
            view.now(),
            "a self-signed certificate is served");
    // Without the operator's copy, only a sound Secret tells what is being served.
    if (secret.isDenied() || (copy.isDenied() && choice.problem().isPresent())) {
      return reported(name);
    }
    Optional<Link> fault =
        choice
            .problem()
            .map(problem -> ProblemText.of(problem.message()))
            .map(
                text ->
                    Link.broken(
                        NAME,
                        choice.problem().orElseThrow().reason(),
                        capitalized(text.fault()),
                        text.remedy()));
    if (choice
        .keyPair()
        .filter(keyPair -> KeyPairChoice.isCurrent(keyPair, view.now()))
        .isEmpty()) {
      return fault.orElseThrow();
    }
    TlsKeyPair keyPair = choice.keyPair().get();
    if (Host.parse(host).ifValid().filter(keyPair::lists).isEmpty()) {
      return Link.broken(
          NAME,
          Reason.CERTIFICATE_NAME_MISMATCH.code(),
          "The certificate in Secret "
              + name
              + " is for "
              + (keyPair.names().isEmpty() ? "no DNS name" : Words.join(keyPair.names()))
              + ", so clients refuse it for "
              + host
              + ".",
          "Issue one with that name among its subject alternative names.");
    }
    String until = LocalDate.ofInstant(keyPair.notAfter(), ZoneOffset.UTC).toString();
    return fault
        .map(Link::asWarning)
        .orElseGet(
            () ->
                keyPair.notAfter().isBefore(view.now().plus(SOON))
                    ? Link.broken(
                            NAME,
                            "CertificateExpiring",
                            "The certificate in Secret " + name + " expires on " + until + ".",
                            "Renew it.")
                        .asWarning()
                    : Link.ok(NAME, "Secret " + name + ", valid until " + until));
  }

  /** Goes by what the operator says of the Secret. */
  private Link reported(ObjectKey name) {
    if (front.router().keyPair(host).isEmpty()) {
      return Link.unknown(
          NAME, "The class's default is presented, and you may not read Secret " + name + ".");
    }
    Optional<Problem> mismatch =
        problems()
            .filter(problem -> problem.has(Reason.CERTIFICATE_NAME_MISMATCH))
            .filter(problem -> problem.message().contains(" does not list " + host + ","))
            .findFirst();
    return mismatch
        .or(() -> about(name))
        .map(
            problem ->
                KeyPairChoice.keepsLastGood(problem)
                    ? Link.broken(NAME, problem).asWarning()
                    : Link.broken(NAME, problem))
        .orElseGet(
            () -> Link.ok(NAME, "Secret " + name + ", in which the operator finds no fault"));
  }

  private Optional<Link> inCloud() {
    return front
        .cloudCertificate(host)
        .map(
            name ->
                problems()
                    .filter(problem -> view.live() && problem.has(Reason.CERTIFICATE_PENDING))
                    .findFirst()
                    .map(problem -> Link.broken(NAME, problem))
                    .orElseGet(() -> Link.ok(NAME, name)));
  }

  /** One was asked for, and has never been usable. */
  private Optional<Link> missing() {
    return front.holders(host).stream()
        .flatMap(
            table ->
                front.table(table).getSpec().certificates().stream()
                    .filter(RouteTableSpec.Tls::missing)
                    .filter(
                        tls ->
                            Host.candidates(host).stream()
                                .map(Host::name)
                                .anyMatch(tls.hosts()::contains))
                    .map(tls -> table.sibling(tls.secretName())))
        .flatMap(secret -> about(secret).stream())
        .findFirst()
        .map(problem -> Link.broken(NAME, problem));
  }

  private Link none() {
    if (front.spec().isEmpty()) {
      return Link.unknown(
          NAME, "No Ingress gives " + host + " one, and the class may have a default.");
    }
    boolean cloud = front.spec().get().gcp() != null;
    return Link.broken(
        NAME,
        "NoCertificate",
        "No certificate is given for "
            + host
            + (cloud ? "." : ", so clients get a self-signed one."),
        "List the host under spec.tls of its Ingress, with a secretName.");
  }

  private Optional<Problem> about(ObjectKey secret) {
    return problems()
        .filter(problem -> problem.message().contains("Secret " + secret + " "))
        .findFirst();
  }

  private Stream<Problem> problems() {
    return front.tables().keySet().stream()
        .flatMap(table -> Problem.about(Reason.Topic.CERTIFICATES, front.problems(table)).stream())
        .filter(
            problem ->
                !problem.has(Reason.CERTIFICATE_PENDING)
                    || front.holders(host).stream()
                        .anyMatch(table -> front.problems(table).contains(problem)));
  }

  private static String capitalized(String text) {
    return Character.toUpperCase(text.charAt(0)) + text.substring(1);
  }
}
