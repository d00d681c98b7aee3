package dev.portico.soak;

import dev.portico.soak.Spec.Backend;
import dev.portico.soak.Spec.KeyPair;
import dev.portico.soak.Spec.Range;
import dev.portico.soak.Spec.Route;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;

/** Draws one round after another. They depend on the seed alone. */
final class Schedule {
  static final Duration ROUND = Duration.ofSeconds(45);
  private static final int DRAWS = 120;

  /** The model is the one after all of the steps. */
  record Round(List<Step> steps, Model model) {}

  private final Random random;
  private final List<Step> steps = new ArrayList<>();
  private Model model = Model.EMPTY;
  private Duration now = Duration.ZERO;

  Schedule(long seed) {
    // Random's first draws are alike for seeds that are close.
    random = new Random(new SplittableRandom(seed).nextLong());
  }

  /** Makes one of everything, without faults. */
  Round opening() {
    Cast.POOLS.forEach(pool -> put(pool, Cast.blockOf(pool)));
    put(Cast.STEADY_SECRET, new KeyPair(1, false));
    Cast.SECRETS.forEach(secret -> put(secret, new KeyPair(1, false)));
    Cast.STEADY_SERVICES.forEach(
        service -> put(service, new Backend(Cast.STEADY_APP, Optional.of(Cast.STEADY_POOL))));
    Cast.SERVICES.forEach(service -> put(service, backend()));
    editSteadyIngress();
    Cast.INGRESSES.forEach(ingress -> put(ingress, route(ingress, false)));
    return finish();
  }

  /** Each kind of fault once, among random changes. */
  Round next() {
    addFaults(true);
    addFaults(false);
    for (int draw = 0; draw < DRAWS; draw++) {
      now = ROUND.multipliedBy(draw).dividedBy(DRAWS);
      switch (random.nextInt(10)) {
        case 0 -> editSteadyIngress();
        case 1 -> changePool(oneOf(Cast.POOLS));
        case 2, 3 -> changeSecret(oneOf(Cast.SECRETS));
        case 4, 5 -> putOrDelete(oneOf(Cast.SERVICES), backend());
        default -> changeIngress(oneOf(Cast.INGRESSES));
      }
    }
    return finish();
  }

  /** Deletes everything. */
  Round closing() {
    model.objects().keySet().forEach(this::delete);
    return finish();
  }

  private Round finish() {
    Round round = new Round(steps.stream().sorted(Comparator.comparing(Step::due)).toList(), model);
    steps.clear();
    now = Duration.ZERO;
    model = model.settled();
    return round;
  }

  private void addFaults(boolean controlPlane) {
    List<Fault.Kind> kinds = new ArrayList<>(List.of(Fault.Kind.values()));
    kinds.removeIf(kind -> kind.hitsControlPlane() != controlPlane);
    Collections.shuffle(kinds, random);
    long share = ROUND.toMillis() / kinds.size();
    for (int turn = 0; turn < kinds.size(); turn++) {
      Fault.Kind kind = kinds.get(turn);
      // On both sides of the 10 s after which a leader gives up.
      int seconds =
          switch (kind) {
            case STOP_ETCD -> random.nextInt(5, 16);
            case RESTART_API_SERVER -> random.nextInt(1, 9);
            default -> 0;
          };
      steps.add(
          new Step(
              Duration.ofMillis(turn * share + random.nextLong(share / 2)),
              new Fault(kind, random.nextInt(6), Duration.ofSeconds(seconds))));
    }
  }

  private void editSteadyIngress() {
    put(
        Cast.STEADY_INGRESS,
        new Route(Cast.STEADY_HOST, service(), Optional.of(Cast.STEADY_SECRET), timeout(), false));
  }

  private void changeIngress(String name) {
    Optional<Route> edited =
        model
            .find(Route.class, name)
            .filter(unused -> random.nextBoolean())
            .map(old -> new Route(old.host(), service(), old.secret(), timeout(), old.alone()));
    putOrDelete(name, edited.orElseGet(() -> route(name, name.equals(Cast.LONER) && !oneIn(3))));
  }

  private void changeSecret(String name) {
    boolean broken = oneIn(4);
    putOrDelete(name, new KeyPair(model.latest(name) + (broken ? 0 : 1), broken));
  }

  private void changePool(String name) {
    Range block = Cast.blockOf(name);
    Range range =
        oneOf(
            List.of(
                block,
                new Range(block.first(), block.last() - Cast.HALF_BLOCK),
                new Range(block.first() + Cast.HALF_BLOCK, block.last())));
    if (name.equals(Cast.STEADY_POOL)) {
      put(name, range);
    } else {
      putOrDelete(name, range);
    }
    // A deleted pool rightly keeps its finalizer until its Services let go.
    model
        .all(Backend.class)
        .forEach(
            (service, backend) -> {
              if (!backend.pool().map(model.objects()::containsKey).orElse(true)) {
                put(service, new Backend(backend.app(), Optional.empty()));
              }
            });
  }

  /** Only an Ingress's own host has TLS, so that no two Secrets compete for a host. */
  private Route route(String name, boolean alone) {
    if (oneIn(3)) {
      String host = oneOf(List.of(Cast.SHARED_HOST, Cast.STEADY_HOST));
      return new Route(host, service(), Optional.empty(), timeout(), alone);
    }
    Optional<String> secret =
        Optional.of(oneIn(6) ? Cast.STEADY_SECRET : oneOf(Cast.SECRETS)).filter(any -> !oneIn(6));
    return new Route(Cast.hostOf(name), service(), secret, timeout(), alone);
  }

  private Backend backend() {
    Optional<String> pool = Optional.of(oneOf(Cast.POOLS)).filter(model.objects()::containsKey);
    return new Backend(oneOf(Cast.APPS), pool.filter(any -> !oneIn(4)));
  }

  private String service() {
    return oneOf(oneIn(6) ? Cast.STEADY_SERVICES : Cast.SERVICES);
  }

  private int timeout() {
    return random.nextInt(30, 60);
  }

  private void putOrDelete(String name, Spec spec) {
    if (model.objects().containsKey(name) && oneIn(4)) {
      delete(name);
    } else {
      put(name, spec);
    }
  }

  private void put(String name, Spec spec) {
    add(Change.put(name, spec));
  }

  private void delete(String name) {
    add(new Change(name, model.objects().get(name), true));
  }

  private void add(Change change) {
    steps.add(new Step(now, change));
    model = model.after(change);
  }

  private boolean oneIn(int count) {
    return random.nextInt(count) == 0;
  }

  private <T> T oneOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
