package dev.portico.cli;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.portico.cli.report.Wording;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.ExecConfig;
import io.fabric8.kubernetes.client.Config;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Runs a kubeconfig's credential plugin as kubectl does. fabric8 would hide its prompts, take its
 * warnings for part of the answer, and go on as an anonymous user when it fails.
 */
record ExecPlugin(ExecConfig exec, Path kubeconfig, Cluster cluster, Config config) {
  private static final ObjectMapper JSON = new ObjectMapper();

  ClientCredential run() {
    Process process = start();
    try (InputStream output = process.getInputStream()) {
      process.getOutputStream().close();
      byte[] answer = output.readAllBytes();
      int status = process.onExit().join().exitValue();
      if (status != 0) {
        throw failure("ended with status " + status + ". Sign in again.");
      }
      return credential(JSON.readTree(answer).path("status"));
    } catch (IOException | DateTimeParseException e) {
      // The parser's message would quote the answer.
      throw failure("did not answer with an ExecCredential.");
    }
  }

  @SuppressWarnings("SystemConsoleNull") // only JDKs 22 to 24 have one without a terminal
  private Process start() {
    String name = requireNonNullElse(exec.getCommand(), "");
    List<String> command = new ArrayList<>(exec.getArgs());
    command.add(0, name.contains("/") ? kubeconfig.resolveSibling(name).toString() : name);
    boolean interactive = System.console() != null && !"Never".equals(exec.getInteractiveMode());
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .redirectInput(
                interactive ? ProcessBuilder.Redirect.INHERIT : ProcessBuilder.Redirect.PIPE);
    exec.getEnv()
        .forEach(
            each ->
                builder.environment().put(each.getName(), requireNonNullElse(each.getValue(), "")));
    builder.environment().put("KUBERNETES_EXEC_INFO", request(interactive));
    try {
      return builder.start();
    } catch (IOException e) {
      throw failure(
          "cannot be run. "
              + Wording.clause(requireNonNullElse(exec.getInstallHint(), "Install it"))
              + ".");
    }
  }

  private String request(boolean interactive) {
    ObjectNode request =
        JSON.createObjectNode()
            .put("apiVersion", exec.getApiVersion())
            .put("kind", "ExecCredential");
    ObjectNode spec = request.putObject("spec").put("interactive", interactive);
    if (Boolean.TRUE.equals(exec.getProvideClusterInfo())) {
      describeCluster(spec.putObject("cluster"));
    }
    return request.toString();
  }

  private void describeCluster(ObjectNode info) {
    info.put("server", cluster.getServer())
        .put("tls-server-name", cluster.getTlsServerName())
        .put("insecure-skip-tls-verify", cluster.getInsecureSkipTlsVerify())
        .put("certificate-authority-data", authority())
        .put("proxy-url", cluster.getProxyUrl())
        .put("disable-compression", cluster.getDisableCompression());
    cluster.getExtensions().stream()
        .filter(extension -> "client.authentication.k8s.io/exec".equals(extension.getName()))
        .forEach(extension -> info.set("config", JSON.valueToTree(extension.getExtension())));
  }

  private @Nullable String authority() {
    if (config.getCaCertData() != null || config.getCaCertFile() == null) {
      return config.getCaCertData();
    }
    try {
      return Base64.getEncoder()
          .encodeToString(Files.readAllBytes(Path.of(config.getCaCertFile())));
    } catch (IOException e) {
      throw new CommandFailure(
          "The kubeconfig's certificate-authority " + config.getCaCertFile() + " cannot be read.",
          e);
    }
  }

  private ClientCredential credential(JsonNode status) {
    ClientCredential credential =
        new ClientCredential(
            status.path("token").asText(""),
            status.path("clientCertificateData").asText(""),
            status.path("clientKeyData").asText(""),
            Optional.ofNullable(status.path("expirationTimestamp").textValue())
                .map(Instant::parse));
    if (credential.token().isEmpty() && credential.key().isEmpty()) {
      throw failure("gave neither a token nor a key pair.");
    }
    return credential;
  }

  private CommandFailure failure(String predicate) {
    return new CommandFailure("The kubeconfig's plugin " + exec.getCommand() + " " + predicate);
  }
}
