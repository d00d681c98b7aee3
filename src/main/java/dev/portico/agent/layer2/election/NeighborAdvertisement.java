package dev.portico.agent.layer2.election;

import dev.portico.net.IpAddress;
import dev.portico.net.MacAddress;

/**
 * An ARP or NDP message in which another host claims an address.
 *
 * @param unsolicited true for an announcement, false for a reply. A kernel or a switch's cache
 *     sends only replies.
 */
public record NeighborAdvertisement(IpAddress address, MacAddress from, boolean unsolicited) {}
