package dev.portico.cli.explain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.api.RouteTable;
import dev.portico.cli.diagnosis.DiagnosisContext;
import dev.portico.cli.diagnosis.DiagnosisException;
import dev.portico.cli.diagnosis.ObjectLookup;
import dev.portico.cli.diagnosis.ReadResult;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A user who may read only single namespaces. */
class DiagnosisContextTest {
  private static final ObjectLookup TENANT =
      new ObjectLookup() {
        @Override
        public <T extends HasMetadata> ReadResult<T> get(Class<T> type, ObjectKey key) {
          return list(type, key.namespace());
        }

        @Override
        public <T extends HasMetadata> ReadResult<T> list(
            Class<T> type, String namespace, Map<String, String> labels) {
          return namespace.isEmpty() ? ReadResult.denied("You may not.") : ReadResult.of(List.of());
        }
      };

  @Test
  void theOwnNamespaceStandsInForAll() {
    assertThat(context(DiagnosisContext.Scope.WIDEST).listWidest(RouteTable.class).limitedTo())
        .contains("shop");
  }

  @Test
  void unlessAllWereAskedFor() {
    assertThatThrownBy(() -> context(DiagnosisContext.Scope.ALL).listWidest(RouteTable.class))
        .isInstanceOf(DiagnosisException.class)
        .hasMessage("You may not. Name your namespace with -n.");
  }

  private static DiagnosisContext context(DiagnosisContext.Scope scope) {
    return new DiagnosisContext(TENANT, true, "shop", scope, "portico-system", Instant.EPOCH);
  }
}
