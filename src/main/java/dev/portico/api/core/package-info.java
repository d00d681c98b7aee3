/** What several jobs read from Kubernetes' own kinds, or put into them. */
@NullMarked
package dev.portico.api.core;

import org.jspecify.annotations.NullMarked;
