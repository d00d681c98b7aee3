/** Checks clients' passwords and certificates for HAProxy's scripts. */
@NullMarked
package dev.portico.proxy.credentials;

import org.jspecify.annotations.NullMarked;
