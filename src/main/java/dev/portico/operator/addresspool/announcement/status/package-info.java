/** What a Service's status should say about its announcement. */
@NullMarked
package dev.portico.operator.addresspool.announcement.status;

import org.jspecify.annotations.NullMarked;
