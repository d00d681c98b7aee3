package dev.portico.cli.render;

import static java.util.Objects.requireNonNullElse;

import dev.portico.cli.report.BackendShare;
import dev.portico.cli.report.PlanReport;
import dev.portico.cli.report.ServedBackend;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** A plan as a flowchart: load balancers, their hosts, and an arrow for each route's backend. */
public final class MermaidRenderer {
  private final StringBuilder text = new StringBuilder("flowchart LR\n");
  private final Map<List<String>, String> nodes = new HashMap<>();

  private MermaidRenderer() {}

  public static String of(PlanReport plan) {
    MermaidRenderer chart = new MermaidRenderer();
    plan.loadBalancers().forEach(chart::draw);
    return chart.text.toString();
  }

  private void draw(PlanReport.Balancer balancer) {
    String balancerNode = node("([%s])", balancer.name() + " (" + balancer.provider() + ")", "");
    Set<String> hosts = new HashSet<>();
    for (PlanReport.Row route : balancer.routes()) {
      String host =
          node("[%s]", route.host().equals("*") ? "any host" : route.host(), balancerNode);
      if (hosts.add(host)) {
        arrow(balancerNode, requireNonNullElse(route.certificate(), ""), host);
      }
      draw(route, host);
    }
    for (PlanReport.Passthrough each : balancer.passthroughs()) {
      String host = node("[%s]", each.host(), balancerNode);
      if (hosts.add(host)) {
        arrow(balancerNode, "", host);
      }
      arrow(host, "TLS passthrough", node("[[%s]]", each.destination(), ""));
    }
    if (balancer.defaultBackend() != null) {
      arrow(balancerNode, "anything else", backend(balancer.defaultBackend()));
    }
  }

  private void draw(PlanReport.Row route, String host) {
    List<String> label = new ArrayList<>(List.of(route.paths()));
    label.addAll(route.notes());
    if (route.backend() == null) {
      String answer = route.answer().orElse("503 " + route.unavailable());
      arrow(host, String.join(", ", label), node("{{%s}}", answer, host));
      return;
    }
    for (BackendShare each : route.backends()) {
      List<String> parts = new ArrayList<>(label);
      if (route.backends().size() > 1) {
        parts.add(each.share());
      }
      parts.addAll(each.settings());
      arrow(
          host,
          String.join(", ", parts),
          each.backend() == null ? node("{{%s}}", "503", host) : backend(each.backend()));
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
