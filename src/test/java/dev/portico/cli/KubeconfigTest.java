package dev.portico.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.kube.client.ClusterSettings;
import io.fabric8.kubernetes.client.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What kubectl does with a kubeconfig, and fabric8 alone would not. Nothing connects. */
class KubeconfigTest {
  private static final String SERVER = "server: 'https://127.0.0.1:1'";

  @TempDir Path folder;

  private Path write(String cluster, String user) throws IOException {
    return Files.writeString(
        folder.resolve("kubeconfig"),
        """
        apiVersion: v1
        kind: Config
        current-context: test
        clusters: [{name: test, cluster: {%s}}]
        users: [{name: other, user: {token: other}}, {name: test, user: {%s}}]
        contexts: [{name: test, context: {cluster: test, user: test}}]
        """
            .formatted(cluster, user));
  }

  private Config load(String cluster, String user) throws IOException {
    return Kubeconfig.load(Optional.of(write(cluster, user).toFile()), Optional.empty());
  }

  private String plugin(String script, String settings) throws IOException {
    Files.setPosixFilePermissions(
        Files.writeString(folder.resolve("plugin"), "#!/bin/sh\n" + script + "\n"),
        PosixFilePermissions.fromString("rwx------"));
    return "exec: {apiVersion: client.authentication.k8s.io/v1, command: ./plugin, %s}"
        .formatted(settings);
  }

  @Test
  void aPluginGetsItsArgumentsAsWrittenAndMayWarn() throws IOException {
    String user =
        plugin(
            """
            echo "A test's plugin warns, as real ones do." >&2
            echo "$KUBERNETES_EXEC_INFO" >> "$0.asked"
            echo '{"status": {"token": "'"$1$WHO"'"}}'
            """,
            "args: ['a&b;$c'], env: [{name: WHO, value: -me}], provideClusterInfo: true");

    Files.writeString(folder.resolve("ca"), "CA");
    String cluster =
        SERVER
            + ", tls-server-name: api.test, certificate-authority: ca, extensions: [{name:"
            + " client.authentication.k8s.io/exec, extension: {audience: us}}]";

    assertThat(load(cluster, user).getOauthTokenProvider().getToken()).isEqualTo("a&b;$c-me");
    assertThat(Files.readAllLines(folder.resolve("plugin.asked")))
        .singleElement()
        .asString()
        .contains("client.authentication.k8s.io/v1\"", "\"server\":\"https://127.0.0.1:1\"")
        .contains("\"tls-server-name\":\"api.test\"", "\"certificate-authority-data\":\"Q0E=\"")
        .contains("\"config\":{\"audience\":\"us\"}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          exit 3       | ended with status 3. Sign in again.
          echo hunter2 | did not answer with an ExecCredential.
          echo {}      | gave neither a token nor a key pair.
          """)
  void aPluginThatFailsIsNamed(String script, String said) throws IOException {
    assertThat(InProcessCli.against(write(SERVER, plugin(script, "")), "status"))
        .isEqualTo(
            new InProcessCli.Result(
                2, "", "portico: The kubeconfig's plugin ./plugin " + said + "\n"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                            | exec: {command: ./absent, installHint: Ask us.} | ./absent cannot be run. Ask us.
          ''                            | tokenFile: absent                               | absent cannot be read.
          certificate-authority: absent | token: t                                        | Check that its files exist
          ''                            | client-certificate: absent, client-key: absent  | absent, which cannot be read.
          tls-server-name: a.test:443   | token: t                                        | tls-server-name must be a DNS name
          """)
  void whatIsMissingIsOneLine(String cluster, String user, String said) throws IOException {
    InProcessCli.Result result =
        InProcessCli.against(write(SERVER + ", " + cluster, user), "status");

    assertThat(result.status()).isEqualTo(2);
    assertThat(result.err()).hasLineCount(1).contains(said);
  }

  @Test
  void extensionsOfOtherToolsDoNoHarm() throws IOException {
    String extensions =
        "extensions: [{name: a, extension: {provider: b}},"
            + " {name: c, extension: {apiVersion: example.com/v1, kind: Note}}]";

    assertThat(load(SERVER + ", " + extensions, "token: t, " + extensions).getMasterUrl())
        .startsWith("https://127.0.0.1:1");
  }

  @Test
  void theProxyTheTokenFileAndImpersonationCount() throws IOException {
    Files.writeString(folder.resolve("token"), "secret\n");
    Config config =
        load(
            SERVER + ", proxy-url: 'http://127.0.0.1:2', disable-compression: true",
            "tokenFile: token, as: jo, as-uid: '7', as-groups: [shop]");

    assertThat(config.getHttpsProxy()).isEqualTo("http://127.0.0.1:2");
    assertThat(config.getOauthTokenProvider().getToken()).isEqualTo("secret");
    assertThat(config.getRequestConfig().getImpersonateUsername()).isEqualTo("jo");
    assertThat(config.getRequestConfig().getImpersonateGroups()).containsExactly("shop");
    assertThat(config.getCustomHeaders()).containsEntry("Impersonate-Uid", "7");
    assertThat(ClusterSettings.of(config).disableCompression()).isTrue();
  }

  @Test
  void aTokenIsRenewedBeforeItExpiresAndKeptWhileThatFails() {
    AtomicLong seconds = new AtomicLong();
    InstantSource clock = () -> Instant.ofEpochSecond(seconds.get());
    List<Long> asked = new ArrayList<>();
    RenewedToken token =
        new RenewedToken(
            new ClientCredential("old", "", "", Optional.of(Instant.ofEpochSecond(600))),
            () -> {
              asked.add(seconds.get());
              if (asked.size() == 1) {
                throw new CommandFailure("A test's source fails once.");
              }
              return new ClientCredential("new", "", "", Optional.empty());
            },
            clock.withZone(ZoneOffset.UTC));

    List<String> given = new ArrayList<>();
    for (long now : List.of(500L, 595L, 596L, 610L, 650L, 680L)) {
      seconds.set(now);
      given.add(token.getToken());
    }

    assertThat(given).containsExactly("old", "old", "old", "new", "new", "new");
    assertThat(asked).containsExactly(595L, 610L, 680L);
  }
}
