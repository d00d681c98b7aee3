/** One watch and one pruned cache for each kind, shared by everything in the process. */
@NullMarked
package dev.portico.kube.watch;

import org.jspecify.annotations.NullMarked;
