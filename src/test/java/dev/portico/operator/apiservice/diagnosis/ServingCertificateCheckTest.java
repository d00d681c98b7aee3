package dev.portico.operator.apiservice.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.operator.apiservice.ApiObjects;
import dev.portico.operator.apiservice.TestAuthority;
import dev.portico.problem.ObjectKey;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestCertificates.Issued;
import dev.portico.tls.ParsedCertificate;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServingCertificateCheckTest {
  private static final String NAME = "api.shop.svc";
  private static final TestAuthority ROOT = TestAuthority.root("root", 300);

  @ParameterizedTest
  @CsvSource({
    "api.shop.svc, 100, CERTIFICATE_VALID",
    "API.shop.svc, 100, CERTIFICATE_VALID",
    "*.shop.svc, 100, CERTIFICATE_VALID",
    "*.svc, 100, WRONG_NAME",
    "api.shop.svc.cluster.local, 100, WRONG_NAME",
    "api.shop.svc, 13, CERTIFICATE_EXPIRING_SOON",
    "api.shop.svc, 15, CERTIFICATE_VALID",
    "api.shop.svc, -1, CERTIFICATE_EXPIRED",
    "api.shop.svc, 401, CERTIFICATE_NOT_YET_VALID"
  })
  void theLeafNeedsTheNameAndTheDates(String name, int days, ApiServiceReason reason) {
    assertThat(judge(ROOT.own(), ROOT.server(name, days)).reason()).isEqualTo(reason);
  }

  @Test
  void anIntermediateMustBeSent() {
    TestAuthority middle = ROOT.intermediate("middle", 200);
    Issued leaf = middle.server(NAME, 100);
    assertThat(judge(ROOT.own(), leaf, middle.own()).reason())
        .isEqualTo(ApiServiceReason.CERTIFICATE_VALID);
    assertThat(judge(ROOT.own(), leaf).reason()).isEqualTo(ApiServiceReason.UNKNOWN_AUTHORITY);
  }

  @Test
  void aCaOfTheSameNameIsNotTheSameCa() {
    TestAuthority reissued = TestAuthority.root("root", 300);
    assertThat(judge(ROOT.own(), reissued.server(NAME, 100), reissued.own()).reason())
        .isEqualTo(ApiServiceReason.UNKNOWN_AUTHORITY);
  }

  @ParameterizedTest
  @CsvSource({"-1, CERTIFICATE_EXPIRED", "5, CERTIFICATE_EXPIRING_SOON"})
  void theDatesOfRootsAndIntermediatesCountToo(int days, ApiServiceReason reason) {
    TestAuthority root = TestAuthority.root("aged", days);
    TestAuthority middle = ROOT.intermediate("aged", days);
    assertThat(
            List.of(
                judge(root.own(), root.server(NAME, 100)),
                judge(ROOT.own(), middle.server(NAME, 100), middle.own())))
        .allSatisfy(
            judgement -> {
              assertThat(judgement.reason()).isEqualTo(reason);
              assertThat(judgement.finding()).contains("whose CA \"CN=aged\"");
              assertThat(judgement.expiry()).isBefore(Instant.now().plus(Duration.ofDays(6)));
            });
  }

  @Test
  void aSelfSignedCertificateMayBeItsOwnBundle() {
    Issued own = TestCertificates.ec(NAME);
    assertThat(judge(own, own).reason()).isEqualTo(ApiServiceReason.CERTIFICATE_VALID);
  }

  @Test
  void aClientsCertificateDoesNotServe() {
    assertThat(judge(ROOT.own(), ROOT.client(NAME, 100)).reason())
        .isEqualTo(ApiServiceReason.WRONG_USAGE);
  }

  @Test
  void withoutABundleTheSystemsRootsApply() {
    AggregatedApi api = new AggregatedApi(ApiObjects.api(new ObjectKey("shop", "api"), ""));
    List<ParsedCertificate> chain = List.of(ROOT.server(NAME, 100).parsed());
    Function<List<ParsedCertificate>, ApiServiceReason> under =
        roots ->
            ServingCertificateCheck.of(api, () -> roots)
                .check(chain, Instant.now(), Duration.ZERO)
                .reason();
    assertThat(under.apply(List.of(ROOT.own().parsed())))
        .isEqualTo(ApiServiceReason.CERTIFICATE_VALID);
    assertThat(under.apply(List.of())).isEqualTo(ApiServiceReason.UNKNOWN_AUTHORITY);
  }

  private static ServingCertificateCheck.Result judge(Issued root, Issued... chain) {
    return new ServingCertificateCheck(List.of(root.parsed()), "spec.caBundle", NAME)
        .check(Stream.of(chain).map(Issued::parsed).toList(), Instant.now(), Duration.ofDays(14));
  }
}
