/** What is wrong with an aggregated API, from objects and probe results alone. */
@NullMarked
package dev.portico.apiservice.plan;

import org.jspecify.annotations.NullMarked;
