package dev.portico.proxy;

import static dev.portico.proxy.IngressProxy.HOST;
import static dev.portico.proxy.IngressProxy.ingress;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.ClientAuthority;
import dev.portico.testing.HttpAnswer;
import dev.portico.testing.HttpCall;
import dev.portico.testing.HttpLink;
import dev.portico.tls.ParsedCertificate;
import io.fabric8.kubernetes.api.model.Secret;
import java.io.IOException;
import java.net.URLDecoder;
import java.time.Instant;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Client certificates, which cover a whole host. */
class ClientCertificatesIT {
  @RegisterExtension static final IngressProxy LB = new IngressProxy("");

  private static final ClientAuthority OURS = new ClientAuthority("ours");
  private static final ClientAuthority THEIRS = new ClientAuthority("theirs");
  private static final ClientAuthority.Client ANN = OURS.client("O=Shop,CN=ann");
  private static final String SECRET = "auth-tls-secret: shop/ca\n";

  @BeforeEach
  void addAuthority() {
    LB.secret("ca", "ca.crt", OURS.pem());
  }

  @Test
  void everyIngressOfTheHostNeedsOneAndTheBackendLearnsWhose() {
    LB.serve(SECRET + "auth-tls-pass-certificate-to-upstream: true");
    LB.put(
        ingress("sibling", "")
            .route(HOST, "/sibling", "other")
            .route(HOST, "/.well-known/acme-challenge/t", "other"));

    HttpAnswer answer =
        as(ANN, "/sibling")
            .header("ssl-client-subject-dn", "CN=root")
            .header("ssl_client_verify", "forged")
            .send();

    assertThat(
            Stream.of("verify", "subject-dn", "issuer-dn")
                .flatMap(name -> answer.received("ssl-client-" + name).stream()))
        .containsExactly("SUCCESS", "CN=ann,O=Shop", "CN=ours");
    assertThat(answer.body()).doesNotContain("forged");
    assertThat(
            ParsedCertificate.allIn(
                URLDecoder.decode(answer.received("ssl-client-cert").get(0), UTF_8)))
        .singleElement()
        .extracting(ParsedCertificate::subject)
        .isEqualTo("CN=ann,O=Shop");
    assertThat(
            Stream.of(
                    LB.https("/"),
                    LB.https("/sibling"),
                    as(THEIRS.client("CN=ann"), "/"),
                    as(OURS.client("CN=old", Instant.now().minusSeconds(60)), "/"))
                .map(call -> call.send().outcome()))
        .containsOnly("400");
    assertThat(LB.get("/.well-known/acme-challenge/t")).isEqualTo("other");
  }

  @Test
  void neitherPlainHttpNorAnotherServerNameEvadesIt() {
    LB.secret("their-ca", "ca.crt", THEIRS.pem());
    LB.put(
        ingress("theirs", "portico.dev/client-ca-secret: their-ca")
            .route("their.test", "/", "other"));
    LB.serve(SECRET);
    SSLContext stranger = THEIRS.client("CN=eve").context();

    assertThat(
            LB.http("/")
                .header("X-Forwarded-Proto", "https")
                .header("ssl-client-verify", "SUCCESS")
                .send()
                .status())
        .isEqualTo(400);
    assertThat(LB.proxy.https("their.test", "/").tlsContext(stranger).send().outcome())
        .isEqualTo("other");
    assertThat(LB.proxy.https("their.test", "/").tlsContext(stranger).host(HOST).send().status())
        .isEqualTo(421);
    // The JDK resumes by address and port, so under the other name too.
    assertThat(LB.https("/").tlsContext(stranger).send().status()).isIn(400, 421);
    assertThat(LB.https("/").tls("").send().status()).isEqualTo(400);
  }

  @Test
  void aResumedSessionKeepsItsChainAndTheDepthCounts() {
    ClientAuthority first = OURS.intermediate("first");
    SSLContext near = first.client("CN=near").context();
    ClientAuthority.Client far = first.intermediate("second").client("CN=far");
    LB.serve(SECRET);

    assertThat(IntStream.range(0, 3).mapToObj(i -> LB.https("/").tlsContext(near).send().outcome()))
        .containsOnly("web");
    assertThat(as(far, "/").send().status()).isEqualTo(400);

    LB.serve(SECRET + "auth-tls-verify-depth: 2");
    assertThat(as(far, "/").send().outcome()).isEqualTo("web");
  }

  @Test
  void aNewAuthorityOrRevocationAlsoReachesOpenConnections() throws IOException {
    LB.serve(SECRET);
    try (HttpLink link = as(ANN, "/").connect()) {
      assertThat(link.send(LB.https("/")).outcome()).isEqualTo("web");

      LB.secret("ca", "ca.crt", OURS.pem(), "ca.crl", OURS.revoking(ANN));
      assertThat(link.send(LB.https("/")).status()).isEqualTo(400);
      assertThat(as(OURS.client("CN=bob"), "/").send().outcome()).isEqualTo("web");
    }

    LB.secret("ca", "ca.crt", THEIRS.pem());
    assertThat(
            Stream.of(OURS, THEIRS)
                .map(authority -> as(authority.client("CN=bob"), "/").send().outcome()))
        .containsExactly("400", "web");

    LB.cluster.remove(Secret.class, "shop/ca");
    LB.sync();
    assertThat(as(ANN, "/").send().status()).isEqualTo(503);
  }

  @ParameterizedTest
  @CsvSource({"optional,NONE,400", "optional_no_ca,NONE,FAILED:untrusted", "off,forged,forged"})
  void itMayBeOptional(String mode, String without, String fromStranger) {
    LB.serve(SECRET + "auth-tls-verify-client: " + mode);

    assertThat(
            Stream.of(LB.https("/"), as(THEIRS.client("CN=eve"), "/"))
                .map(call -> call.header("ssl-client-verify", "forged").send())
                .map(
                    answer ->
                        answer.status() == 200
                            ? String.join(",", answer.received("ssl-client-verify"))
                            : answer.outcome()))
        .containsExactly(without, fromStranger);
  }

  @Test
  void aFailureMayRedirectAndTheSubjectMayHaveToMatch() {
    LB.serve(
        SECRET + "auth-tls-error-page: https://help.test/cert\nauth-tls-match-cn: CN=(ann|cy)");

    assertThat(NginxRoutingIT.redirect(LB.https("/"))).isEqualTo("302 https://help.test/cert");
    assertThat(
            Stream.of(ANN, OURS.client("CN=bob")).map(client -> as(client, "/").send().outcome()))
        .containsExactly("web", "403");
  }

  @Test
  void aConnectionKeepsItsCertificateAcrossAReload() {
    LB.serve(SECRET);
    try (HttpLink link = as(OURS.intermediate("first").client("CN=cy"), "/").connect()) {
      assertThat(link.send(LB.https("/")).outcome()).isEqualTo("web");
      LB.put(ingress("through", "ssl-passthrough: true").route("through.test", "/", "other"));
      LB.awaitReload();

      assertThat(link.send(LB.https("/")).received("ssl-client-subject-dn"))
          .containsExactly("CN=cy");
    }
    assertThat(as(ANN, "/").send().outcome()).isEqualTo("web");
  }

  private static HttpCall as(ClientAuthority.Client client, String path) {
    return LB.https(path).tlsContext(client.context());
  }
}
