/** Reads a cluster or some manifests for plan, explain and status. It writes nothing. */
@NullMarked
package dev.portico.cli.diagnosis;

import org.jspecify.annotations.NullMarked;
