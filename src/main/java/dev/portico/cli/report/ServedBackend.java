package dev.portico.cli.report;

import dev.portico.api.ServiceBackend;
import dev.portico.problem.ObjectKey;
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
    ServiceBackend.Protocol protocol,
    @Nullable String externalName) {

  public static ServedBackend of(String namespace, ServiceBackend backend) {
    return new ServedBackend(
        new ObjectKey(namespace, backend.service()).toString(),
        backend.port(),
        backend.portName(),
        backend.protocol(),
        backend.externalName());
  }

  @Override
  public String toString() {
    return service
        + ":"
        + port
        + (protocol == ServiceBackend.Protocol.HTTP ? "" : " (" + protocol + ")");
  }
}
