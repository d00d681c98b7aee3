/** From ingress-nginx: a class for each controller, and a verdict on each Ingress. */
@NullMarked
package dev.portico.cli.migrate.nginx;

import org.jspecify.annotations.NullMarked;
