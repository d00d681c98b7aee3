package dev.portico.api;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import dev.portico.net.DnsNames;
import dev.portico.problem.ApiType;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A port of a load balancer, besides the listeners http and https that each has. */
@ApiType
public record Listener(
    @Required
        @Pattern("^[a-z0-9]([-a-z0-9]{0,13}[a-z0-9])?$")
        @JsonPropertyDescription("The name by which attachments and streams refer to it.")
        String name,
    @Required @Min(1) @Max(65535) @JsonPropertyDescription("The port that clients use.") int port,
    @Required @Min(1024) @Max(65535) @JsonPropertyDescription("The port in the pods.")
        int targetPort,
    @Required
        @JsonFormat(with = JsonFormat.Feature.READ_UNKNOWN_ENUM_VALUES_AS_NULL)
        @JsonPropertyDescription(
            "HTTP and HTTPS serve rules. TLS serves streams by server name, without decrypting"
                + " them, and TCP serves one stream.")
        @Nullable Type protocol) {

  public static final String HTTP = "http";
  public static final String HTTPS = "https";

  /** What a listener speaks. */
  public enum Type {
    @JsonProperty("HTTP")
    HTTP,
    @JsonProperty("HTTPS")
    HTTPS,
    @JsonProperty("TLS")
    TLS,
    @JsonProperty("TCP")
    TCP
  }

  /** Leaves out each that is malformed, or has a name or a port that is taken. */
  public static List<Listener> usable(List<Listener> listeners) {
    Set<String> names = new HashSet<>(Set.of(HTTP, HTTPS));
    Set<Integer> ports = new HashSet<>(Set.of(80, 443));
    Set<Integer> targetPorts =
        new HashSet<>(Set.of(HaproxyPod.HTTP_PORT, HaproxyPod.HTTPS_PORT, HaproxyPod.STATUS_PORT));
    List<Listener> usable = new ArrayList<>();
    for (Listener listener : listeners) {
      if (listener.isWellFormed()
          && names.add(listener.name)
          && ports.add(listener.port)
          && targetPorts.add(listener.targetPort)) {
        usable.add(listener);
      }
    }
    return List.copyOf(usable);
  }

  public boolean carriesStreams() {
    return protocol == Type.TLS || protocol == Type.TCP;
  }

  private boolean isWellFormed() {
    return protocol != null
        && DnsNames.isLabel(name)
        && port >= 1
        && port <= 65535
        && targetPort >= 1024
        && targetPort <= 65535;
  }
}
