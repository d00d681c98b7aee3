package dev.portico.cli.migrate.nginx;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What the user has said about ingress-nginx.
 *
 * @param flags values that replace those of the controller's flags of these names
 * @param waived keys for the class's waivedProtections
 */
public record NginxChoices(
    Optional<String> ingressClass, Map<String, String> flags, List<String> waived) {}
