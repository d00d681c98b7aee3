package dev.portico.net;

import java.util.Arrays;
import java.util.regex.Pattern;

/** The shapes of Kubernetes names and host names. */
public final class DnsNames {
  private static final Pattern LABEL = Pattern.compile("[a-z0-9]([-a-z0-9]*[a-z0-9])?");

  private DnsNames() {}

  public static boolean isLabel(String text) {
    return text.length() <= 63 && LABEL.matcher(text).matches();
  }

  /** The name of a Compute Engine resource is a label that begins with a letter. */
  public static boolean isCloudName(String text) {
    return isLabel(text) && !Character.isDigit(text.charAt(0));
  }

  /** Whether the name is the domain or one of its subdomains. */
  public static boolean isWithin(String name, String domain) {
    return name.equals(domain) || name.endsWith("." + domain);
  }

  /** As in Kubernetes, only the whole name's length is limited. */
  public static boolean isSubdomain(String text) {
    return text.length() <= 253
        && Arrays.stream(text.split("\\.", -1)).allMatch(label -> LABEL.matcher(label).matches());
  }
}
