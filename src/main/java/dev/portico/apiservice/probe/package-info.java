/** One request to one backend of an aggregated API. */
@NullMarked
package dev.portico.apiservice.probe;

import org.jspecify.annotations.NullMarked;
