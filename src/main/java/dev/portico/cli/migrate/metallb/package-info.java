/** From MetalLB: its pools and advertisements as AddressPools. */
@NullMarked
package dev.portico.cli.migrate.metallb;

import org.jspecify.annotations.NullMarked;
