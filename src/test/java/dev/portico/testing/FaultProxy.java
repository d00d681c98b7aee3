package dev.portico.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Stands between one client and the API server. It records each request, and fails some on cue. */
public final class FaultProxy implements AutoCloseable {
  /** A request as it arrived. */
  public record Request(String method, String uri, long nanoTime) {
    public boolean isFor(String plural) {
      return uri.matches("[^?]*/" + plural + "([/?].*)?");
    }

    public boolean isWatch() {
      return uri.contains("watch=true");
    }

    public boolean isList() {
      return uri.contains("limit=");
    }

    public boolean isWrite() {
      return !method.equals("GET");
    }

    public Duration after(Request earlier) {
      return Duration.ofNanos(nanoTime - earlier.nanoTime);
    }
  }

  /** With {@code applied}, the server does get the request, and only its answer is replaced. */
  public record Fault(int code, String retryAfter, String body, boolean applied) {
    public static Fault plainText(int code, String retryAfter) {
      return new Fault(code, retryAfter, "Too many requests, please try again later.\n", false);
    }

    public static Fault status(int code, String reason, String retryAfter) {
      return new Fault(code, retryAfter, statusJson(code, reason, 0), false);
    }

    public Fault afterApplying() {
      return new Fault(code, retryAfter, body, true);
    }
  }

  /** A fault that is in force until it is closed or used up. */
  public final class Rule implements AutoCloseable {
    private final Predicate<Request> matches;
    private final Fault fault;
    private final int times;
    private final List<Request> hits = new CopyOnWriteArrayList<>();

    private Rule(Predicate<Request> matches, Fault fault, int times) {
      this.matches = matches;
      this.fault = fault;
      this.times = times;
    }

    public List<Request> hits() {
      return List.copyOf(hits);
    }

    public Request awaitHit() {
      Cluster.eventually(() -> assertThat(hits).isNotEmpty());
      return hits.get(0);
    }

    @Override
    public void close() {
      rules.remove(this);
    }
  }

  private final Vertx vertx =
      Vertx.vertx(new VertxOptions().setEventLoopPoolSize(1).setUseDaemonThread(true));
  private final int port = Processes.freePort();
  private final HttpClient upstream;
  private final List<Request> requests = new CopyOnWriteArrayList<>();
  private final List<Rule> rules = new CopyOnWriteArrayList<>();
  private final Map<HttpServerRequest, Request> watches = new ConcurrentHashMap<>();

  public FaultProxy(int serverPort) {
    upstream =
        vertx.createHttpClient(
            new HttpClientOptions()
                .setSsl(true)
                .setTrustAll(true)
                .setVerifyHost(false)
                .setDefaultHost("127.0.0.1")
                .setDefaultPort(serverPort),
            new PoolOptions().setHttp1MaxSize(200));
    vertx
        .createHttpServer(new HttpServerOptions().setHttp2ClearTextEnabled(false))
        .exceptionHandler(hungUp -> {})
        .requestHandler(incoming -> incoming.body().onSuccess(body -> handle(incoming, body)))
        .listen(port, "127.0.0.1")
        .toCompletionStage()
        .toCompletableFuture()
        .join();
  }

  public static String statusJson(int code, String reason, int retryAfterSeconds) {
    return """
    {"kind":"Status","apiVersion":"v1","status":"Failure","message":"injected %d","reason":"%s","details":{"retryAfterSeconds":%d},"code":%1$d}\
    """
        .formatted(code, reason, retryAfterSeconds);
  }

  public String url() {
    return "http://127.0.0.1:" + port;
  }

  public List<Request> requests(Predicate<Request> matching) {
    return requests.stream().filter(matching).toList();
  }

  /** Those that have arrived since this call, each time it is asked. */
  public Supplier<List<Request>> recording(Predicate<Request> matching) {
    long start = System.nanoTime();
    return () -> requests(matching.and(request -> request.nanoTime() - start >= 0));
  }

  public Rule failOnce(Predicate<Request> matching, Fault fault) {
    return add(new Rule(matching, fault, 1));
  }

  public Rule fail(Predicate<Request> matching, Fault fault) {
    return add(new Rule(matching, fault, Integer.MAX_VALUE));
  }

  public List<Request> openWatches() {
    return List.copyOf(watches.values());
  }

  public void sendToWatch(String plural, String event) {
    Cluster.eventually(() -> assertThat(openWatches()).anyMatch(watch -> watch.isFor(plural)));
    watches.forEach(
        (incoming, watch) -> {
          if (watch.isFor(plural)) {
            incoming.response().write(event.replace("\n", "") + "\n");
          }
        });
  }

  public void cutWatches() {
    watches.keySet().forEach(incoming -> incoming.connection().close());
  }

  @Override
  public void close() {
    vertx.close().toCompletionStage().toCompletableFuture().join();
  }

  private Rule add(Rule rule) {
    rules.add(rule);
    return rule;
  }

  private void handle(HttpServerRequest incoming, Buffer body) {
    Request request = new Request(incoming.method().name(), incoming.uri(), System.nanoTime());
    requests.add(request);
    Optional<Rule> rule =
        rules.stream()
            .filter(each -> each.hits.size() < each.times && each.matches.test(request))
            .findFirst();
    rule.ifPresent(hit -> hit.hits.add(request));
    if (rule.isPresent() && !rule.get().fault.applied()) {
      answer(incoming.response(), rule.get().fault);
      return;
    }
    upstream
        .request(
            new RequestOptions()
                .setMethod(incoming.method())
                .setURI(incoming.uri())
                .setHeaders(incoming.headers()))
        .compose(
            outgoing -> {
              incoming
                  .response()
                  .closeHandler(
                      closed -> {
                        watches.remove(incoming);
                        outgoing.reset();
                      });
              outgoing.exceptionHandler(reset -> {});
              return body.length() == 0 ? outgoing.send() : outgoing.send(body);
            })
        .onSuccess(
            response ->
                rule.ifPresentOrElse(
                    hit -> answer(incoming.response(), hit.fault),
                    () -> relay(request, incoming, response)))
        .onFailure(unreachable -> incoming.connection().close());
  }

  private void relay(Request request, HttpServerRequest incoming, HttpClientResponse response) {
    HttpServerResponse outgoing = incoming.response().setStatusCode(response.statusCode());
    outgoing.headers().addAll(response.headers()).remove("Content-Length");
    outgoing.setChunked(true).write("");
    if (request.isWatch() && response.statusCode() == 200) {
      watches.put(incoming, request);
    }
    response
        .pipe()
        .endOnFailure(false)
        .to(outgoing)
        .onComplete(
            piped -> {
              watches.remove(incoming);
              if (piped.failed()) {
                incoming.connection().close();
              }
            });
  }

  private static void answer(HttpServerResponse response, Fault fault) {
    if (fault.retryAfter() != null) {
      response.putHeader("Retry-After", fault.retryAfter());
    }
    response.setStatusCode(fault.code()).end(fault.body());
  }
}
