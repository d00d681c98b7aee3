package dev.portico.dataplane.node.announce.plan;

import java.net.InetAddress;

/**
 * Another host's word that it has an address.
 *
 * @param unasked whether it is an announcement, which only a running agent repeats
 */
public record Sighting(InetAddress address, Mac from, boolean unasked) {}
