package dev.portico.tls;

import static dev.portico.testing.Cluster.eventually;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.problem.Parsed;
import dev.portico.testing.OpenSslPair;
import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import dev.portico.testing.TestIngress;
import io.fabric8.kubernetes.api.model.networking.v1.Ingress;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Key pairs from the real openssl, through the operator and a proxy pod to the real HAProxy. */
class KeyPairFormsIT {
  private static final Map<String, String> SERVED =
      Map.ofEntries(
          entry("nameless", OpenSslPair.NAMELESS),
          entry("nameless-leaf", "ca; ec P-256; subject=/; issued; cat ca.crt >>tls.crt"),
          entry("nameless-ca", "ca -subj /; ec P-256; issued; cat ca.crt >>tls.crt"),
          entry("pkcs1-as-pkcs8", "rsa; cert; traditional; label 'PRIVATE KEY'"),
          entry("sec1-as-pkcs8", "ec P-384; cert; traditional; label 'PRIVATE KEY'"),
          entry("pkcs8-as-pkcs1", "rsa; cert; label 'RSA PRIVATE KEY'"),
          entry("pkcs8-as-sec1", "ec P-521; cert; label 'EC PRIVATE KEY'"),
          entry("sec1-as-pkcs1", "ec P-256; cert; traditional; label 'RSA PRIVATE KEY'"),
          entry("parameters", "openssl ecparam -genkey -name prime256v1 -out tls.key; cert"),
          entry(
              "no-public-point",
              "ec P-256; cert; rewrite tls.key openssl ec -in tls.key -no_public"),
          entry(
              "windows",
              "ec P-256; cert; sed -i '1s/^/\\xef\\xbb\\xbf/; s/$/\\r/' tls.crt tls.key"),
          entry(
              "bags",
              "ec P-256; cert; openssl pkcs12 -export -in tls.crt -inkey tls.key -name a -passout"
                  + " pass: -out p12; openssl pkcs12 -in p12 -passin pass: -nodes -out tls.crt; cp"
                  + " tls.crt tls.key"),
          entry(
              "key-first",
              "ec P-256; cert; rewrite tls.crt cat tls.key tls.crt; cp tls.crt tls.key"),
          entry("with-text", "ec P-256; cert -text"),
          entry("negative-serial", "ec P-256; cert -set_serial -5"),
          entry("beyond-2049", "ec P-256; cert -days 36500"),
          entry("three-primes", "rsa -primes 3; cert"),
          entry("pss-signature", "rsa; cert -sigopt rsa_padding_mode:pss"),
          entry("self-signed-sha1", "ec P-256; cert -sha1"),
          entry("ed25519", "openssl genpkey -algorithm ed25519 -out tls.key; cert"));

  @Test
  @Tag("slow") // on the JVM; make native-smoke includes it
  void eachFormIsServed() {
    Rig rig = Rig.shared();
    String namespace = rig.cluster.namespace("key-pair-forms");
    rig.addBackend(namespace, "web");
    OpenSslPair fallback = OpenSslPair.make("fallback.forms.test", OpenSslPair.NAMELESS);
    rig.cluster.apply(fallback.secret(namespace, "fallback"));
    rig.addClass(
        "forms",
        "haproxy: {publishedAddresses: [%s], defaultCertificate: {namespace: %s, name: fallback}}"
            .formatted(Rig.ADDRESS, namespace));
    Map<String, OpenSslPair> pairs = new TreeMap<>();
    TestIngress draft = TestIngress.named(namespace, "web").ofClass("forms");
    SERVED.forEach(
        (form, script) -> {
          String host = form + ".forms.test";
          pairs.put(host, OpenSslPair.make(host, script));
          rig.cluster.apply(pairs.get(host).secret(namespace, form));
          draft.route(host, "/", "web").tls(form, host);
        });
    Ingress ingress = rig.cluster.apply(draft);
    pairs.put("unknown.forms.test", fallback);

    try (Rig.HaproxyProcess haproxy = rig.startHaproxy("forms")) {
      rig.cluster.awaitReady(ingress);

      assertThat(rig.cluster.table(ingress).statusOrEmpty().problems()).isEmpty();
      assertThat(pairs).hasSize(SERVED.size() + 1);
      pairs.forEach(
          (host, pair) ->
              eventually(
                  () ->
                      assertThat(presented(haproxy, host))
                          .as(host)
                          .isEqualTo(leaf(pair.read("tls.crt")))));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          ca; ec P-256; issued; rewrite tls.crt cat ca.crt tls.crt | the key belongs to certificate 2 of 2 in tls.crt, but the leaf must come first
          ec P-256; cert; traditional -aes128 -passout pass:test   | encrypted with a passphrase
          ec P-256; cert; rewrite tls.key openssl pkey -in tls.key -aes128 -passout pass:test | encrypted with a passphrase
          ec P-256; cert; sed -i 3d tls.key                        | a key in tls.key that is cut short
          ec P-256; cert; rewrite tls.key openssl pkey -in tls.key -pubout | no PEM private key in tls.key
          ec P-256; cert; ec P-384                                 | does not belong
          ec P-224; cert                                           | the named curve P-256, P-384 or P-521
          openssl genpkey -algorithm ed448 -out tls.key; cert      | not RSA, Ed25519, or ECDSA
          ec secp256k1; cert                                       | the named curve P-256, P-384 or P-521
          ca; ec P-256; issued -sha1                               | signed with SHA1withECDSA, which is too weak
          rsa 1024; cert                                           | under 2048 bits
          """)
  void aRefusalGivesTheTrueReason(String script, String fault) {
    assertThat(TlsKeyPair.parse(OpenSslPair.make("shop.test", script).secret("shop", "tls")))
        .isInstanceOfSatisfying(
            Parsed.Invalid.class, invalid -> assertThat(invalid.fault()).contains(fault));
  }

  /** By openssl, since the JDK cannot shake hands over some of these. */
  private static String presented(Rig.HaproxyProcess haproxy, String host) {
    String address = Rig.ADDRESS + ":" + haproxy.httpsPort();
    Processes.Result result =
        Processes.run("", List.of("openssl", "s_client", "-connect", address, "-servername", host));
    assertThat(result.status()).as(result.output()).isZero();
    return leaf(result.output());
  }

  private static String leaf(String text) {
    return text.substring(text.indexOf("BEGIN CERTIFICATE"), text.indexOf("END CERTIFICATE"))
        .replace("\r", "");
  }
}
