/** Writes RouteTables and their status, whatever they were made from. */
@NullMarked
package dev.portico.operator.routetable;

import org.jspecify.annotations.NullMarked;
