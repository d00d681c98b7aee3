package dev.portico.cli.report;

import dev.portico.routing.BackendProfile;
import dev.portico.routing.RequestCondition;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One of a route's backends.
 *
 * @param backend absent where this share of the requests gets 503
 * @param share its weight against the sum of the route's weights, such as "90%"
 * @param affinity what keeps a client with one pod
 * @param verifiedName the name that its certificate must list, if that is verified
 */
public record BackendShare(
    @Nullable ServedBackend backend,
    int weight,
    String share,
    @Nullable String affinity,
    @Nullable String verifiedName) {

  public static BackendShare of(
      @Nullable ServedBackend backend, int weight, int total, BackendProfile profile) {
    return new BackendShare(
        backend,
        weight,
        percent(weight, total),
        profile.stickiness().map(BackendShare::describe).orElse(null),
        profile.tls().map(tls -> tls.serverName().name()).orElse(null));
  }

  /** The backend that gets most requests, of those that can be used. */
  public static Optional<ServedBackend> heaviest(List<BackendShare> shares) {
    return shares.stream()
        .sorted(Comparator.comparing(BackendShare::weight, Comparator.reverseOrder()))
        .flatMap(each -> Stream.ofNullable(each.backend()))
        .findFirst();
  }

  /** The shares of a route whose canary gets so many of every total. The canary's comes last. */
  public static List<BackendShare> withCanary(
      List<BackendShare> main, BackendShare canary, int weight, int total) {
    if (weight <= 0 || weight >= total) {
      return weight <= 0 ? main : List.of(canary);
    }
    List<BackendShare> own = main.isEmpty() ? List.of(of(null, 1, 1, BackendProfile.NONE)) : main;
    long sum = own.stream().mapToLong(BackendShare::weight).sum();
    return Stream.concat(
            own.stream()
                .map(each -> each.weighing(each.weight * (long) (total - weight), sum * total)),
            Stream.of(canary.weighing(weight * sum, total * sum)))
        .toList();
  }

  private BackendShare weighing(long part, long whole) {
    long scale = whole / Integer.MAX_VALUE + 1;
    return new BackendShare(
        backend, (int) (part / scale), percent(part, whole), affinity, verifiedName);
  }

  /** Its affinity and verification, as phrases. */
  public List<String> settings() {
    return Stream.of(
            Optional.ofNullable(affinity).map(by -> "affinity by " + by),
            Optional.ofNullable(verifiedName).map(name -> "TLS verified as " + name))
        .flatMap(Optional::stream)
        .toList();
  }

  @Override
  public String toString() {
    return share + " " + (backend == null ? "503" : backend.toString());
  }

  /** The smaller side is rounded, so that a tiny share is not 0% and the rest not 100%. */
  static String percent(long weight, long total) {
    long smaller = Math.min(weight, total - weight);
    BigDecimal rounded =
        BigDecimal.valueOf(smaller)
            .movePointRight(2)
            .divide(BigDecimal.valueOf(total), new MathContext(3));
    BigDecimal own = smaller == weight ? rounded : BigDecimal.valueOf(100).subtract(rounded);
    return own.stripTrailingZeros().toPlainString() + "%";
  }

  private static String describe(BackendProfile.Stickiness stickiness) {
    return stickiness instanceof BackendProfile.ByHash hash
        ? hash.key().map(RequestCondition::toString).orElse("client address")
        : "cookie";
  }
}
