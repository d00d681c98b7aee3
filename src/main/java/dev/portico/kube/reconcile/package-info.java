/** What reconcilers are built from: the SDK on top of the shared caches, writes and Events. */
@NullMarked
package dev.portico.kube.reconcile;

import org.jspecify.annotations.NullMarked;
