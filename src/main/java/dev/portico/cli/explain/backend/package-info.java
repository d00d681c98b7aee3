/** The links from a Service to its pods, which every chain ends in. */
@NullMarked
package dev.portico.cli.explain.backend;

import org.jspecify.annotations.NullMarked;
