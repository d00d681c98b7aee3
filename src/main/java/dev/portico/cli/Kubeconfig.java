package dev.portico.cli;

import dev.portico.kube.client.LazyModels;
import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.api.model.NamedAuthInfo;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import io.fabric8.kubernetes.client.utils.Serialization;
import java.io.File;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * Reads kubeconfigs through fabric8, and makes up for where that differs from kubectl: it guesses
 * at a context or a server that is missing, and ignores tokenFile, impersonation and an http proxy.
 */
final class Kubeconfig {
  private final Config config = Config.empty();
  private final List<io.fabric8.kubernetes.api.model.Config> parts;

  @SuppressWarnings("deprecation") // parseConfig takes no other mapper
  private Kubeconfig(List<File> files) {
    // The type of a kubeconfig's extensions would otherwise load every kind that there is.
    Serialization.jsonMapper().registerModule(LazyModels.module());
    parts = files.stream().map(KubeConfigUtils::parseConfig).toList();
  }

  static Config load(Optional<File> given, Optional<String> context) {
    if (given.filter(file -> !file.exists()).isPresent()) {
      throw new CannotRun("The kubeconfig " + given.get() + " does not exist.");
    }
    List<File> files = given.map(List::of).orElseGet(Kubeconfig::ofEnvironment);
    if (files.isEmpty() && context.isEmpty() && System.getenv("KUBERNETES_SERVICE_HOST") != null) {
      return Config.autoConfigure(null);
    }
    Kubeconfig kubeconfig;
    try {
      kubeconfig = new Kubeconfig(files);
      kubeconfig.merge(context);
    } catch (RuntimeException e) {
      // A parser's message would quote the file, which holds credentials.
      throw new CannotRun("The kubeconfig cannot be read. Check it with kubectl config view.", e);
    }
    kubeconfig.requireCluster(context);
    kubeconfig.user().ifPresent(kubeconfig::signInAs);
    // Tells the client which files to read again for a newer token.
    kubeconfig.config.setAutoConfigure(given.isEmpty());
    return kubeconfig.config;
  }

  private static List<File> ofEnvironment() {
    return Config.getKubeconfigFilenames().stream()
        .map(File::new)
        .filter(file -> file.isFile() && file.length() > 0)
        .toList();
  }

  private void merge(Optional<String> context) {
    // With a provider in place, fabric8 leaves the exec plugin to ExecPlugin.
    config.setOauthTokenProvider(() -> "");
    KubeConfigUtils.merge(
        config, context.orElse(null), parts.toArray(io.fabric8.kubernetes.api.model.Config[]::new));
    config.setOauthTokenProvider(null);
    if (config.getHttpsProxy() == null) {
      config.setHttpsProxy(config.getHttpProxy());
    }
    // The environment may add a proxy, but $KUBERNETES_MASTER must not lead to another cluster.
    String server = config.getMasterUrl();
    Config.configFromSysPropsOrEnvVars(config);
    config.setMasterUrl(server);
  }

  private void requireCluster(Optional<String> context) {
    Optional<String> current =
        Optional.ofNullable(config.getCurrentContext()).map(NamedContext::getName);
    if (context.isPresent() && !context.equals(current)) {
      throw new CannotRun(
          "The kubeconfig has no context "
              + context.get()
              + ". List them with kubectl config get-contexts.");
    }
    if (config.getFileWithCluster() == null) {
      throw new CannotRun(
          "No cluster is configured. Set KUBECONFIG to a file that has a current context.");
    }
  }

  private Optional<AuthInfo> user() {
    String name = config.getCurrentContext().getContext().getUser();
    return parts.stream()
        .flatMap(part -> Stream.ofNullable(part.getUsers()).flatMap(List::stream))
        .filter(user -> Objects.equals(user.getName(), name) && user.getUser() != null)
        .map(NamedAuthInfo::getUser)
        .findFirst();
  }

  private void signInAs(AuthInfo user) {
    Path kubeconfig = config.getFileWithAuthInfo().toPath().toAbsolutePath();
    if (user.getAs() != null) {
      config.setImpersonateUsername(user.getAs());
      config.setImpersonateGroups(user.getAsGroups().toArray(String[]::new));
      config.setImpersonateExtras(user.getAsUserExtra());
    }
    if (user.getTokenFile() != null) {
      Path file = kubeconfig.resolveSibling(user.getTokenFile());
      signIn(() -> Credential.inFile(file));
    } else if (user.getExec() != null && user.getToken() == null) {
      signIn(new ExecPlugin(user.getExec(), kubeconfig, config)::run);
    }
  }

  private void signIn(Supplier<Credential> source) {
    Credential first = source.get();
    if (!first.key().isEmpty()) {
      config.setClientCertData(first.certificate());
      config.setClientKeyData(first.key());
    }
    config.setOauthTokenProvider(
        first.token().isEmpty() ? () -> "" : new RenewedToken(first, source, Clock.systemUTC()));
  }
}
