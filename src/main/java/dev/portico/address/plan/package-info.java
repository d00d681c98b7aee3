/** Address ranges, pools, assignments and the verdict on external IPs, as pure functions. */
@NullMarked
package dev.portico.address.plan;

import org.jspecify.annotations.NullMarked;
