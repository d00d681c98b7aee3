/** Turns what can be read, from a cluster or from manifests, into reports. It writes nothing. */
@NullMarked
package dev.portico.diagnosis;

import org.jspecify.annotations.NullMarked;
