/** What a node does with each Service, whatever programs the kernel. */
@NullMarked
package dev.portico.dataplane.node.plan;

import org.jspecify.annotations.NullMarked;
