package dev.portico.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.api.ObjectKey;
import dev.portico.api.RouteTable;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A user who may read only single namespaces. */
class ViewpointTest {
  private static final Lookup TENANT =
      new Lookup() {
        @Override
        public <T extends HasMetadata> Seen<T> get(Class<T> type, ObjectKey key) {
          return list(type, key.namespace());
        }

        @Override
        public <T extends HasMetadata> Seen<T> list(
            Class<T> type, String namespace, Map<String, String> labels) {
          return namespace.isEmpty() ? Seen.denied("You may not.") : Seen.of(List.of());
        }
      };

  @Test
  void theOwnNamespaceStandsInForAll() {
    assertThat(view(Viewpoint.Scope.WIDEST).widest(RouteTable.class).limitedTo()).contains("shop");
  }

  @Test
  void unlessAllWereAskedFor() {
    assertThatThrownBy(() -> view(Viewpoint.Scope.ALL).widest(RouteTable.class))
        .isInstanceOf(CannotTell.class)
        .hasMessage("You may not. Name your namespace with -n.");
  }

  private static Viewpoint view(Viewpoint.Scope scope) {
    return new Viewpoint(TENANT, true, "shop", scope, "portico-system", Instant.EPOCH);
  }
}
