package dev.portico.report;

import dev.portico.api.Backend;
import dev.portico.api.ObjectKey;
import org.jspecify.annotations.Nullable;

/**
 * A Service's port.
 *
 * @param service as namespace/name
 */
public record ServedBackend(
    String service,
    int port,
    String portName,
    Backend.Protocol protocol,
    @Nullable String externalName) {

  public static ServedBackend of(String namespace, Backend backend) {
    return new ServedBackend(
        new ObjectKey(namespace, backend.service()).toString(),
        backend.port(),
        backend.portName(),
        backend.protocol(),
        backend.externalName());
  }

  @Override
  public String toString() {
    return service + ":" + port + (protocol == Backend.Protocol.HTTP ? "" : " (" + protocol + ")");
  }
}
