/** What the pods that the operator runs have in common. */
@NullMarked
package dev.portico.operator.workload;

import org.jspecify.annotations.NullMarked;
