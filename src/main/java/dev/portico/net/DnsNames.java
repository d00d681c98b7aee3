package dev.portico.net;

/** The shapes of Kubernetes names and host names. */
public final class DnsNames {

  private DnsNames() {}

  public static boolean isLabel(String text) {
    return text.length() <= 63 && isSubdomain(text) && !text.contains(".");
  }

  /** The name of a Compute Engine resource is a label that begins with a letter. */
  public static boolean isCloudName(String text) {
    return isLabel(text) && !Character.isDigit(text.charAt(0));
  }

  /** Whether the name is the domain or one of its subdomains. */
  public static boolean isWithin(String name, String domain) {
    return name.equals(domain) || name.endsWith("." + domain);
  }

  /** As in Kubernetes, only the whole name's length is limited. Every route's names pass here. */
  public static boolean isSubdomain(String text) {
    char before = '.';
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      boolean fits =
          switch (c) {
            case '.' -> before != '.' && before != '-';
            case '-' -> before != '.';
            default -> (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
          };
      if (!fits) {
        return false;
      }
      before = c;
    }
    return text.length() <= 253 && before != '.' && before != '-';
  }
}
