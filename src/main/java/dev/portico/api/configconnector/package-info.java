/** Config Connector's resources. Google owns their definitions. */
@NullMarked
package dev.portico.api.configconnector;

import org.jspecify.annotations.NullMarked;
