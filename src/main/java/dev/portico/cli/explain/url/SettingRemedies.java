package dev.portico.cli.explain.url;

import dev.portico.operator.ingress.annotations.OwnAccess;
import dev.portico.operator.ingress.annotations.OwnAnnotations;
import dev.portico.operator.ingress.nginx.NginxAnnotations;
import dev.portico.problem.ObjectKey;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Remedies that name the annotation which the Ingress has, in whichever dialect. */
record SettingRemedies(VisibleRoutes visible, ObjectKey table) {

  private static final String NGINX = NginxAnnotations.PREFIX;

  String allowed() {
    return ranges(
        "allow",
        "Add it to",
        OwnAnnotations.SOURCE_RANGES,
        NGINX + "allowlist-source-range",
        NGINX + "whitelist-source-range");
  }

  String denied() {
    return ranges("deny", "Take it out of", OwnAccess.DENY, NGINX + "denylist-source-range");
  }

  String bodyLimit() {
    return annotations().containsKey(OwnAccess.BODY)
        ? "Raise the limit in the annotation " + OwnAccess.BODY + "."
        : "Raise the limit with the annotation " + NGINX + "proxy-body-size.";
  }

  private String ranges(String directive, String verb, String... keys) {
    Map<String, String> given = annotations();
    return Stream.concat(
            Stream.of(keys).filter(given::containsKey),
            Stream.of(NGINX + "configuration-snippet", NGINX + "server-snippet")
                .filter(key -> given.getOrDefault(key, "").contains(directive + " ")))
        .findFirst()
        .or(() -> Optional.of(keys[0]).filter(unused -> visible.ingress(table).isEmpty()))
        .map(key -> verb + " the annotation " + key + ".")
        .orElse(
            verb
                + " the ranges of the class's ingress-nginx ConfigMap, or of another Ingress's"
                + " server-snippet for this host.");
  }

  private Map<String, String> annotations() {
    return visible
        .ingress(table)
        .map(ingress -> ingress.getMetadata().getAnnotations())
        .orElse(Map.of());
  }
}
