/** What a migration reads: a cluster, or files. */
@NullMarked
package dev.portico.cli.migrate.source;

import org.jspecify.annotations.NullMarked;
