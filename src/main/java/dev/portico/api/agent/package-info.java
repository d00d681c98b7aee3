/** What the node agents tell the operator and each other, in Leases. */
@NullMarked
package dev.portico.api.agent;

import org.jspecify.annotations.NullMarked;
