package dev.portico.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One kind of load, and the least HAProxy configuration that can serve it, if it is a plain one.
 */
final class Throughput implements AutoCloseable {
  private static final int RUNS = 5;

  private final Figure figure;
  private final Wrk wrk;
  private final Optional<PlainHaproxy> plain;
  private final List<Double> plainRates = new ArrayList<>();
  private final List<Double> shares = new ArrayList<>();

  private Throughput(String title, Wrk wrk, Optional<PlainHaproxy> plain) {
    figure = Figure.rate("Requests a second, " + title);
    this.wrk = wrk;
    this.plain = plain;
  }

  static Throughput toOneSite(PlainHaproxy backend) throws IOException {
    return new Throughput(
        "one host", Wrk.toSites(1), Optional.of(PlainHaproxy.withOneBackend(backend)));
  }

  static Throughput toAllSites(int sites, PlainHaproxy backend) throws IOException {
    return new Throughput(
        "all hosts", Wrk.toSites(sites), Optional.of(PlainHaproxy.routing(sites, backend)));
  }

  static Throughput toFilteredSite() throws IOException {
    return new Throughput(
        "with filters",
        new Wrk(
            List.of(new Wrk.Target(FilteredSite.HOST, "/")),
            Map.of(FilteredSite.HEADER, FilteredSite.VALUE)),
        Optional.empty());
  }

  Figure figure() {
    return figure;
  }

  /** Portico and the plain configuration alternate, as they differ by less than the noise. */
  double requestsPerSecond(Controller controller) {
    boolean paired = controller instanceof PorticoController && plain.isPresent();
    wrk.requestsPerSecond(controller.port()); // opens the connections to the backend
    if (paired) {
      wrk.requestsPerSecond(plain.orElseThrow().port());
    }
    List<Double> rates = new ArrayList<>();
    for (int run = 0; run < RUNS; run++) {
      rates.add(wrk.requestsPerSecond(controller.port()));
      if (paired) {
        double plainRate = wrk.requestsPerSecond(plain.orElseThrow().port());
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
    plain.ifPresent(PlainHaproxy::close);
  }
}
