/** HAProxy's processes, their runtime API and their files. */
@NullMarked
package dev.portico.dataplane.haproxy.process;

import org.jspecify.annotations.NullMarked;
