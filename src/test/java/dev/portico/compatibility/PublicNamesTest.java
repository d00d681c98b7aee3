package dev.portico.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Holds the product to names.txt. The names that are computed have tests beside their code. */
class PublicNamesTest {
  private static final Path LIST = Path.of("src/test/resources/compatibility/names.txt");
  private static final String TEXT = "text ";

  private static Product product;
  private static List<String> listed;

  @BeforeAll
  static void read() throws IOException, ReflectiveOperationException {
    product = new Product();
    listed =
        Files.readAllLines(LIST).stream()
            .filter(line -> !line.isBlank() && !line.startsWith("#"))
            .toList();
  }

  @Test
  void noNameHasGone() {
    assertNone(
        "Users rely on these names, and the product no longer has them",
        listed.stream()
            .filter(
                line ->
                    !(line.startsWith(TEXT)
                        ? product.texts.contains(line.substring(TEXT.length()))
                        : product.names.contains(line))));
  }

  @Test
  void everyNewNameIsListed() {
    assertNone(
        "Add these lines to " + LIST,
        product.names.stream().filter(name -> !listed.contains(name)));
  }

  private static void assertNone(String message, Stream<String> lines) {
    List<String> all = lines.toList();
    assertThat(all).withFailMessage("%s:%n%s", message, String.join("\n", all)).isEmpty();
  }
}
