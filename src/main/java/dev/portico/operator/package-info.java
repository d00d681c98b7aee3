/** portico operator: one package for each job. */
@NullMarked
package dev.portico.operator;

import org.jspecify.annotations.NullMarked;
