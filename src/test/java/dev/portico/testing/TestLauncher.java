package dev.portico.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The image's {@code portico} command, pointed at what was built here. */
public final class TestLauncher {
  private TestLauncher() {}

  /** A native executable to use in place of the JVM. */
  public static Optional<String> executable() {
    return Optional.ofNullable(System.getenv("PORTICO_EXECUTABLE")).filter(path -> !path.isEmpty());
  }

  public static List<String> command(String... arguments) {
    String script =
        executable()
            .map(path -> read("portico-native").replace("/opt/portico/portico", "'" + path + "'"))
            .orElseGet(() -> read("portico").replace("/opt/portico/", "target/quarkus-app/"));
    return Stream.concat(Stream.of("sh", "-c", script, "portico"), Arrays.stream(arguments))
        .toList();
  }

  private static String read(String name) {
    try {
      return Files.readString(Path.of("hack/images", name));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
