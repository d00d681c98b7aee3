package dev.portico.routing;

import java.util.Arrays;
import java.util.regex.Pattern;

/** The shapes of Kubernetes names and host names. */
public final class DnsNames {
  private static final Pattern LABEL = Pattern.compile("[a-z0-9]([-a-z0-9]*[a-z0-9])?");

  private DnsNames() {}

  public static boolean isLabel(String text) {
    return text.length() <= 63 && LABEL.matcher(text).matches();
  }

  /** As in Kubernetes, only the whole name's length is limited. */
  public static boolean isSubdomain(String text) {
    return text.length() <= 253
        && Arrays.stream(text.split("\\.", -1)).allMatch(label -> LABEL.matcher(label).matches());
  }
}
