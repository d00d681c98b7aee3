/** Portico's own annotations on an Ingress, as one table. Pure. */
@NullMarked
package dev.portico.operator.ingress.annotations;

import org.jspecify.annotations.NullMarked;
