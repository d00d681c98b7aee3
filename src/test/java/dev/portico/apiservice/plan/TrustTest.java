package dev.portico.apiservice.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.api.ObjectKey;
import dev.portico.apiservice.ApiObjects;
import dev.portico.apiservice.Authority;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestCertificates.Issued;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TrustTest {
  private static final String NAME = "api.shop.svc";
  private static final Authority ROOT = Authority.root("root", 300);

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
  void theLeafNeedsTheNameAndTheDates(String name, int days, ApiReason reason) {
    assertThat(judge(ROOT.own(), ROOT.server(name, days)).reason()).isEqualTo(reason);
  }

  @Test
  void anIntermediateMustBeSent() {
    Authority middle = ROOT.intermediate("middle", 200);
    Issued leaf = middle.server(NAME, 100);
    assertThat(judge(ROOT.own(), leaf, middle.own()).reason())
        .isEqualTo(ApiReason.CERTIFICATE_VALID);
    assertThat(judge(ROOT.own(), leaf).reason()).isEqualTo(ApiReason.UNKNOWN_AUTHORITY);
  }

  @Test
  void aCaOfTheSameNameIsNotTheSameCa() {
    Authority reissued = Authority.root("root", 300);
    assertThat(judge(ROOT.own(), reissued.server(NAME, 100), reissued.own()).reason())
        .isEqualTo(ApiReason.UNKNOWN_AUTHORITY);
  }

  @ParameterizedTest
  @CsvSource({"-1, CERTIFICATE_EXPIRED", "5, CERTIFICATE_EXPIRING_SOON"})
  void theDatesOfRootsAndIntermediatesCountToo(int days, ApiReason reason) {
    Authority root = Authority.root("aged", days);
    Authority middle = ROOT.intermediate("aged", days);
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
    assertThat(judge(own, own).reason()).isEqualTo(ApiReason.CERTIFICATE_VALID);
  }

  @Test
  void aClientsCertificateDoesNotServe() {
    assertThat(judge(ROOT.own(), ROOT.client(NAME, 100)).reason()).isEqualTo(ApiReason.WRONG_USAGE);
  }

  @Test
  void withoutABundleTheSystemsRootsApply() {
    Api api = new Api(ApiObjects.api(new ObjectKey("shop", "api"), ""));
    List<X509Certificate> chain = List.of(ROOT.server(NAME, 100).certificate());
    Function<List<X509Certificate>, ApiReason> under =
        roots -> Trust.of(api, () -> roots).judge(chain, Instant.now(), Duration.ZERO).reason();
    assertThat(under.apply(List.of(ROOT.own().certificate())))
        .isEqualTo(ApiReason.CERTIFICATE_VALID);
    assertThat(under.apply(List.of())).isEqualTo(ApiReason.UNKNOWN_AUTHORITY);
  }

  private static Trust.Judgement judge(Issued root, Issued... chain) {
    return new Trust(List.of(root.certificate()), "spec.caBundle", NAME)
        .judge(
            Stream.of(chain).map(Issued::certificate).toList(), Instant.now(), Duration.ofDays(14));
  }
}
