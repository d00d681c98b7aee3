package dev.portico.cli;

import dev.portico.cli.manifest.InputFiles;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The options that name manifests. */
final class InputOptions {
  @Option(
      names = {"-f", "--filename"},
      paramLabel = "FILE",
      description = "A manifest, a folder of them, or - for standard input. Repeatable.")
  List<File> files = new ArrayList<>();

  @Option(
      names = {"-R", "--recursive"},
      description = "Reads subfolders too.")
  boolean recursive;

  List<InputFiles.Source> read(Terminal terminal) {
    return InputFiles.read(files.stream().map(File::getPath).toList(), recursive, terminal.in());
  }
}
