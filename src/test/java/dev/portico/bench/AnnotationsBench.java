package dev.portico.bench;

import static org.awaitility.Awaitility.await;

import dev.portico.testing.Rig;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * ingress-nginx's annotations beside Traefik's middlewares. docs/benchmarks.md gives the method.
 */
@Command(name = "hack/bench annotations", showDefaultValues = true, sortOptions = false)
public final class AnnotationsBench implements Callable<Integer> {
  private static final Duration PATIENCE = Duration.ofMinutes(3);
  private static final String PLAIN_TITLE = "Portico";
  private static final String NGINX_TITLE = "Portico, `ingressNginx`";

  /** Refuses what a contender should have changed, which fails wrk's run. */
  private static final String BACKEND =
      """
      http-request return status 200 content-type text/plain lf-string ":target: %%[pathq]\\nx-user: %%[req.fhdr(x-user)]\\nx-request-id: %%[req.fhdr(x-request-id)]\\n" if { req.hdr(x-echo) -m found }
      http-request return status 400 if { path_beg %s }
      http-request return status 400 if { path %s } !{ req.hdr(x-user) -m found }
      http-request return status 200 content-type text/plain string ok
      """
          .formatted(RewriteFeature.PREFIX, ExternalAuthFeature.PATH);

  enum Row {
    ONE_HOST("Rewrite, one host"),
    OWN_HOSTS("Rewrite, own hosts"),
    APR1("Basic auth, apr1"),
    SHA("Basic auth, {SHA}"),
    EXTERNAL("External auth"),
    HTTP("Plain route, HTTP"),
    HTTPS("Plain route, HTTPS");

    private final String heading;

    Row(String heading) {
      this.heading = heading;
    }
  }

  @Option(names = "--rows", split = ",", description = "Any of ${COMPLETION-CANDIDATES}.")
  List<Row> rows = new ArrayList<>(List.of(Row.values()));

  @Option(names = "--rounds", description = "Times that each contender is measured.")
  int rounds = 2;

  @Option(names = "--runs", description = "Runs of 1 s in each round.")
  int runs = 3;

  @Option(names = "--routes", description = "Ingresses with a rewrite.")
  int routes = 1_000;

  @Option(
      names = "--peers",
      split = ",",
      arity = "0..1",
      description = "Traefik's settings: any of ${COMPLETION-CANDIDATES}, or nothing.")
  List<FileTraefik.Setting> peers = new ArrayList<>(List.of(FileTraefik.Setting.values()));

  @Option(
      names = "--ingress-nginx",
      description = "Put the annotated routes in the class with ingressNginx.")
  boolean ingressNginx;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  private final BenchMachine machine = new BenchMachine();

  /** A class of Portico's, with one proxy pod. */
  private record Balancer(String name, boolean ingressNginx, Rig.HaproxyProcess pod) {
    static Balancer start(Rig rig, boolean ingressNginx) {
      String name = ingressNginx ? "nginx" : "plain";
      // No access log, as Traefik has none by default.
      rig.addClass(
          name,
          "haproxy: {accessLog: false, publishedAddresses: [%s]}%s"
              .formatted(Rig.ADDRESS, ingressNginx ? ", ingressNginx: {}" : ""));
      return new Balancer(name, ingressNginx, rig.startHaproxy(name));
    }

    Entrance serve(MeasuredFeature feature) {
      Map<Boolean, List<HasMetadata>> objects =
          feature.objects(name).stream()
              .collect(Collectors.partitioningBy(Ingress.class::isInstance));
      objects.get(false).forEach(pod.cluster()::apply);
      List<HasMetadata> ingresses = objects.get(true);
      Writers.forEach(0, ingresses.size(), each -> pod.cluster().apply(ingresses.get(each)));
      boolean tls = feature.overTls();
      return new Entrance(
          title(ingressNginx), tls ? pod.httpsPort() : pod.httpPort(), tls, ingressNginx);
    }
  }

  public static void main(String[] arguments) {
    System.exit(
        new CommandLine(new AnnotationsBench())
            .setCaseInsensitiveEnumValuesAllowed(true)
            .execute(arguments));
  }

  @Override
  public Integer call() throws Exception {
    if (Math.min(routes, Math.min(rounds, runs)) < 1) {
      System.err.println("Counts must be positive");
      return 2;
    }
    System.out.println(BenchMachine.describeWithProxies());
    Results features = new Results(title(ingressNginx));
    Results classes = new Results(NGINX_TITLE, "Share of the plain class's rate");
    List<Row> failed = new ArrayList<>();
    try (Rig rig = new Rig("bench/annotations");
        PlainHaproxy backend = PlainHaproxy.answering(BACKEND);
        PlainHaproxy authService = ExternalAuthFeature.startService()) {
      Sites sites = new Sites(rig.cluster, backend);
      Balancer plain = Balancer.start(rig, false);
      Balancer nginx = Balancer.start(rig, true);
      for (Row row : rows) {
        BenchProgress.say("%s", row.heading);
        MeasuredFeature feature = feature(row, authService);
        sites.deleteIngresses();
        sites.addServicesUpTo(feature.targets().size());
        List<FileTraefik> traefiks = new ArrayList<>();
        try {
          if (feature instanceof PlainFeature) {
            measure(
                row, feature, List.of(nginx.serve(feature), plain.serve(feature)), sites, classes);
          } else {
            List<Entrance> entrances = new ArrayList<>();
            entrances.add((ingressNginx ? nginx : plain).serve(feature));
            for (FileTraefik.Setting setting : peers) {
              traefiks.add(FileTraefik.start(setting, feature.traefikRoutes(), backend));
            }
            traefiks.forEach(traefik -> entrances.add(traefik.entrance()));
            measure(row, feature, entrances, sites, features);
          }
        } catch (AssertionError | ConditionTimeoutException wrong) {
          // The other rows are still worth having.
          BenchProgress.say("  Failed: %s", wrong.getMessage());
          failed.add(row);
        } finally {
          traefiks.forEach(FileTraefik::close);
        }
      }
    }
    System.out.printf(
        "%nRequests a second; median (range) of %d rounds; %d rewrites%n%n", rounds, routes);
    Stream.of(features, classes)
        .filter(results -> !results.isEmpty())
        .forEach(results -> System.out.println(results.table()));
    System.out.println(
        (failed.isEmpty() ? "No request failed. " : "Rows that failed: " + failed + ". ")
            + machine.disturbance());
    return failed.isEmpty() ? 0 : 1;
  }

  private MeasuredFeature feature(Row row, PlainHaproxy authService) {
    return switch (row) {
      case ONE_HOST -> new RewriteFeature(routes, true);
      case OWN_HOSTS -> new RewriteFeature(routes, false);
      case APR1 -> BasicAuthFeature.APR1;
      case SHA -> BasicAuthFeature.SHA;
      case EXTERNAL -> new ExternalAuthFeature(authService);
      case HTTP -> new PlainFeature(false);
      case HTTPS -> new PlainFeature(true);
    };
  }

  /** The contenders take turns run by run, so that a slow moment does not hit just one. */
  private void measure(
      Row row, MeasuredFeature feature, List<Entrance> entrances, Sites sites, Results results)
      throws IOException, InterruptedException {
    Wrk wrk = new Wrk(feature.targets(), feature.headers());
    for (Entrance entrance : entrances) {
      BenchProgress.say("  Waiting for %s", entrance.title());
      await()
          .pollInSameThread()
          .pollInterval(Duration.ofMillis(300))
          .atMost(PATIENCE)
          .ignoreExceptions()
          .untilAsserted(() -> feature.check(entrance));
      feature.run(wrk, entrance); // opens the connections to the backend
    }
    BenchProgress.say("  Waiting for the addresses");
    sites.awaitAddresses(PATIENCE);
    List<Entrance> order = new ArrayList<>(entrances);
    for (int round = 1; round <= rounds; round++) {
      order.forEach(feature::check);
      machine.awaitQuiet();
      Map<Entrance, List<Double>> rates = new HashMap<>();
      for (int run = 0; run < runs; run++) {
        for (Entrance entrance : order) {
          rates
              .computeIfAbsent(entrance, key -> new ArrayList<>())
              .add(feature.run(wrk, entrance).perSecond());
        }
      }
      for (Entrance entrance : entrances) {
        Spread rate = Spread.of(rates.get(entrance));
        BenchProgress.say("  Round %d: %s: %s", round, entrance.title(), rate.format(0));
        results.add(entrance.title(), Figure.rate(row.heading), rate.median());
      }
      Collections.rotate(order, 1);
    }
  }

  private static String title(boolean ingressNginx) {
    return ingressNginx ? NGINX_TITLE : PLAIN_TITLE;
  }
}
