package dev.portico.soak;

import dev.portico.soak.SoakSpec.Backend;
import dev.portico.soak.SoakSpec.KeyPair;
import dev.portico.soak.SoakSpec.Range;
import dev.portico.soak.SoakSpec.Route;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Generates the rounds, which depend only on the seed. */
final class Schedule {
  static final Duration ROUND = Duration.ofSeconds(45);
  private static final int CHANGES_PER_ROUND = 120;

  /** {@code model} is the expected state after all of the steps. */
  record Round(List<SoakStep> steps, ExpectedState model) {}

  private final Random random;
  private final List<SoakStep> steps = new ArrayList<>();
  private ExpectedState model = ExpectedState.EMPTY;
  private Duration now = Duration.ZERO;

  Schedule(long seed) {
    // Random's first draws are alike for seeds that are close.
    random = new Random(new SplittableRandom(seed).nextLong());
  }

  /** Creates every object, without faults. */
  Round setUp() {
    SoakObjects.POOLS.forEach(pool -> put(pool, SoakObjects.blockOf(pool)));
    put(SoakObjects.STEADY_SECRET, new KeyPair(1, false));
    SoakObjects.SECRETS.forEach(secret -> put(secret, new KeyPair(1, false)));
    SoakObjects.STEADY_SERVICES.forEach(
        service ->
            put(
                service,
                new Backend(SoakObjects.STEADY_APP, Optional.of(SoakObjects.STEADY_POOL))));
    SoakObjects.SERVICES.forEach(service -> put(service, backend()));
    editSteadyIngress();
    SoakObjects.INGRESSES.forEach(ingress -> put(ingress, route(ingress, false)));
    return finish();
  }

  /** Each kind of fault once, among random changes. */
  Round next() {
    Stream.of(InjectedFault.Kind.values())
        .map(InjectedFault.Kind::queue)
        .distinct()
        .forEach(this::addFaults);
    for (int draw = 0; draw < CHANGES_PER_ROUND; draw++) {
      now = ROUND.multipliedBy(draw).dividedBy(CHANGES_PER_ROUND);
      switch (random.nextInt(10)) {
        case 0 -> editSteadyIngress();
        case 1 -> changePool(oneOf(SoakObjects.POOLS));
        case 2, 3 -> changeSecret(oneOf(SoakObjects.SECRETS));
        case 4, 5 -> putOrDelete(oneOf(SoakObjects.SERVICES), backend());
        default -> changeIngress(oneOf(SoakObjects.INGRESSES));
      }
    }
    return finish();
  }

  /** Deletes everything. */
  Round tearDown() {
    model.objects().keySet().forEach(this::delete);
    return finish();
  }

  private Round finish() {
    Round round =
        new Round(steps.stream().sorted(Comparator.comparing(SoakStep::due)).toList(), model);
    steps.clear();
    now = Duration.ZERO;
    model = model.settled();
    return round;
  }

  private void addFaults(String queue) {
    List<InjectedFault.Kind> kinds = new ArrayList<>(List.of(InjectedFault.Kind.values()));
    kinds.removeIf(kind -> !kind.queue().equals(queue));
    Collections.shuffle(kinds, random);
    long share = ROUND.toMillis() / kinds.size();
    for (int turn = 0; turn < kinds.size(); turn++) {
      InjectedFault.Kind kind = kinds.get(turn);
      // Some outages are shorter than the 10 s after which a leader steps down, and some longer.
      int seconds =
          switch (kind) {
            case STOP_ETCD -> random.nextInt(5, 16);
            case RESTART_API_SERVER -> random.nextInt(1, 9);
            default -> 0;
          };
      steps.add(
          new SoakStep(
              Duration.ofMillis(turn * share + random.nextLong(share / 2)),
              new InjectedFault(kind, random.nextInt(6), Duration.ofSeconds(seconds))));
    }
  }

  private void editSteadyIngress() {
    put(
        SoakObjects.STEADY_INGRESS,
        new Route(
            SoakObjects.STEADY_HOST,
            service(),
            Optional.of(SoakObjects.STEADY_SECRET),
            timeout(),
            false));
  }

  private void changeIngress(String name) {
    Optional<Route> edited =
        model
            .find(Route.class, name)
            .filter(unused -> random.nextBoolean())
            .map(old -> new Route(old.host(), service(), old.secret(), timeout(), old.dedicated()));
    putOrDelete(
        name,
        edited.orElseGet(
            () -> route(name, name.equals(SoakObjects.DEDICATED_INGRESS) && !oneIn(3))));
  }

  private void changeSecret(String name) {
    boolean broken = oneIn(4);
    putOrDelete(name, new KeyPair(model.latestVersion(name) + (broken ? 0 : 1), broken));
  }

  private void changePool(String name) {
    Range block = SoakObjects.blockOf(name);
    Range range =
        oneOf(
            List.of(
                block,
                new Range(block.first(), block.last() - SoakObjects.HALF_BLOCK),
                new Range(block.first() + SoakObjects.HALF_BLOCK, block.last())));
    if (name.equals(SoakObjects.STEADY_POOL)) {
      put(name, range);
    } else {
      putOrDelete(name, range);
    }
    // A deleted pool keeps its finalizer while Services use it, so take them out of it.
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
  private Route route(String name, boolean dedicated) {
    if (oneIn(3)) {
      String host = oneOf(List.of(SoakObjects.SHARED_HOST, SoakObjects.STEADY_HOST));
      return new Route(host, service(), Optional.empty(), timeout(), dedicated);
    }
    Optional<String> secret =
        Optional.of(oneIn(6) ? SoakObjects.STEADY_SECRET : oneOf(SoakObjects.SECRETS))
            .filter(any -> !oneIn(6));
    return new Route(SoakObjects.hostOf(name), service(), secret, timeout(), dedicated);
  }

  private Backend backend() {
    Optional<String> pool =
        Optional.of(oneOf(SoakObjects.POOLS)).filter(model.objects()::containsKey);
    return new Backend(oneOf(SoakObjects.APPS), pool.filter(any -> !oneIn(4)));
  }

  private String service() {
    return oneOf(oneIn(6) ? SoakObjects.STEADY_SERVICES : SoakObjects.SERVICES);
  }

  private int timeout() {
    return random.nextInt(30, 60);
  }

  private void putOrDelete(String name, SoakSpec spec) {
    if (model.objects().containsKey(name) && oneIn(4)) {
      delete(name);
    } else {
      put(name, spec);
    }
  }

  private void put(String name, SoakSpec spec) {
    add(RandomChange.put(name, spec));
  }

  private void delete(String name) {
    add(new RandomChange(name, model.objects().get(name), true));
  }

  private void add(RandomChange change) {
    steps.add(new SoakStep(now, change));
    model = model.after(change);
  }

  private boolean oneIn(int count) {
    return random.nextInt(count) == 0;
  }

  private <T> T oneOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
