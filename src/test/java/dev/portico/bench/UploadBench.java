package dev.portico.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.problem.ObjectKey;
import dev.portico.testing.Manifests;
import dev.portico.testing.Rig;
import dev.portico.testing.TestIngress;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpVersion;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;

/**
 * Uploads over a long link by HTTP/2, beside HTTP/1.1; and what a stalled one costs its neighbours.
 */
public final class UploadBench {
  private static final Figure RATE = Figure.rate("Upload, MB/s");
  private static final Figure BESIDE =
      Figure.cost("A request beside an upload that stalls for 3 s, ms", 0);
  private static final Duration ROUND_TRIP = Duration.ofMillis(30);
  private static final Duration STALL = Duration.ofSeconds(3);
  private static final int ROUNDS = 5;
  private static final int BYTES = 30_000_000;
  private static final String BACKEND = "192.0.2.2";

  private final Vertx vertx = Vertx.vertx();
  private final Buffer body = Buffer.buffer(new byte[BYTES]);
  private final Semaphore stalled = new Semaphore(0);

  private UploadBench() {}

  public static void main(String[] arguments) throws Exception {
    System.out.printf("%s%n%n", BenchMachine.describe());
    try (Rig rig = new Rig("bench")) {
      UploadBench bench = new UploadBench();
      System.out.println(
          bench.measure(new DelayRelay(bench.serve(rig), ROUND_TRIP).port()).table());
    }
    System.exit(0);
  }

  /** Returns HAProxy's port. */
  private int serve(Rig rig) {
    int backend =
        join(vertx.createHttpServer().requestHandler(this::receive).listen(0, BACKEND))
            .actualPort();
    rig.addClass("bench", Rig.HAPROXY);
    rig.cluster.apply(
        Manifests.service("default", "sink"),
        Manifests.endpoints(new ObjectKey("default", "sink"), "http", BACKEND, backend));
    rig.cluster.apply(TestIngress.named("default", "sink").ofClass("bench").defaultBackend("sink"));
    Rig.HaproxyProcess haproxy = rig.startHaproxy("bench");
    haproxy.awaitAnswer("any.test", "/", "200");
    return haproxy.httpPort();
  }

  private void receive(HttpServerRequest request) {
    request.handler(part -> {}).endHandler(end -> request.response().end());
    if (request.path().equals("/stall")) {
      request.pause();
      // By then the buffers on the way are full.
      vertx.setTimer(1000, full -> stalled.release());
      vertx.setTimer(1000 + STALL.toMillis(), over -> request.resume());
    }
  }

  private Results measure(int port) throws InterruptedException {
    Results results = new Results(HttpVersion.HTTP_2.alpnName());
    for (int round = 0; round < ROUNDS; round++) {
      for (HttpVersion version : List.of(HttpVersion.HTTP_2, HttpVersion.HTTP_1_1)) {
        HttpClient client =
            vertx.createHttpClient(
                new HttpClientOptions()
                    .setDefaultHost("127.0.0.1")
                    .setDefaultPort(port)
                    .setProtocolVersion(version)
                    .setHttp2ClearTextUpgrade(false));
        seconds(client, "/", Buffer.buffer());
        results.add(version.alpnName(), RATE, BYTES / 1e6 / seconds(client, "/", body));
        Future<Integer> upload = post(client, "/stall", body);
        stalled.acquire();
        results.add(version.alpnName(), BESIDE, 1e3 * seconds(client, "/", Buffer.buffer()));
        join(upload);
      }
    }
    return results;
  }

  private static double seconds(HttpClient client, String path, Buffer content) {
    long start = System.nanoTime();
    assertThat(join(post(client, path, content))).isEqualTo(200);
    return (System.nanoTime() - start) / 1e9;
  }

  private static Future<Integer> post(HttpClient client, String path, Buffer content) {
    return client
        .request(HttpMethod.POST, path)
        .compose(request -> request.send(content))
        .map(response -> response.statusCode());
  }

  private static <T> T join(Future<T> future) {
    return future.toCompletionStage().toCompletableFuture().join();
  }
}
