package dev.portico.proxy.credentials;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FairChecksTest {
  @Test
  void aTenantWhoseChecksStallDelaysNoOtherAndItsBacklogIsBounded() throws Exception {
    CompletableFuture<String> gate = new CompletableFuture<>();
    try (FairChecks checks = new FairChecks()) {
      List<CompletableFuture<String>> stalled =
          IntStream.range(0, 2 * FairChecks.MAX_WAITING)
              .mapToObj(i -> checks.submit("noisy", "guess " + i, gate::join))
              .flatMap(Optional::stream)
              .toList();

      assertThat(stalled).hasSize(FairChecks.MAX_WAITING).noneMatch(CompletableFuture::isDone);
      assertThat(
              checks
                  .submit("quiet", "password", () -> "valid")
                  .orElseThrow()
                  .get(20, TimeUnit.SECONDS))
          .isEqualTo("valid");
      assertThat(checks.submit("noisy", "guess 1", () -> "again")).containsSame(stalled.get(1));

      gate.complete("invalid");
      assertThat(stalled.stream().map(CompletableFuture::join)).containsOnly("invalid");
    }
  }
}
