package dev.portico.api.core;

import dev.portico.api.StoredNames;
import dev.portico.problem.ObjectKey;
import io.fabric8.kubernetes.api.model.discovery.v1.Endpoint;
import io.fabric8.kubernetes.api.model.discovery.v1.EndpointSlice;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads EndpointSlices. */
public final class EndpointSliceFields {
  private EndpointSliceFields() {}

  public static Optional<ObjectKey> serviceOf(EndpointSlice slice) {
    return Optional.ofNullable(slice.getMetadata().getLabels().get(StoredNames.SERVICE_NAME_LABEL))
        .map(ObjectKey.of(slice)::sibling);
  }

  /** The API server sends null for a list that is empty. */
  public static Stream<Endpoint> endpoints(EndpointSlice slice) {
    return Stream.ofNullable(slice.getEndpoints()).flatMap(List::stream);
  }

  /** One that does not say is ready. */
  public static boolean isReady(Endpoint endpoint) {
    return endpoint.getConditions() == null
        || !Boolean.FALSE.equals(endpoint.getConditions().getReady());
  }

  /** One that does not say is serving. */
  public static boolean isServing(Endpoint endpoint) {
    return endpoint.getConditions() == null
        || !Boolean.FALSE.equals(endpoint.getConditions().getServing());
  }

  public static boolean isTerminating(Endpoint endpoint) {
    return endpoint.getConditions() != null
        && Boolean.TRUE.equals(endpoint.getConditions().getTerminating());
  }
}
