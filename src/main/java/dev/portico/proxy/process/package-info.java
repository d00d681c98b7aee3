/** HAProxy's processes, their runtime API and their files. */
@NullMarked
package dev.portico.proxy.process;

import org.jspecify.annotations.NullMarked;
