package dev.portico.operator.ingress.translate;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.PlainHttp;
import dev.portico.api.RouteRule;
import dev.portico.api.RouteTableSpec.Tls;
import dev.portico.problem.ObjectField;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Reason;
import dev.portico.routing.Host;
import dev.portico.routing.RouteKey;
import dev.portico.tls.KeyPairChoice;
import dev.portico.tls.TlsKeyPair;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import io.fabric8.kubernetes.api.model.networking.v1.IngressTLS;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Translates spec.tls. */
public final class TlsTranslator {
  /** Counted over all entries. */
  public static final int MAX_HOSTS = 500;

  private final TranslationContext context;
  private final Set<Host> routed;

  /**
   * As in ingress-nginx, these get the first certificate that lists them, if no entry names them.
   */
  private final Set<Host> unlisted;

  private final PlainHttp plainHttp;
  private final Instant now;

  /** The hosts that an earlier entry has a key pair for. */
  private final Map<Host, String> covered = new HashMap<>();

  private int room = MAX_HOSTS;

  TlsTranslator(
      TranslationContext context, List<RouteRule> routes, PlainHttp plainHttp, Instant now) {
    this.context = context;
    this.routed = hostsOf(routes.stream().filter(rule -> !rule.isImplied()));
    this.unlisted =
        hostsOf(
            routes.stream()
                .filter(
                    rule ->
                        context.classSpec().gcp() == null
                            && (context.classSpec().ingressNginx() != null
                                || rule.role() == RouteRule.Role.UNLESS_HOST_SERVED)));
    this.plainHttp = plainHttp;
    this.now = now;
  }

  /** Every Secret that the Ingress names. An entry without one asks for the default certificate. */
  public static Set<ObjectKey> secretsOf(Ingress ingress) {
    return ingress.getSpec().getTls().stream()
        .map(tls -> requireNonNullElse(tls.getSecretName(), ""))
        .filter(name -> !name.isEmpty())
        .map(ObjectKey.of(ingress)::sibling)
        .collect(Collectors.toSet());
  }

  /** Adds the key pairs to serve to the given map. */
  List<Tls> translate(Map<ObjectKey, TlsKeyPair> keyPairs) {
    List<IngressTLS> entries = context.ingress().getSpec().getTls();
    List<Tls> result = new ArrayList<>();
    for (int i = 0; i < entries.size(); i++) {
      IngressTLS entry = entries.get(i);
      ObjectField field = context.field("spec.tls").item(i);
      if (requireNonNullElse(entry.getSecretName(), "").isEmpty()) {
        if (context.classSpec().gcp() != null) {
          context.report(
              Reason.NO_EFFECT.at(
                  field,
                  "it names no Secret, and the cloud has no default certificate",
                  "Add a secretName, or remove the entry"));
        }
        continue;
      }
      Set<Host> hosts = hosts(entry, field);
      room -= Math.max(hosts.size(), 1);
      if (room < 0) {
        context.report(
            Reason.LIMIT_EXCEEDED.at(
                field,
                "spec.tls may cover "
                    + MAX_HOSTS
                    + " hosts, so this entry and those after it are not used",
                "Move them to another Ingress"));
        break;
      }
      ObjectKey secret = context.sibling(entry.getSecretName());
      Optional<TlsKeyPair> keyPair = choose(secret, field.child("secretName"));
      keyPair.ifPresent(usable -> assign(hosts, usable, entry, field));
      if (!hosts.isEmpty()) {
        keyPair.ifPresent(usable -> keyPairs.put(secret, usable));
        result.add(
            new Tls(secret.name(), hosts.stream().map(Host::name).toList(), keyPair.isEmpty()));
      }
    }
    return result.stream()
        .map(
            tls ->
                withUnlisted(
                    tls,
                    Optional.ofNullable(keyPairs.get(context.sibling(tls.secretName()))),
                    result))
        .toList();
  }

  private Tls withUnlisted(Tls tls, Optional<TlsKeyPair> keyPair, List<Tls> all) {
    List<String> hosts = new ArrayList<>(tls.hosts());
    for (Host host : unlisted) {
      if (!host.isAny()
          && !covered.containsKey(host)
          && keyPair.filter(pair -> pair.lists(host)).isPresent()
          && all.stream().noneMatch(each -> each.hosts().contains(host.name()))
          && room > 0) {
        room--;
        covered.put(host, tls.secretName());
        context
            .origins()
            .put(
                RouteKey.certificate(context.loadBalancer(), host.name()),
                context.field("spec.tls"));
        hosts.add(host.name());
      }
    }
    return new Tls(tls.secretName(), hosts, tls.missing());
  }

  private static Set<Host> hostsOf(Stream<RouteRule> rules) {
    return rules
        .flatMap(rule -> rule.matches().stream())
        .map(match -> new Host(match.host()))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /**
   * A wildcard stands for the routed hosts that it covers, so that it claims no more than those.
   */
  private Set<Host> hosts(IngressTLS entry, ObjectField field) {
    if (entry.getHosts().isEmpty()) {
      return new TreeSet<>(routed);
    }
    Set<Host> hosts = new TreeSet<>();
    for (int i = 0; i < entry.getHosts().size(); i++) {
      context
          .host(entry.getHosts().get(i), field.child("hosts").item(i))
          .ifPresent(
              named -> {
                List<Host> matching =
                    named.isWildcard() ? routed.stream().filter(named::covers).toList() : List.of();
                hosts.addAll(matching.isEmpty() ? List.of(named) : matching);
              });
    }
    return hosts;
  }

  private Optional<TlsKeyPair> choose(ObjectKey secret, ObjectField field) {
    String otherwise =
        switch (plainHttp) {
          case SERVE -> "HTTP is served, and HTTPS with the default certificate";
          case REDIRECT -> "HTTP is redirected, and HTTPS is served with the default certificate";
          case REFUSE -> "HTTPS is served with the default certificate";
        };
    KeyPairChoice choice =
        KeyPairChoice.of(
            field,
            secret,
            context.cluster().secret(secret),
            context.cluster().keyPairCopy(secret),
            now,
            context.classSpec().gcp() == null ? otherwise : "the cloud has no certificate from it");
    choice.problem().ifPresent(context::report);
    return choice.keyPair();
  }

  /** Narrows the hosts to those that this key pair is presented for. */
  private void assign(Set<Host> hosts, TlsKeyPair keyPair, IngressTLS entry, ObjectField field) {
    boolean unnamed = entry.getHosts().isEmpty();
    // GKE manifests list several Secrets without hosts, and rely on the names in the certificates.
    if (unnamed && hosts.stream().anyMatch(keyPair::lists)) {
      hosts.removeIf(host -> !host.isAny() && !keyPair.lists(host));
    }
    for (Host host : List.copyOf(hosts)) {
      String earlier = covered.putIfAbsent(host, entry.getSecretName());
      if (earlier != null) {
        hosts.remove(host);
        if (!unnamed && !earlier.equals(entry.getSecretName())) {
          context.report(
              Reason.CERTIFICATE_NOT_USED.at(
                  field,
                  host.describe()
                      + " gets its certificate from Secret "
                      + earlier
                      + ", which is listed first",
                  "Remove the host from one entry"));
        }
      } else {
        context.origins().put(RouteKey.certificate(context.loadBalancer(), host.name()), field);
        if (!host.isAny() && !keyPair.lists(host)) {
          context.report(
              Reason.CERTIFICATE_NAME_MISMATCH.at(
                  field,
                  "the certificate in Secret "
                      + entry.getSecretName()
                      + " does not list "
                      + host
                      + ", so clients will refuse it",
                  "Issue one with that name among its subject alternative names"));
        }
      }
    }
  }
}
