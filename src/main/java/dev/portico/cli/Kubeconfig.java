package dev.portico.cli;

import dev.portico.kube.client.ClusterSettings;
import dev.portico.kube.client.LazyModels;
import dev.portico.net.DnsNames;
import dev.portico.net.IpAddress;
import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.NamedAuthInfo;
import io.fabric8.kubernetes.api.model.NamedCluster;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import io.fabric8.kubernetes.client.utils.Serialization;
import java.io.File;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads kubeconfigs through fabric8, and makes up for where that differs from kubectl: it guesses
 * at a context or a server that is missing, and ignores tls-server-name, disable-compression,
 * tokenFile, impersonation and an http proxy.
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
      throw new CommandFailure("The kubeconfig " + given.get() + " does not exist.");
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
      throw new CommandFailure(
          "The kubeconfig cannot be read. Check it with kubectl config view.", e);
    }
    kubeconfig.requireCluster(context);
    kubeconfig.applyClusterSettings();
    kubeconfig.user().ifPresent(kubeconfig::applyUser);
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
      throw new CommandFailure(
          "The kubeconfig has no context "
              + context.get()
              + ". List them with kubectl config get-contexts.");
    }
    if (config.getFileWithCluster() == null) {
      throw new CommandFailure(
          "No cluster is configured. Set KUBECONFIG to a file that has a current context.");
    }
  }

  private Cluster cluster() {
    String name = config.getCurrentContext().getContext().getCluster();
    return parts.stream()
        .flatMap(part -> Stream.ofNullable(part.getClusters()).flatMap(List::stream))
        .filter(cluster -> Objects.equals(cluster.getName(), name) && cluster.getCluster() != null)
        .map(NamedCluster::getCluster)
        .findFirst()
        .orElseThrow();
  }

  private void applyClusterSettings() {
    Cluster cluster = cluster();
    Optional<String> serverName =
        given(cluster.getTlsServerName())
            .map(name -> name.toLowerCase(Locale.ROOT).replaceFirst("\\.$", ""));
    if (serverName.filter(name -> !isHost(name)).isPresent()) {
      throw new CommandFailure(
          "The kubeconfig's tls-server-name must be a DNS name or an IP address, without a port.");
    }
    new ClusterSettings(serverName, Boolean.TRUE.equals(cluster.getDisableCompression()))
        .addTo(config);
    if (given(cluster.getProxyUrl()).isPresent()) {
      // $NO_PROXY makes exceptions only to the environment's proxy.
      config.setNoProxy(new String[0]);
    }
  }

  private static boolean isHost(String name) {
    return IpAddress.parse(name).isPresent()
        || Stream.of(name.split("\\.", -1)).allMatch(DnsNames::isLabel);
  }

  private static Optional<String> given(@Nullable String field) {
    return Optional.ofNullable(field).filter(text -> !text.isEmpty());
  }

  private Optional<AuthInfo> user() {
    String name = config.getCurrentContext().getContext().getUser();
    return parts.stream()
        .flatMap(part -> Stream.ofNullable(part.getUsers()).flatMap(List::stream))
        .filter(user -> Objects.equals(user.getName(), name) && user.getUser() != null)
        .map(NamedAuthInfo::getUser)
        .findFirst();
  }

  private void applyUser(AuthInfo user) {
    Path kubeconfig = config.getFileWithAuthInfo().toPath().toAbsolutePath();
    if (user.getAs() != null) {
      config.setImpersonateUsername(user.getAs());
      config.setImpersonateGroups(user.getAsGroups().toArray(String[]::new));
      config.setImpersonateExtras(user.getAsUserExtra());
      given(user.getAsUid())
          .ifPresent(uid -> config.setCustomHeaders(Map.of("Impersonate-Uid", uid)));
    }
    if (user.getTokenFile() != null) {
      Path file = kubeconfig.resolveSibling(user.getTokenFile());
      useCredential(() -> ClientCredential.inFile(file));
    } else if (user.getExec() != null && user.getToken() == null) {
      useCredential(new ExecPlugin(user.getExec(), kubeconfig, cluster(), config)::run);
    }
  }

  private void useCredential(Supplier<ClientCredential> source) {
    ClientCredential first = source.get();
    if (!first.key().isEmpty()) {
      config.setClientCertData(first.certificate());
      config.setClientKeyData(first.key());
    }
    config.setOauthTokenProvider(
        first.token().isEmpty() ? () -> "" : new RenewedToken(first, source, Clock.systemUTC()));
  }
}
