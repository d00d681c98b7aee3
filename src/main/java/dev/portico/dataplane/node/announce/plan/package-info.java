/** Who announces an address, and what that takes. Times are milliseconds of one steady clock. */
@NullMarked
package dev.portico.dataplane.node.announce.plan;

import org.jspecify.annotations.NullMarked;
