/** Reports as text for people, and as JSON, YAML and Mermaid. */
@NullMarked
package dev.portico.render;

import org.jspecify.annotations.NullMarked;
