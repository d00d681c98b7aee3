/** Plans what a node does with each Service, independently of the packet filter. */
@NullMarked
package dev.portico.agent.services;

import org.jspecify.annotations.NullMarked;
