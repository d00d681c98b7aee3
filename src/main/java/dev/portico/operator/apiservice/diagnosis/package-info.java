/** What is wrong with an aggregated API, from objects and probe results alone. */
@NullMarked
package dev.portico.operator.apiservice.diagnosis;

import org.jspecify.annotations.NullMarked;
