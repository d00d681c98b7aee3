package dev.portico.cli;

import static java.util.Objects.requireNonNullElse;

import dev.portico.cli.diagnosis.ProviderKind;
import dev.portico.cli.manifest.InputFiles;
import dev.portico.cli.manifest.ManifestReader;
import dev.portico.cli.manifest.ManifestSet;
import dev.portico.cli.plan.OfflineRun;
import dev.portico.net.DnsNames;
import dev.portico.problem.ObjectField;
import java.io.File;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of the commands that read manifests. */
final class ManifestOptions {
  @Option(
      names = {"-f", "--filename"},
      paramLabel = "FILE",
      description = "A manifest, a folder of them, or - for standard input. Repeatable.")
  List<File> files = new ArrayList<>();

  @Option(
      names = {"-R", "--recursive"},
      description = "Reads subfolders too.")
  boolean recursive;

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
    ManifestSet input =
        ManifestReader.read(
            InputFiles.read(files.stream().map(File::getPath).toList(), recursive, terminal.in()),
            namespace(requireNonNullElse(namespace, "")));
    return new OfflineRun(input, Optional.ofNullable(provider), Instant.now());
  }
}
