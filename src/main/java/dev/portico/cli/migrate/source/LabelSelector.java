package dev.portico.cli.migrate.source;

import static java.util.Objects.requireNonNullElse;

import dev.portico.api.EmptyDefaults;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Kubernetes' label selector. An empty one matches everything. */
public record LabelSelector(Map<String, String> matchLabels, List<Requirement> matchExpressions) {
  private static final Pattern TERM =
      Pattern.compile(
          "(?<not>!)? *(?<key>[-\\w./]+)(?: *(?<sign>!=|==?) *(?<value>[-\\w.]*)"
              + "| +(?<set>in|notin) *\\((?<values>[-\\w., ]*)\\))?");

  public LabelSelector {
    matchLabels = EmptyDefaults.orEmpty(matchLabels);
    matchExpressions = EmptyDefaults.orEmpty(matchExpressions);
  }

  /** One of matchExpressions. */
  public record Requirement(String key, String operator, List<String> values) {
    public Requirement {
      key = requireNonNullElse(key, "");
      operator = requireNonNullElse(operator, "");
      values = EmptyDefaults.orEmpty(values);
    }

    boolean matches(Map<String, String> labels) {
      boolean among = labels.containsKey(key) && values.contains(labels.get(key));
      return switch (operator) {
        case "In" -> among;
        case "NotIn" -> !among;
        case "Exists" -> labels.containsKey(key);
        case "DoesNotExist" -> !labels.containsKey(key);
        default -> false;
      };
    }
  }

  /** The form of kubectl's --selector. */
  public static Optional<LabelSelector> parse(String text) {
    List<Requirement> requirements = new ArrayList<>();
    // Not at the commas within a set.
    for (String part : text.split(",(?![^(]*\\))", -1)) {
      Matcher term = TERM.matcher(part.strip());
      if (!term.matches()) {
        return Optional.empty();
      }
      requirements.add(requirement(term));
    }
    return Optional.of(new LabelSelector(Map.of(), requirements));
  }

  public boolean matches(Map<String, String> labels) {
    return labels.entrySet().containsAll(matchLabels.entrySet())
        && matchExpressions.stream().allMatch(each -> each.matches(labels));
  }

  private static Requirement requirement(Matcher term) {
    String key = term.group("key");
    String values = term.group(term.group("set") == null ? "value" : "values");
    if (values == null) {
      return new Requirement(key, term.group("not") == null ? "Exists" : "DoesNotExist", List.of());
    }
    boolean negated = "!=".equals(term.group("sign")) || "notin".equals(term.group("set"));
    return new Requirement(
        key, negated ? "NotIn" : "In", List.of(values.strip().split(" *, *", -1)));
  }
}
