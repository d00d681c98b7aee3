package dev.portico.proxy.config;

import static dev.portico.proxy.config.RuleEncoder.words;

import dev.portico.api.StoredNames;
import dev.portico.routing.BackendProfile;
import dev.portico.routing.CustomHeader;
import dev.portico.routing.Filter;
import dev.portico.routing.HeaderChanges;
import dev.portico.routing.Host;
import dev.portico.routing.PathRewrite;
import dev.portico.routing.RequestStep;
import dev.portico.routing.SideRequest;
import dev.portico.routing.Template;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes filters as the directives that the scripts read; see {@link RuleEncoder}. */
final class FilterEncoder {
  private static final long MICROSECONDS = 1_000_000;

  /** Stores the texts that a directive refers to. */
  private final RuleEncoder texts;

  FilterEncoder(RuleEncoder texts) {
    this.texts = texts;
  }

  /** None for a filter that the front end's own rules apply. */
  Stream<List<String>> directives(Filter filter) {
    return Stream.of(ofAnswerOrChange(filter), ofAccess(filter), ofForwarding(filter))
        .flatMap(each -> each);
  }

  private Stream<List<String>> ofAccess(Filter filter) {
    if (filter instanceof Filter.DeniedRanges denied) {
      return Stream.of(list("denied", denied.ranges().id()));
    }
    if (filter instanceof Filter.SatisfyAny any) {
      return Stream.of(list("any", any.ranges().map(Filter.SourceRanges::id)));
    }
    if (filter instanceof Filter.BasicAuth basic) {
      return Stream.of(
          list(
              "basic",
              StoredNames.passwordsCopy(basic.secret(), basic.keyPerUser()),
              basic.secret().namespace(),
              basic.realm()));
    }
    if (filter instanceof Filter.ExternalAuth auth) {
      return Stream.of(
              Stream.of(list("auth", subrequest(auth.request()), auth.alwaysSetCookie())),
              auth.copied().stream().map(header -> list("copy", header.from(), header.to())),
              auth.signIn().stream().map(url -> list("sign_in", url)))
          .flatMap(each -> each);
    }
    if (filter instanceof Filter.ClientCertificate policy) {
      String trust =
          texts.store("trust", List.of(list(policy.depth(), policy.caBundle(), policy.crl())));
      return Stream.concat(
          Stream.of(
              list(
                  "certificate",
                  trust,
                  policy.verification(),
                  policy.forward(),
                  policy.subject().map(regex -> regex.embedded(0)))),
          policy.errorPage().stream().map(url -> list("certificate_error", url)));
    }
    if (filter instanceof Filter.RateLimit limit) {
      // Other rates are another bucket, which a stored time would mean nothing for.
      String scope = StoredNames.digest(limit.scope() + limit.rates(), 32);
      return Stream.concat(
          Stream.of(
              list(
                  "limit",
                  scope,
                  limit.connections(),
                  limit.status(),
                  limit.connectionsStatus(),
                  limit.exempt().map(Filter.SourceRanges::id))),
          limit.rates().stream()
              .map(
                  rate ->
                      list("rate", rate.seconds() * MICROSECONDS / rate.requests(), rate.burst())));
    }
    return Stream.empty();
  }

  private Stream<List<String>> ofForwarding(Filter filter) {
    if (filter instanceof Filter.Steps steps) {
      return steps.steps().stream().flatMap(FilterEncoder::step);
    }
    if (filter instanceof Filter.SuccessHeaders headers) {
      return directives("success", headers.changes());
    }
    if (filter instanceof Filter.Canary canary) {
      return Stream.of(
          list(
              "canary",
              canary.header().orElse(""),
              canary.headerPattern().map(regex -> regex.embedded(0)).orElse(""),
              canary.cookie().orElse(""),
              canary.weight(),
              canary.total(),
              canary.sticky()));
    }
    if (filter instanceof Filter.Mirror mirror) {
      return Stream.of(list("mirror", subrequest(mirror.request()), mirror.body()));
    }
    if (filter instanceof Filter.ErrorPages pages) {
      return Stream.of(list("pages", subrequest(pages.request()), pages.statuses()));
    }
    if (filter instanceof Filter.SessionCookie cookie) {
      return Stream.of(list("session", cookie.name(), cookie.secure(), cookie.attributes()));
    }
    if (filter instanceof Filter.FastCgi fastCgi) {
      return Stream.concat(
          Stream.of(list("fastcgi", fastCgi.index())),
          fastCgi.parameters().stream().map(each -> list("parameter", each.name(), parts(each))));
    }
    return filter instanceof Filter.Hash hash
        ? Stream.of(list("hash_by", hash.key()))
        : Stream.empty();
  }

  private static Stream<List<String>> step(RequestStep step) {
    Stream<List<String>> groups =
        step.when().stream()
            .skip(Math.max(0, step.when().size() - 1))
            .filter(check -> !check.negate())
            .flatMap(
                last ->
                    IntStream.rangeClosed(1, last.pattern().groupCount())
                        .filter(
                            group -> step.text().variables().anyMatch(("group_" + group)::equals))
                        .mapToObj(
                            group -> list("step_group", group, last.pattern().embedded(group))));
    return Stream.of(
            Stream.of(
                list(
                    "step",
                    step.status().map(String::valueOf).orElse(""),
                    step.contentType(),
                    step.text())),
            step.when().stream()
                .map(
                    check ->
                        list("check", check.negate(), check.pattern().embedded(0), check.value())),
            groups,
            directives("step_response", step.responseHeaders()),
            directives("step_success", step.successHeaders()))
        .flatMap(each -> each);
  }

  private String subrequest(SideRequest request) {
    List<List<String>> directives = new ArrayList<>();
    directives.add(
        list(
            "to",
            request.target().map(texts::keyOf).orElse("self"),
            request.tls().map(String::valueOf).orElse(""),
            request.method().orElse("")));
    directives.add(list("host", request.host()));
    directives.add(list("path", request.path()));
    request
        .headers()
        .forEach(header -> directives.add(list("header", header.name(), parts(header))));
    return texts.store("subrequest", directives);
  }

  /** A word for each item. A template, a list or an optional gives as many as it has. */
  private static List<String> list(Object... items) {
    return Stream.of(items)
        .map(item -> item instanceof Template template ? template.parts() : item)
        .flatMap(
            item ->
                item instanceof List<?> many
                    ? many.stream()
                    : item instanceof Optional<?> maybe ? maybe.stream() : Stream.of(item))
        .map(String::valueOf)
        .toList();
  }

  static Stream<List<String>> directives(BackendProfile profile) {
    Stream<List<String>> affinity =
        profile.stickiness().stream()
            .map(
                kind ->
                    kind instanceof BackendProfile.ByCookie cookie
                        ? List.of(
                            "cookie",
                            cookie.name(),
                            "; path=/; HttpOnly"
                                + (cookie.ttlSeconds() > 0
                                    ? "; Max-Age=" + cookie.ttlSeconds()
                                    : ""))
                        : words(
                            "hash",
                            ((BackendProfile.ByHash) kind)
                                .key().stream().flatMap(RuleEncoder::partAndName)));
    return Stream.of(
            affinity,
            directives("request", profile.requestHeaders()),
            directives("response", profile.responseHeaders()))
        .flatMap(each -> each);
  }

  private static Stream<List<String>> ofAnswerOrChange(Filter filter) {
    if (filter instanceof Filter.RequestHeaders headers) {
      return directives("request", headers.changes());
    }
    if (filter instanceof Filter.ResponseHeaders headers) {
      return directives("response", headers.changes());
    }
    if (filter instanceof Filter.Rewrite rewrite) {
      return Stream.of(words("rewrite", kindAndText(rewrite.path())));
    }
    if (filter instanceof Filter.FixedResponse response) {
      return Stream.of(
          List.of(
              "respond",
              Integer.toString(response.status()),
              response.contentType(),
              response.body()));
    }
    if (filter instanceof Filter.Redirect redirect) {
      Stream<String> place =
          Stream.of(
              Integer.toString(redirect.code()),
              redirect.scheme().orElse(""),
              redirect.host().map(Host::name).orElse(""),
              redirect.port().map(String::valueOf).orElse(""));
      Stream<String> path =
          redirect.path().map(FilterEncoder::kindAndText).orElse(Stream.of("", ""));
      return Stream.of(
          words(
              "redirect",
              Stream.of(place, path, redirect.suffix().stream()).flatMap(each -> each)));
    }
    if (filter instanceof Filter.Cors cors) {
      Stream<String> settings =
          Stream.of(
              String.join(", ", cors.methods()),
              String.join(", ", cors.headers()),
              String.join(", ", cors.exposed()),
              Boolean.toString(cors.credentials()),
              Integer.toString(cors.maxAgeSeconds()),
              Boolean.toString(cors.eager()));
      return Stream.of(words("cors", Stream.concat(settings, cors.origins().stream())));
    }
    return Stream.empty();
  }

  private static Stream<List<String>> directives(String direction, HeaderChanges changes) {
    return Stream.of(
            changes.remove().stream().map(name -> List.of(direction, "del", name)),
            changes.set().stream()
                .map(header -> list(direction, "set", header.name(), parts(header))),
            changes.add().stream()
                .map(header -> list(direction, "add", header.name(), parts(header))))
        .flatMap(each -> each);
  }

  /** Text and the names of variables alternate, beginning with text. */
  private static List<String> parts(CustomHeader header) {
    List<String> words = new ArrayList<>(List.of(""));
    for (CustomHeader.Part part : header.value()) {
      if (part instanceof CustomHeader.Variable variable) {
        words.addAll(List.of(variable.name(), ""));
      } else {
        words.set(
            words.size() - 1, words.get(words.size() - 1) + ((CustomHeader.Text) part).text());
      }
    }
    return words;
  }

  private static Stream<String> kindAndText(PathRewrite rewrite) {
    return rewrite instanceof PathRewrite.Full full
        ? Stream.of("full", full.template().value())
        : Stream.of("prefix", ((PathRewrite.Prefix) rewrite).replacement().value());
  }
}
