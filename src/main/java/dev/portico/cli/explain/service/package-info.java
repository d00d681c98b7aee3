/** Follows a Service's addresses to its pods. */
@NullMarked
package dev.portico.cli.explain.service;

import org.jspecify.annotations.NullMarked;
