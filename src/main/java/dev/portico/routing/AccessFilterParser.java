package dev.portico.routing;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.AccessFilters;
import dev.portico.net.DnsNames;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Parsed;
import java.security.cert.CRL;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Parses the filters that authenticate or limit clients. */
final class AccessFilterParser {
  private static final int MAX_COPIED_HEADERS = 32;
  private static final int MAX_DEPTH = 10;
  private static final int MAX_RATE = 1_000_000;

  /** The pods keep a backlog in 32 bits of microseconds. */
  private static final long MAX_BACKLOG_SECONDS = 3600;

  private static final Pattern CRL = Pattern.compile("[-A-Za-z0-9+/= \\n]{0,65536}");

  private AccessFilterParser() {}

  static Parsed<Filter> basicAuth(AccessFilters.BasicAuth stored) {
    ObjectKey secret = ObjectKey.parse(stored.secret());
    return FilterParser.checked(
            requireNonNullElse(stored.realm(), ""),
            realm -> realm.matches("\\P{Cntrl}{0,256}"),
            "has a realm that is not one line of up to 256 characters")
        .require(
            unused -> DnsNames.isLabel(secret.namespace()) && DnsNames.isSubdomain(secret.name()),
            "does not name a Secret")
        .map(realm -> new Filter.BasicAuth(secret, stored.keyPerUser(), realm));
  }

  static Parsed<Filter> externalAuth(AccessFilters.ExternalAuth stored) {
    List<String> names =
        stored.copyHeaders().stream()
            .flatMap(header -> Stream.of(header.from(), header.to()))
            .toList();
    return Parsed.all(names, name -> CustomHeader.parse(name, ""))
        .require(unused -> names.stream().noneMatch("host"::equalsIgnoreCase), "copies Host")
        .require(
            unused -> stored.copyHeaders().size() <= MAX_COPIED_HEADERS,
            "copies more than " + MAX_COPIED_HEADERS + " headers")
        .flatMap(unused -> SideRequest.parse(stored.request()))
        .flatMap(
            request ->
                Parsed.optional(stored.signIn(), Template::parse)
                    .map(
                        signIn ->
                            new Filter.ExternalAuth(
                                request, stored.copyHeaders(), signIn, stored.alwaysSetCookie())));
  }

  static Parsed<Filter> clientCertificate(AccessFilters.ClientCertificate stored) {
    AccessFilters.Verification verification = stored.verification();
    if (verification == null) {
      return new Parsed.Invalid<>("is verified in a way that this version does not know");
    }
    String crl = requireNonNullElse(stored.crl(), "");
    return BackendTls.bundle(stored.caBundle())
        .require(
            unused -> CRL.matcher(crl).matches(),
            "has more than 64 KiB of revocation lists, or they are not in PEM")
        .require(
            unused -> stored.depth() >= 0 && stored.depth() <= MAX_DEPTH,
            "has no depth from 0 to " + MAX_DEPTH)
        .flatMap(unused -> Parsed.optional(stored.errorPage(), Template::parse))
        .flatMap(
            page ->
                Parsed.optional(stored.subject(), Regex::parse)
                    .map(
                        subject ->
                            new Filter.ClientCertificate(
                                stored.caBundle(),
                                crl,
                                verification,
                                stored.depth(),
                                stored.forward(),
                                page,
                                subject)));
  }

  static Parsed<Filter> rateLimit(AccessFilters.RateLimit stored) {
    int connections = requireNonNullElse(stored.connections(), 0);
    return FilterParser.rangesIfAny(stored.exempt())
        .require(
            unused -> stored.rates().size() <= 2 && connections >= 0, "has more than two rates")
        .require(
            unused ->
                stored.rates().stream()
                    .allMatch(
                        rate ->
                            rate.requests() >= 1
                                && rate.requests() <= MAX_RATE
                                && rate.seconds() >= 1
                                && rate.burst() >= 0),
            "is not from 1 to " + MAX_RATE + " requests")
        .require(
            unused ->
                stored.rates().stream()
                    .allMatch(
                        rate ->
                            rate.seconds() <= 60
                                && (long) rate.burst() * rate.seconds()
                                    <= MAX_BACKLOG_SECONDS * rate.requests()),
            "has a burst of more than an hour's requests")
        .require(
            unused ->
                IntStream.of(stored.status(), stored.connectionsStatus())
                    .allMatch(status -> status >= 400 && status <= 599),
            "has no status from 400 to 599")
        .map(
            exempt ->
                new Filter.RateLimit(
                    stored.scope(),
                    stored.rates(),
                    connections,
                    exempt,
                    stored.status(),
                    stored.connectionsStatus()));
  }
}
