/** Keeps a real HAProxy in step with the plan. It knows nothing of the Kubernetes API. */
@NullMarked
package dev.portico.dataplane.haproxy.engine;

import org.jspecify.annotations.NullMarked;
