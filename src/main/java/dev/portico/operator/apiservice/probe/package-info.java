/** One request to one backend of an aggregated API. */
@NullMarked
package dev.portico.operator.apiservice.probe;

import org.jspecify.annotations.NullMarked;
