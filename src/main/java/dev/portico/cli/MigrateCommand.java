package dev.portico.cli;

import static java.util.Objects.requireNonNullElse;

import dev.portico.cli.diagnosis.ClusterLookup;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.manifest.ManifestReader;
import dev.portico.cli.migrate.Migration;
import dev.portico.cli.migrate.nginx.NginxChoices;
import dev.portico.cli.migrate.nginx.NginxController;
import dev.portico.cli.migrate.source.MigrationSource;
import dev.portico.cli.render.StructuredRenderer;
import dev.portico.cli.render.TerminalText;
import dev.portico.cli.report.MigrationReport;
import dev.portico.net.DnsNames;
import dev.portico.problem.ObjectField;
import io.fabric8.kubernetes.client.Config;
import jakarta.enterprise.inject.Vetoed;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "migrate",
    description =
        "Shows what a move from ingress-nginx or MetalLB takes, and prints the manifests. Changes"
            + " nothing.")
@Vetoed
final class MigrateCommand implements Callable<Integer> {
  @Mixin InputOptions input = new InputOptions();
  @Mixin KubeconfigOptions kubeconfig = new KubeconfigOptions();

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description = "Reports on this namespace's Ingresses. With -f: for objects that name none.")
  @Nullable String namespace;

  @Option(
      names = {"-A", "--all-namespaces"},
      description = "Looks in all of them, and fails if you may not.")
  boolean allNamespaces;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "json: the report. yaml: only the manifests, to apply.")
  @Nullable OutputFormat format;

  @Option(
      names = "--only",
      paramLabel = "PRODUCT",
      description = "One of ${COMPLETION-CANDIDATES}.")
  Migration.@Nullable Product only;

  @Option(
      names = "--ingress-class",
      paramLabel = "NAME",
      description = "Takes only this class's controller and Ingresses, even if it is not found.")
  @Nullable String ingressClass;

  @Option(
      names = "--configmap",
      paramLabel = "NAMESPACE/NAME",
      description = "ingress-nginx's ConfigMap, in place of the one that is found.")
  @Nullable String configMap;

  @Option(
      names = "--tcp-services-configmap",
      paramLabel = "NAMESPACE/NAME",
      description = "Likewise for its TCP ports.")
  @Nullable String tcpServices;

  @Option(
      names = "--udp-services-configmap",
      paramLabel = "NAMESPACE/NAME",
      description = "Likewise for its UDP ports.")
  @Nullable String udpServices;

  @Option(
      names = "--waive",
      paramLabel = "KEY",
      split = ",",
      description = "Puts this key into the class's waivedProtections, such as http-snippet.")
  List<String> waived = new ArrayList<>();

  @Option(
      names = "--ignore",
      paramLabel = "REASON",
      split = ",",
      description = "Leaves out the problems with this reason, such as NoEffect.")
  Set<String> ignored = new HashSet<>();

  private final Terminal terminal;

  MigrateCommand(Terminal terminal) {
    this.terminal = terminal;
  }

  @Override
  public Integer call() {
    NginxChoices choices = choices();
    Function<MigrationSource, MigrationReport> migration =
        source -> Migration.report(source, Optional.ofNullable(only), choices, ignored);
    MigrationReport report =
        input.files.isEmpty() ? ofCluster(migration) : migration.apply(files());
    if (format != OutputFormat.YAML) {
      return terminal.show(report, Optional.ofNullable(format));
    }
    terminal.print(StructuredRenderer.manifests(report.manifests()));
    terminal.printProblems(report.allProblems());
    report.unknown().forEach(sentence -> terminal.err().println(TerminalText.printable(sentence)));
    terminal.err().flush();
    return Terminal.status(report);
  }

  private MigrationSource files() {
    CommandFailure.require(
        kubeconfig.file == null && kubeconfig.context == null,
        "-f reads no cluster, so leave out --kubeconfig and --context.");
    return MigrationSource.ofFiles(
        ManifestReader.read(
            input.read(terminal),
            ManifestOptions.namespace(requireNonNullElse(namespace, "")),
            Migration::readsUntyped),
        Instant.now());
  }

  private MigrationReport ofCluster(Function<MigrationSource, MigrationReport> migration) {
    CommandFailure.require(!input.recursive, "-R goes only with -f.");
    Config config = kubeconfig.load();
    String own =
        ManifestOptions.namespace(
            requireNonNullElse(namespace, requireNonNullElse(config.getNamespace(), "")));
    try (ClusterLookup lookup = KubeconfigOptions.client(() -> new ClusterLookup(config))) {
      return migration.apply(
          MigrationSource.ofCluster(
              lookup,
              own,
              DiagnosisContext.Scope.of(allNamespaces, namespace != null),
              Instant.now()));
    }
  }

  private NginxChoices choices() {
    CommandFailure.require(
        ingressClass == null || DnsNames.isSubdomain(ingressClass),
        "--ingress-class takes the name of an IngressClass, such as nginx.");
    Map<String, String> flags = new HashMap<>();
    BiConsumer<String, @Nullable String> reference =
        (flag, text) -> {
          if (text != null) {
            CommandFailure.require(
                NginxController.reference(text).isPresent(),
                "--" + flag + " takes NAMESPACE/NAME, not " + ObjectField.quote(text) + ".");
            flags.put(flag, text);
          }
        };
    reference.accept(NginxController.CONFIG_MAP, configMap);
    reference.accept(NginxController.TCP_SERVICES, tcpServices);
    reference.accept(NginxController.UDP_SERVICES, udpServices);
    return new NginxChoices(Optional.ofNullable(ingressClass), flags, waived);
  }
}
