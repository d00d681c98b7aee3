package dev.portico.operator.ingress.translate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.portico.api.PlainHttp;
import dev.portico.problem.ObjectKey;
import dev.portico.problem.Problem;
import dev.portico.routing.HttpRequest;
import dev.portico.testing.OfflineCluster;
import dev.portico.testing.TestCertificates;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.Secret;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TlsTranslatorTest {
  private static final String WEB = "shop/web";
  private static final ObjectKey SECRET = new ObjectKey("shop", "tls");

  private final OfflineCluster cluster =
      new OfflineCluster().services("shop", "web").services("team", "web");
  private final TestIngress ingress =
      TestIngress.named("shop", "web").route("www.shop.test", "/", "web");

  private PlainHttp plainHttp() {
    return cluster
        .router()
        .route(HttpRequest.get("www.shop.test", "/"))
        .orElseThrow()
        .filters()
        .plainHttp();
  }

  @Test
  void theRedirectDoesNotDependOnTheSecret() {
    cluster.put(
        ingress.tls("tls", "www.shop.test").annotated("portico.dev/https-redirect", "true"));
    assertThat(cluster.problems(WEB))
        .extracting(Problem::reason, Problem::severity)
        .containsExactly(tuple("SecretNotFound", Problem.Severity.WARNING));
    assertThat(plainHttp()).isEqualTo(PlainHttp.REDIRECT);

    cluster.put(TestCertificates.ec("www.shop.test").secret("shop", "tls"));
    assertThat(plainHttp()).isEqualTo(PlainHttp.REDIRECT);

    cluster.remove(Secret.class, "shop/tls");
    assertThat(plainHttp()).isEqualTo(PlainHttp.REDIRECT);
    assertThat(cluster.router().keyPair("www.shop.test")).contains(SECRET);
  }

  @Test
  void aMissingSecretDoesNotTurnHttpBackOn() {
    cluster.put(ingress.tls("tls").annotated("kubernetes.io/ingress.allow-http", "false"));

    assertThat(plainHttp()).isEqualTo(PlainHttp.REFUSE);
    assertThat(cluster.reasons(WEB)).containsExactly("SecretNotFound", "NoUsableProtocol");
  }

  @Test
  void aCertificateIsNeverPresentedForAnotherNamespacesHost() {
    cluster.put(TestIngress.named("team", "web").route("team.shop.test", "/", "web"));
    cluster.put(TestCertificates.ec("*.shop.test", "team.shop.test").secret("shop", "tls"));
    cluster.put(
        ingress
            .route("*.shop.test", "/", "web")
            .route(null, "/", "web")
            .tls("tls", "*.shop.test", "team.shop.test")
            .tls("tls"));

    assertThat(cluster.router().keyPair("team.shop.test")).isEmpty();
    assertThat(
            Stream.of("www.shop.test", "any.shop.test", "unknown.example")
                .map(cluster.router()::keyPair))
        .containsOnly(Optional.of(SECRET));
    assertThat(cluster.reasons(WEB)).containsExactly("HostTaken");
  }

  @Test
  void aWildcardEntryClaimsOnlyTheRoutedHosts() {
    cluster
        .put(TestCertificates.ec("*.shop.test").secret("shop", "tls"))
        .put(ingress.tls("tls", "*.shop.test"));

    assertThat(cluster.table(WEB).getStatus().hostsOn("portico")).containsExactly("www.shop.test");
  }

  @Test
  void entriesWithoutHostsGoByTheNamesInTheirCertificates() {
    cluster
        .put(TestCertificates.ec("api.shop.test").secret("shop", "api"))
        .put(TestCertificates.ec("www.shop.test").secret("shop", "tls"));
    cluster.put(ingress.route("api.shop.test", "/", "web").tls("api").tls("tls"));

    assertThat(cluster.router().keyPair("www.shop.test")).contains(SECRET);
    assertThat(cluster.router().keyPair("api.shop.test")).contains(SECRET.sibling("api"));
    assertThat(cluster.problems(WEB)).isEmpty();
  }

  @Test
  void aSecretThatTheOlderIngressUsesOnlyForAnotherHostIsNotUsedForThisOne() {
    cluster
        .put(TestCertificates.ec("www.shop.test").secret("shop", "tls"))
        .put(TestCertificates.ec("www.shop.test", "api.shop.test").secret("shop", "both"))
        .put(ingress.tls("tls", "www.shop.test").tls("both", "api.shop.test"))
        .put(
            TestIngress.named("shop", "younger")
                .route("www.shop.test", "/b", "web")
                .tls("both", "www.shop.test"));

    assertThat(cluster.reasons("shop/younger")).containsExactly("CertificateNotUsed");
  }

  @Test
  void aWrongNameAndASecondCertificateAreWarnings() {
    cluster
        .put(TestCertificates.ec("other.test").secret("shop", "tls"))
        .put(TestCertificates.ec("www.shop.test").secret("shop", "second"));
    cluster
        .put(ingress.tls("tls", "www.shop.test"))
        .put(
            TestIngress.named("shop", "younger").route("www.shop.test", "/b", "web").tls("second"));

    assertThat(cluster.reasons(WEB)).containsExactly("CertificateNameMismatch");
    assertThat(cluster.reasons("shop/younger")).containsExactly("CertificateNotUsed");
    assertThat(cluster.router().keyPair("www.shop.test")).contains(SECRET);
  }
}
