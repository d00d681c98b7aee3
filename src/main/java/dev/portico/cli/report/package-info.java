/** The commands' results. These records define the JSON output, so fields may only be added. */
@NullMarked
package dev.portico.cli.report;

import org.jspecify.annotations.NullMarked;
