/** Probes aggregated APIs, and keeps conditions on their APIServices. */
@NullMarked
package dev.portico.operator.apiservice;

import org.jspecify.annotations.NullMarked;
