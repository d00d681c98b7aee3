package dev.portico.agent.layer2.election;

import dev.portico.net.IpAddress;
import dev.portico.net.MacAddress;
import java.util.Optional;

/**
 * An Ethernet interface that is up.
 *
 * @param ipv6 the source address for NDP probes: the link-local one, if there is one
 */
public record EthernetLink(String name, int index, MacAddress mac, Optional<IpAddress> ipv6) {}
