/** Renders plans as rules, each spelled exactly as iptables-save prints it. */
@NullMarked
package dev.portico.agent.iptables.rules;

import org.jspecify.annotations.NullMarked;
