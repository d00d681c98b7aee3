package dev.portico.diagnosis.url;

import java.net.InetAddress;
import java.util.Optional;

/**
 * What the user asks about.
 *
 * @param loadBalancer for where several serve the host, since DNS is not asked
 * @param client the address that the request comes from
 */
public record Question(Url url, Optional<String> loadBalancer, Optional<InetAddress> client) {}
