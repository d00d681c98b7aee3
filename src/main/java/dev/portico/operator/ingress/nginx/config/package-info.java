/** The ConfigMap of the ingress-nginx controller that a class replaces. Pure. */
@NullMarked
package dev.portico.operator.ingress.nginx.config;

import org.jspecify.annotations.NullMarked;
