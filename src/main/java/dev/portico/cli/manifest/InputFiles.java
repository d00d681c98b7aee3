package dev.portico.cli.manifest;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the arguments of -f into bytes. */
public final class InputFiles {
  private static final Pattern MANIFEST = Pattern.compile("(?i).*\\.(ya?ml|json)");

  /** One input. */
  @SuppressWarnings("ArrayRecordComponent") // passed on once, and never compared
  public record Source(String name, byte[] content) {}

  private final List<Source> sources = new ArrayList<>();
  private int bytesLeft = InputLimits.MAX_MEBIBYTES << 20;

  private InputFiles() {}

  /** Each name is a file, a folder of manifests, or - for standard input. */
  public static List<Source> read(List<String> names, boolean recursive, InputStream standard) {
    InputFiles files = new InputFiles();
    for (String name : names) {
      try {
        if (name.equals("-")) {
          files.add("stdin", standard);
        } else {
          files.addAll(name, recursive);
        }
      } catch (IOException | InvalidPathException e) {
        throw refused(name, e);
      } catch (UncheckedIOException e) {
        throw refused(name, e.getCause());
      }
    }
    return files.sources;
  }

  private void addAll(String name, boolean recursive) throws IOException {
    Path path = Path.of(name);
    for (Path file : Files.isDirectory(path) ? inFolder(path, recursive) : List.of(path)) {
      try (InputStream stream = Files.newInputStream(file)) {
        add(file.toString(), stream);
      }
    }
  }

  private static List<Path> inFolder(Path folder, boolean recursive) throws IOException {
    try (Stream<Path> all =
        Files.walk(folder, recursive ? Integer.MAX_VALUE : 1, FileVisitOption.FOLLOW_LINKS)) {
      List<Path> found =
          all.filter(each -> MANIFEST.matcher(each.toString()).matches())
              .filter(each -> !("/" + folder.relativize(each)).contains("/."))
              .filter(Files::isRegularFile)
              .sorted()
              .toList();
      if (found.isEmpty()) {
        throw new InputException(
            folder
                + " holds no .yaml, .yml or .json file."
                + (recursive ? "" : " To read its subfolders, add -R."));
      }
      return found;
    }
  }

  private void add(String name, InputStream stream) throws IOException {
    byte[] content = stream.readNBytes(bytesLeft + 1);
    bytesLeft -= content.length;
    if (bytesLeft < 0) {
      throw InputLimits.past(name, InputLimits.MAX_MEBIBYTES + " MiB");
    }
    sources.add(new Source(name, content));
  }

  private static InputException refused(String name, @Nullable Exception cause) {
    if (cause instanceof NoSuchFileException) {
      return new InputException(
          name.matches("https?://.*")
              ? "Only files are read. Download " + name + ", and pipe it to -f -."
              : name + " does not exist.");
    }
    return new InputException(
        cause instanceof AccessDeniedException denied
            ? "You may not read " + denied.getFile() + "."
            : "Cannot read " + name + ": " + (cause == null ? "" : cause.getMessage()) + ".");
  }
}
