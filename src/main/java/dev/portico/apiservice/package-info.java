/** Probes aggregated APIs, and keeps conditions on their APIServices. */
@NullMarked
package dev.portico.apiservice;

import org.jspecify.annotations.NullMarked;
