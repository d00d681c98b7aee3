package dev.portico.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Optional;

/** Other projects' files, which the tests use too if PORTICO_TEST_DATA names their folder. */
public final class TestData {
  private TestData() {}

  /** A variable that leads nowhere fails, or cases would be left out unnoticed. */
  public static Optional<Path> folder(String name) {
    Optional<Path> folder =
        Optional.ofNullable(System.getenv("PORTICO_TEST_DATA")).map(root -> Path.of(root, name));
    folder.ifPresent(path -> assertThat(path).as("in PORTICO_TEST_DATA").isDirectory());
    return folder;
  }
}
