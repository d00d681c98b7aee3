package dev.portico.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.portico.testing.ControlPlane;
import dev.portico.testing.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Each way to sign in, through the executable: a native one may lack what the JVM has. */
@Tag("slow") // on the JVM; make native-smoke includes it
class KubeconfigIT {
  private static final Path FILES = Processes.scratchDirectory();
  private static final List<String> KEYS =
      List.of("rsa", "rsa-pkcs8", "p256", "p256-pkcs8", "p384");

  private static final String AUTHORITY = "certificate-authority: ca.crt";

  private static ControlPlane controlPlane;
  private static String token;

  @BeforeAll
  static void start() throws IOException {
    shell(
        """
        openssl genrsa -traditional -out rsa.key 2048
        openssl genrsa -out rsa-pkcs8.key 2048
        openssl ecparam -genkey -name prime256v1 -out p256.key
        openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out p256-pkcs8.key
        openssl ecparam -genkey -noout -name secp384r1 -out p384.key
        openssl req -x509 -newkey rsa:2048 -nodes -keyout ca.key -subj /CN=ca -out ca.crt
        openssl req -x509 -CA ca.crt -CAkey ca.key -key rsa.key -subj /CN=server -addext subjectAltName=IP:127.0.0.1 -out server.crt
        for name in %s; do
          openssl req -x509 -CA ca.crt -CAkey ca.key -key $name.key -subj /O=system:masters/CN=$name -out $name.crt
        done
        openssl req -x509 -key p256.key -subj /CN=named -addext subjectAltName=DNS:named -out named.crt
        sed 's/RSA PRIVATE/PRIVATE/' rsa.key | cat - rsa.crt >both.pem
        """
            .formatted(String.join(" ", KEYS)));
    controlPlane =
        new ControlPlane(
            Processes.LOGS.resolve("KubeconfigIT"),
            "--client-ca-file=" + FILES.resolve("ca.crt"),
            "--tls-cert-file=" + FILES.resolve("server.crt"),
            "--tls-sni-cert-key=" + FILES.resolve("named.crt") + "," + FILES.resolve("p256.key"),
            "--tls-private-key-file=" + FILES.resolve("rsa.key"));
    token = controlPlane.cluster().client().getConfiguration().getAutoOAuthToken();
  }

  @AfterAll
  static void stop() {
    controlPlane.close();
  }

  @ParameterizedTest
  @FieldSource("KEYS")
  void aClientKey(String name) throws IOException {
    assertSignsIn(
        "{client-certificate-data: %s, client-key-data: %s}"
            .formatted(base64(name + ".crt"), base64(name + ".key")));
  }

  @Test
  void aClientKeyInAFileBesideTheKubeconfig() throws IOException {
    assertSignsIn("{client-certificate: p256-pkcs8.crt, client-key: p256-pkcs8.key}");
  }

  @Test
  void aClientKeyAndItsCertificateInOneFile() throws IOException {
    assertSignsIn("{client-certificate: both.pem, client-key: both.pem}");
  }

  @Test
  void aClientKeyOfAnotherCertificateIsCalledThat() throws IOException {
    assertThat(run("{client-certificate: rsa.crt, client-key: p256.key}", "status").err())
        .contains("has a client-key that does not belong");
  }

  /** The server presents named.crt only to those who ask for its name. */
  @Test
  void theTlsServerNameIsSentAndChecked() throws IOException {
    String user = "{token: " + token + "}";
    String named = "certificate-authority: named.crt, tls-server-name: named";
    assertThat(run(named, user, "status").out()).contains("OperatorNotRunning");
    assertThat(run(named, user, "cleanup").out()).contains("left nothing");

    InProcessCli.Result other = run(AUTHORITY + ", tls-server-name: other.test", user, "status");
    assertThat(other.status()).isEqualTo(2);
    assertThat(other.err()).contains("certificate");
  }

  @Test
  void aToken() throws IOException {
    assertSignsIn("{token: " + token + "}");
    assertThat(run("{token: wrong}", "cleanup").status()).isEqualTo(2);
  }

  @Test
  void aTokenFile() throws IOException {
    Files.writeString(FILES.resolve("token"), token + "\n");
    assertSignsIn("{tokenFile: token}");
  }

  @Test
  void impersonation() throws IOException {
    assertThat(run("{token: " + token + ", as: nobody}", "status").err()).contains("You may not");
  }

  @Test
  void anExecPluginThatGivesAToken() throws IOException {
    assertSignsIn(plugin(Map.of("token", token)));
  }

  @Test
  void anExecPluginThatGivesAKeyPair() throws IOException {
    assertSignsIn(
        plugin(
            Map.of(
                "clientCertificateData", Files.readString(FILES.resolve("p256.crt")),
                "clientKeyData", Files.readString(FILES.resolve("p256.key")))));
  }

  @Test
  void cleanupGivesUpOnAClusterThatDoesNotAnswer() throws IOException {
    Path kubeconfig =
        Files.writeString(
            FILES.resolve("unanswered"),
            """
            current-context: test
            clusters: [{name: test, cluster: {server: "http://127.0.0.1:%d"}}]
            contexts: [{name: test, context: {cluster: test}}]
            """
                .formatted(Processes.freePort()));

    InProcessCli.Result result = Executable.against(kubeconfig, "cleanup");

    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).hasLineCount(1).contains("cluster at http://127.0.0.1:");
  }

  private static String plugin(Map<String, String> status) throws IOException {
    String version = "client.authentication.k8s.io/v1";
    Path answer = FILES.resolve("credential.json");
    new ObjectMapper()
        .writeValue(
            answer.toFile(),
            Map.of("apiVersion", version, "kind", "ExecCredential", "status", status));
    Path script =
        Files.writeString(
            FILES.resolve("plugin"), "#!/bin/sh\necho A warning. >&2\nexec cat \"$1\"\n");
    Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
    return "{exec: {apiVersion: %s, command: %s, args: [%s], interactiveMode: Never}}"
        .formatted(version, script, answer);
  }

  private static void assertSignsIn(String user) throws IOException {
    // Of the two, only cleanup starts Quarkus.
    InProcessCli.Result cleanup = run(user, "cleanup");
    assertThat(cleanup.out()).as(cleanup.err()).contains("left nothing");
    InProcessCli.Result status = run(user, "status");
    assertThat(status.out()).as(status.err()).contains("OperatorNotRunning");
  }

  private static InProcessCli.Result run(String user, String command) throws IOException {
    return run(AUTHORITY, user, command);
  }

  private static InProcessCli.Result run(String cluster, String user, String command)
      throws IOException {
    Path kubeconfig =
        Files.writeString(
            FILES.resolve("kubeconfig"),
            """
            apiVersion: v1
            kind: Config
            current-context: test
            clusters: [{name: test, cluster: {server: "https://127.0.0.1:%d", %s}}]
            users: [{name: test, user: %s}]
            contexts: [{name: test, context: {cluster: test, user: test}}]
            """
                .formatted(controlPlane.port(), cluster, user));
    return Executable.run(Map.of("KUBECONFIG", kubeconfig.toString()), command);
  }

  private static String base64(String file) throws IOException {
    return Base64.getEncoder().encodeToString(Files.readAllBytes(FILES.resolve(file)));
  }

  private static void shell(String script) {
    Processes.run(script, List.of("env", "--chdir", FILES.toString(), "sh", "-e")).orThrow();
  }
}
