/** Reports as text for people, and as JSON, YAML and Mermaid. */
@NullMarked
package dev.portico.cli.render;

import org.jspecify.annotations.NullMarked;
