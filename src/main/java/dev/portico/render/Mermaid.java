package dev.portico.render;

import static java.util.Objects.requireNonNullElse;

import dev.portico.report.PlanReport;
import dev.portico.report.ServedBackend;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** A plan as a flowchart: load balancers, their hosts, and a labelled arrow for each route. */
public final class Mermaid {
  private final StringBuilder text = new StringBuilder("flowchart LR\n");
  private final Map<List<String>, String> nodes = new HashMap<>();

  private Mermaid() {}

  public static String of(PlanReport plan) {
    Mermaid chart = new Mermaid();
    plan.loadBalancers().forEach(chart::draw);
    return chart.text.toString();
  }

  private void draw(PlanReport.Balancer balancer) {
    String front = node("([%s])", balancer.name() + " (" + balancer.provider() + ")", "");
    Set<String> hosts = new HashSet<>();
    for (PlanReport.Row route : balancer.routes()) {
      String host = node("[%s]", route.host().equals("*") ? "any host" : route.host(), front);
      if (hosts.add(host)) {
        arrow(front, requireNonNullElse(route.certificate(), ""), host);
      }
      arrow(
          host,
          route.paths(),
          route.backend() == null
              ? node("{{%s}}", "503 " + route.unavailable(), host)
              : backend(route.backend()));
    }
    if (balancer.defaultBackend() != null) {
      arrow(front, "anything else", backend(balancer.defaultBackend()));
    }
  }

  private String backend(ServedBackend backend) {
    return node("[[%s]]", backend.toString(), "");
  }

  /** The same label within the same scope is the same node. */
  private String node(String shape, String label, String scope) {
    return nodes.computeIfAbsent(
        List.of(label, scope),
        unused -> {
          String id = "n" + nodes.size();
          text.append("  ").append(id).append(shape.formatted(quote(label))).append('\n');
          return id;
        });
  }

  private void arrow(String from, String label, String to) {
    text.append(
        "  %s -->%s %s\n".formatted(from, label.isEmpty() ? "" : "|" + quote(label) + "|", to));
  }

  /** Mermaid reads Markdown, HTML and its own entities even within quotes. */
  private static String quote(String label) {
    return label
        .codePoints()
        .mapToObj(
            c ->
                Character.isLetterOrDigit(c) || " -./:()".indexOf(c) >= 0
                    ? Character.toString(c)
                    : "#" + c + ";")
        .collect(Collectors.joining("", "\"", "\""));
  }
}
