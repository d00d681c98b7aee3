package dev.portico.proxy;

import dev.portico.api.BackendSettings;
import dev.portico.api.Listener;
import dev.portico.api.PathType;
import dev.portico.api.RouteFilter;
import dev.portico.api.RouteMatch;
import dev.portico.api.RouteRule;
import dev.portico.api.ServiceBackend.Protocol;
import dev.portico.api.WeightedBackend;
import dev.portico.problem.Reason;
import dev.portico.routing.HttpRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Random rules and requests over a few words, so that they often meet. */
final class RandomRules {
  static final List<String> SERVICES = List.of("one", "two", "three");
  static final String ADMITTED = "192.0.2.5";

  private static final List<String> HOSTS = List.of("a.test", "a.test", "a.test", "*.test", "*");
  private static final List<String> PATHS = List.of("/", "/a", "/a/", "/ab", "/a/b", "/b", "/B");
  private static final List<String> PATTERNS =
      List.of(
          "/a/(.*)",
          "/(a|b)/?(.*)",
          "(?i)/b(/|$)(.*)",
          "^/a(x)?(b.*)$",
          "/a/b|/b",
          ".*/c",
          "/[^/]+/([a-c]{1,2})",
          "/a\\.?b*");
  private static final List<String> SEGMENTS =
      List.of("a", "a", "b", "B", "ab", "c", "", "..", "%61", "a;p", "x%2Fa", "..%2Fb");
  private static final List<String> VALUES = List.of("1", "2", "a b", "1,2");

  private final Random random;

  RandomRules(long seed) {
    random = new Random(seed);
  }

  TestTable table(String name) {
    TestTable table = TestTable.named("shop/" + name);
    if (chance(8)) {
      table.on(any(List.of(Listener.HTTP, Listener.HTTPS)));
    }
    some(1, 5, this::rule).forEach(table::rule);
    return table;
  }

  HttpRequest request() {
    Map<String, List<String>> headers = new HashMap<>();
    headers.put("x-a", some(0, 2, () -> any(VALUES)));
    headers.put("x-b", some(0, 1, () -> any(VALUES)));
    headers.put(
        "cookie",
        some(0, 2, () -> any(List.of("x-a=1", "z=2; x-a=2", "x-b=1;x-b=2", "X-A=1", "x-b"))));
    String query =
        String.join(
            "&",
            some(
                0,
                2,
                () -> any(List.of("x-a=1", "x-a=a+b", "x%2Da=%32", "x-b", "x-b=1%", "X-A=1"))));
    return new HttpRequest(
        chance(6) ? Listener.HTTPS : Listener.HTTP,
        any(List.of("GET", "GET", "DELETE")),
        any(List.of("a.test", "a.test", "A.test:81", "b.test", "other")),
        "/"
            + String.join("/", some(0, 3, () -> any(SEGMENTS)))
            + (query.isEmpty() ? "" : "?" + query),
        headers);
  }

  String client() {
    return chance(2) ? ADMITTED : "192.0.2.6";
  }

  private RouteRule rule() {
    List<RouteFilter> filters = new ArrayList<>();
    maybe(6, filters, () -> RouteFilter.of(new RouteFilter.SourceRanges(List.of(ADMITTED))));
    maybe(10, filters, () -> RouteFilter.of(new RouteFilter.RequireHttps(chance(2), null)));
    maybe(4, filters, () -> RouteFilter.of(pathChange()));
    maybe(
        8,
        filters,
        () ->
            RouteFilter.of(
                new RouteFilter.Redirect(
                    301,
                    chance(2) ? "https" : null,
                    null,
                    null,
                    chance(2) ? pathChange() : null,
                    chance(3),
                    null)));
    maybe(
        10,
        filters,
        () -> RouteFilter.of(new RouteFilter.FixedResponse(any(List.of(202, 410)), null, null)));
    maybe(4, filters, () -> RouteFilter.requestHeaders(mark()));
    maybe(4, filters, () -> RouteFilter.responseHeaders(mark()));
    List<WeightedBackend> backends =
        some(
            1,
            chance(4) ? 3 : 1,
            () ->
                new WeightedBackend(
                    TestTable.service(any(SERVICES), Protocol.HTTP), chance(8) ? 0 : 1));
    return new RouteRule(
        some(1, 2, this::match),
        filters,
        backends,
        chance(20) ? Reason.PROTECTION_NOT_ENFORCED.code() : null,
        null);
  }

  private RouteMatch match() {
    PathType type = any(List.of(PathType.values()));
    return new RouteMatch(
        any(HOSTS),
        type,
        any(type == PathType.PATTERN ? PATTERNS : PATHS),
        chance(2) ? List.of() : some(1, 2, this::condition),
        chance(10) ? any(List.of(-1, 1)) : null);
  }

  private RouteMatch.Condition condition() {
    String name = any(List.of("x-a", "x-b"));
    RouteMatch.Value value =
        any(
            List.of(
                new RouteMatch.Value(name, null, null),
                new RouteMatch.Value(name, any(VALUES), null),
                new RouteMatch.Value(name, null, any(List.of("\\d", "^a.*|1.+", ".*")))));
    return any(
        List.of(
            new RouteMatch.Condition(any(List.of("GET", "DELETE")), null, null, null),
            new RouteMatch.Condition(null, value, null, null),
            new RouteMatch.Condition(null, null, value, null),
            new RouteMatch.Condition(null, null, null, value)));
  }

  private RouteFilter.PathChange pathChange() {
    return chance(2)
        ? new RouteFilter.PathChange(any(List.of("/", "/n", "/n/")), null)
        : new RouteFilter.PathChange(null, any(List.of("/n", "/$1", "/n/$2/$1")));
  }

  private RouteFilter.HeaderChanges mark() {
    return new RouteFilter.HeaderChanges(
        List.of(new BackendSettings.Header("x-mark", "m" + random.nextInt(1000))), null, null);
  }

  private <T> void maybe(int oneIn, List<T> into, Supplier<T> item) {
    if (chance(oneIn)) {
      into.add(item.get());
    }
  }

  private <T> List<T> some(int least, int most, Supplier<T> item) {
    return Stream.generate(item).limit(random.nextInt(least, most + 1)).toList();
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private boolean chance(int oneIn) {
    return random.nextInt(oneIn) == 0;
  }
}
