/**
 * What HAProxy should hold, as files for a new process and as commands for a running one. Nothing
 * here touches a socket, a process or a file.
 */
@NullMarked
package dev.portico.proxy.config;

import org.jspecify.annotations.NullMarked;
