package dev.portico.operator.apiservice.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.OpenSslPair;
import dev.portico.tls.ParsedCertificate;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Chains from the real openssl, whose root is in ca.crt. */
class CertificatePathIT {
  private static final String INTERMEDIATE =
      """
      middle() {
        ec P-256; subject=/CN=middle; issued "$@"; mv tls.crt middle.crt; mv tls.key middle.key
        ec P-256; subject=/CN=leaf; cert -CA middle.crt -CAkey middle.key; cat middle.crt >>tls.crt
      }
      root() { ec P-256; subject=/CN=root; cert "$@"; mv tls.crt ca.crt; mv tls.key ca.key; subject=/CN=leaf; ec P-256; }
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          true  | ca -subj /; ec P-256; subject=/; issued
          true  | rsa; cert -addext basicConstraints=CA:TRUE; mv tls.crt ca.crt; mv tls.key ca.key; ec P-256; issued -sigopt rsa_padding_mode:pss
          true  | openssl req -x509 -newkey ed25519 -nodes -keyout ca.key -subj /CN=ca -out ca.crt; ec P-256; issued
          true  | ca; middle -addext basicConstraints=CA:TRUE,pathlen:0
          true  | ca -addext nameConstraints=critical,permitted\\;DNS:shop.svc; ec P-256; issued
          false | ca -addext nameConstraints=critical,permitted\\;DNS:bank.svc; ec P-256; issued
          false | ca -addext nameConstraints=critical,excluded\\;DNS:shop.svc; ec P-256; issued
          false | ca; middle
          false | ca; middle -addext basicConstraints=CA:FALSE
          false | ca; middle -addext basicConstraints=CA:TRUE -addext keyUsage=digitalSignature
          false | root -addext basicConstraints=CA:TRUE,pathlen:0; middle -addext basicConstraints=CA:TRUE
          false | ca; ec P-256; issued -sha1
          false | ca; ec P-256; issued -addext 1.2.3.4=critical,DER:0500
          """)
  void aPathFollowsGosRules(boolean found, String script) {
    OpenSslPair pair = OpenSslPair.make("api.shop.svc", INTERMEDIATE + script);

    assertThat(
            CertificatePath.find(
                    ParsedCertificate.allIn(pair.read("tls.crt")),
                    ParsedCertificate.allIn(pair.read("ca.crt")),
                    issuer -> true)
                .isPresent())
        .isEqualTo(found);
  }
}
