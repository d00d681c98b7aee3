/** portico plan: runs the operator's planning code on objects in memory. */
@NullMarked
package dev.portico.cli.plan;

import org.jspecify.annotations.NullMarked;
