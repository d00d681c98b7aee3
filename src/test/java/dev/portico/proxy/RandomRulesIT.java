package dev.portico.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.Listener;
import dev.portico.api.PlainHttp;
import dev.portico.problem.ObjectKey;
import dev.portico.routing.CustomHeader;
import dev.portico.routing.DomainPins;
import dev.portico.routing.Filter;
import dev.portico.routing.HeaderChanges;
import dev.portico.routing.HttpRequest;
import dev.portico.routing.Route;
import dev.portico.routing.RouteFilters;
import dev.portico.routing.RouteTarget;
import dev.portico.routing.Router;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** HAProxy against {@link Router}, as random tables replace each other live. */
class RandomRulesIT {
  private static final int ROUNDS = 25;
  private static final int REQUESTS = 40;

  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void haproxyAgreesWithTheRouter(long seed, @TempDir Path directory) {
    RandomRules random = new RandomRules(seed);
    Map<ObjectKey, TestTable> tables = new TreeMap<>();
    Set<String> kinds = new TreeSet<>();
    try (TestProxy proxy = TestProxy.serving(directory, new TestSettings())) {
      RandomRules.SERVICES.forEach(name -> proxy.service("shop/" + name));
      for (int round = 0; round < ROUNDS; round++) {
        TestTable table = random.table("t" + round % 4);
        tables.put(table.key, table);
        proxy.put(table);
        Router router =
            Router.merge(
                tables.values().stream().map(TestTable::member).toList(), false, DomainPins.NONE);
        for (int i = 0; i < REQUESTS; i++) {
          HttpRequest request = random.request();
          String client = random.client();
          String answer = describe(send(proxy, request, client));
          assertThat(answer)
              .as(() -> "%s from %s in %s".formatted(request, client, router.protections(request)))
              .isIn(expected(router, request, client));
          kinds.add(answer.split(" ")[0]);
        }
      }
      assertThat(proxy.reloads()).isZero();
    }
    assertThat(kinds).contains("one", "two", "three", "301", "403", "404", "503");
  }

  private static HttpAnswer send(TestProxy proxy, HttpRequest request, String client) {
    HttpCall call =
        isHttps(request)
            ? proxy.https("a.test", request.target()).host(request.host())
            : proxy.http(request.host(), request.target());
    request.headers().forEach((name, lines) -> lines.forEach(line -> call.header(name, line)));
    return call.method(request.method()).from(client).send();
  }

  private static String describe(HttpAnswer answer) {
    String got =
        answer.status() == 200
            ? answer.receivedTarget() + String.join("", answer.received("x-mark"))
            : answer.header("location");
    return answer.outcome() + " " + got + " " + answer.header("x-mark");
  }

  /** One for each backend, or for each route that may be the one to refuse the request. */
  private static List<String> expected(Router router, HttpRequest request, String client) {
    Optional<Route> own = router.route(request);
    List<String> refusals =
        own.stream().flatMap(route -> refusal(route, request, client).stream()).toList();
    if (refusals.isEmpty()) {
      refusals =
          router.protections(request).stream()
              .flatMap(
                  route ->
                      refusal(route, request, client)
                          .map(List::of)
                          .orElse(route.filters().refusesAll() ? served(route, request) : List.of())
                          .stream())
              .toList();
    }
    return refusals.isEmpty()
        ? own.map(route -> served(route, request)).orElse(List.of("404  "))
        : refusals;
  }

  private static Optional<String> refusal(Route route, HttpRequest request, String client) {
    RouteFilters filters = route.filters();
    if ((!filters.sourceRanges().isEmpty() && !client.equals(RandomRules.ADMITTED))
        || (!isHttps(request) && filters.plainHttp() == PlainHttp.REFUSE)) {
      return Optional.of("403  ");
    }
    if (!isHttps(request) && filters.plainHttp() == PlainHttp.REDIRECT) {
      return Optional.of(
          "308 https://"
              + request.host().replace(":81", "")
              + request.path().forwarded()
              + request.query()
              + " ");
    }
    return route.closedBy().map(unused -> "503  ");
  }

  private static List<String> served(Route route, HttpRequest request) {
    RouteFilters filters = route.filters();
    String responseMark =
        " "
            + filters
                .find(Filter.ResponseHeaders.class)
                .map(each -> mark(each.changes()))
                .orElse("");
    Optional<Filter.Redirect> redirect = filters.find(Filter.Redirect.class);
    if (redirect.isPresent()) {
      return List.of(
          redirect
              .get()
              .location(request, isHttps(request), route.path())
              .map(to -> "301 " + to + responseMark)
              .orElse("400  "));
    }
    if (filters.answers()) {
      return List.of(
          filters.find(Filter.FixedResponse.class).orElseThrow().status() + " " + responseMark);
    }
    Optional<String> path = route.forwardedPath(request.path());
    String got =
        request.query()
            + filters
                .find(Filter.RequestHeaders.class)
                .map(each -> mark(each.changes()))
                .orElse("");
    return route.backends().stream()
        .map(
            backend ->
                backend.target() instanceof RouteTarget.Endpoints to
                    ? to.service().name() + " " + path.orElse("") + got
                    : "503 ")
        .map(outcome -> path.isPresent() ? outcome + responseMark : "400  ")
        .toList();
  }

  private static String mark(HeaderChanges changes) {
    return ((CustomHeader.Text) changes.set().get(0).value().get(0)).text();
  }

  private static boolean isHttps(HttpRequest request) {
    return request.listener().equals(Listener.HTTPS);
  }
}
