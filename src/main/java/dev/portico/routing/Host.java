package dev.portico.routing;

import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** A lower-case DNS name, a wildcard for one label such as *.example.com, or * for any host. */
public record Host(String name) implements Comparable<Host> {
  public static final Host ANY = new Host("*");

  public Host {
    if (!isValid(name)) {
      throw new IllegalArgumentException("Not a host: " + name);
    }
  }

  public static Parsed<Host> parse(String text) {
    return isValid(text)
        ? new Parsed.Valid<>(new Host(text))
        : new Parsed.Invalid<>("is not a lower-case DNS name");
  }

  /** The hosts that could serve a request with this Host header, best first. */
  public static List<Host> candidates(String hostHeader) {
    String name =
        hostHeader.toLowerCase(Locale.ROOT).replaceFirst(":\\d*$", "").replaceFirst("\\.$", "");
    if (!DnsNames.isSubdomain(name)) {
      return List.of(ANY);
    }
    Host exact = new Host(name);
    return exact
        .wildcard()
        .map(wildcard -> List.of(exact, wildcard, ANY))
        .orElse(List.of(exact, ANY));
  }

  public boolean isAny() {
    return name.equals("*");
  }

  public boolean isWildcard() {
    return name.startsWith("*.");
  }

  /** The wildcard that matches this name, unless it is itself a pattern or a single label. */
  public Optional<Host> wildcard() {
    int dot = name.indexOf('.');
    return dot < 0 || isWildcard()
        ? Optional.empty()
        : Optional.of(new Host("*" + name.substring(dot)));
  }

  /** Whether this is the other host, or the wildcard for it. */
  public boolean covers(Host other) {
    return equals(other) || other.wildcard().filter(this::equals).isPresent();
  }

  public boolean isWithin(String domain) {
    return name.equals(domain) || name.endsWith("." + domain);
  }

  /** For messages. */
  public String describe() {
    return isAny() ? "the catch-all for unknown hosts" : "host " + name;
  }

  @Override
  public int compareTo(Host other) {
    return name.compareTo(other.name);
  }

  @Override
  public String toString() {
    return name;
  }

  private static boolean isValid(String text) {
    return text.equals("*")
        || DnsNames.isSubdomain(text.startsWith("*.") ? text.substring(2) : text);
  }
}
