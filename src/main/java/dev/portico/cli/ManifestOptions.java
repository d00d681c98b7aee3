package dev.portico.cli;

import static java.util.Objects.requireNonNullElse;

import dev.portico.cli.diagnosis.ProviderKind;
import dev.portico.cli.manifest.ManifestReader;
import dev.portico.cli.manifest.ManifestSet;
import dev.portico.cli.plan.OfflineRun;
import dev.portico.net.DnsNames;
import dev.portico.problem.ObjectField;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of the commands that read manifests. */
final class ManifestOptions {
  @Mixin InputOptions input = new InputOptions();

  @Option(
      names = "--provider",
      paramLabel = "NAME",
      description =
          "Plans every Ingress for this provider, whatever its class: ${COMPLETION-CANDIDATES}.")
  @Nullable ProviderKind provider;

  /** Validates a namespace's name. An empty one means "default". */
  static String namespace(String given) {
    if (!given.isEmpty() && !DnsNames.isLabel(given)) {
      throw new CommandFailure(ObjectField.quote(given) + " is not the name of a namespace.");
    }
    return given.isEmpty() ? "default" : given;
  }

  OfflineRun runOffline(Terminal terminal, @Nullable String namespace) {
    ManifestSet manifests =
        ManifestReader.read(input.read(terminal), namespace(requireNonNullElse(namespace, "")));
    return new OfflineRun(manifests, Optional.ofNullable(provider), Instant.now());
  }
}
