package dev.portico.operator.ingress.nginx;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class NginxManualTest {
  private static final Path MANUAL = Path.of("docs/moving-from-ingress-nginx.md");

  @Test
  void theManualListsTheTable() throws IOException {
    String table =
        NginxAnnotations.ALL.stream()
            .map(
                row ->
                    "| "
                        + row.names().stream()
                            .map(name -> "`" + name + "`")
                            .collect(Collectors.joining(", "))
                        + " | "
                        + effect(row)
                        + " |\n")
            .collect(Collectors.joining("", "| Annotation | Effect |\n|---|---|\n", "\n"));
    Files.writeString(Path.of("target/ingress-nginx.md"), table);

    assertThat(Files.readString(MANUAL).contains(table))
        .as("%s has the table in target/ingress-nginx.md", MANUAL)
        .isTrue();
  }

  private static String effect(NginxAnnotations.Row row) {
    return switch (row.fate()) {
      case MET -> "A note: " + row.meaning();
      case LACKING -> "**A warning:** " + row.meaning();
      case HONOURED, PROTECTS, CLOSES -> row.meaning();
    };
  }
}
