/** What the commands answer. These records are their JSON, so fields may only be added. */
@NullMarked
package dev.portico.report;

import org.jspecify.annotations.NullMarked;
