package dev.portico.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** One kind of load, and the least HAProxy configuration that can serve it. */
final class Throughput implements AutoCloseable {
  private static final int RUNS = 5;

  private final Figure figure;
  private final Wrk wrk;
  private final PlainHaproxy plain;
  private final List<Double> plainRates = new ArrayList<>();
  private final List<Double> shares = new ArrayList<>();

  private Throughput(String title, int sites, PlainHaproxy plain) throws IOException {
    figure = Figure.rate("Requests a second, " + title);
    wrk = new Wrk(sites);
    this.plain = plain;
  }

  static Throughput toOneSite(PlainHaproxy backend) throws IOException {
    return new Throughput("one host", 1, PlainHaproxy.withOneBackend(backend));
  }

  static Throughput toAllSites(int sites, PlainHaproxy backend) throws IOException {
    return new Throughput("all hosts", sites, PlainHaproxy.routing(sites, backend));
  }

  Figure figure() {
    return figure;
  }

  /** Portico and the plain configuration alternate, as they differ by less than the noise. */
  double requestsPerSecond(Controller controller) {
    boolean paired = controller instanceof PorticoController;
    wrk.requestsPerSecond(controller.port()); // opens the connections to the backend
    if (paired) {
      wrk.requestsPerSecond(plain.port());
    }
    List<Double> rates = new ArrayList<>();
    for (int run = 0; run < RUNS; run++) {
      rates.add(wrk.requestsPerSecond(controller.port()));
      if (paired) {
        double plainRate = wrk.requestsPerSecond(plain.port());
        plainRates.add(plainRate);
        shares.add(rates.get(run) / plainRate);
      }
    }
    return Spread.of(rates).median();
  }

  String besidePlain() {
    return "%s: a minimal HAProxy configuration has %s, and Portico %s of that."
        .formatted(figure.heading(), Spread.of(plainRates).format(0), Spread.of(shares).format(2));
  }

  @Override
  public void close() {
    plain.close();
  }
}
