/** What a Service's status should say about its announcement. */
@NullMarked
package dev.portico.announcement.plan;

import org.jspecify.annotations.NullMarked;
