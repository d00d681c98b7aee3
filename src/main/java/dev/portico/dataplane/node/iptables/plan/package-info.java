/** Renders plans as rules, each spelled exactly as iptables-save prints it. */
@NullMarked
package dev.portico.dataplane.node.iptables.plan;

import org.jspecify.annotations.NullMarked;
