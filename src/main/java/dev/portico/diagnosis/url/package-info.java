/** Follows a URL from its address to its pods. */
@NullMarked
package dev.portico.diagnosis.url;

import org.jspecify.annotations.NullMarked;
