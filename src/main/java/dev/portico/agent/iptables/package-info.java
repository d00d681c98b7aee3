/** Keeps the kernel's iptables rules equal to the rendered ones. */
@NullMarked
package dev.portico.agent.iptables;

import org.jspecify.annotations.NullMarked;
