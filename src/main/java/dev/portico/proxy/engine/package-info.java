/**
 * Keeps a real HAProxy in step with the desired configuration. It knows nothing of the Kubernetes
 * API.
 */
@NullMarked
package dev.portico.proxy.engine;

import org.jspecify.annotations.NullMarked;
