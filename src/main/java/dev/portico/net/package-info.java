/** IP addresses, ranges, ports and DNS names. Pure: nothing here asks DNS. */
@NullMarked
package dev.portico.net;

import org.jspecify.annotations.NullMarked;
