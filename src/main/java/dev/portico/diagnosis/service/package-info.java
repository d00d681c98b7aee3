/** Follows a Service's addresses to its pods. */
@NullMarked
package dev.portico.diagnosis.service;

import org.jspecify.annotations.NullMarked;
