package dev.portico.routing;

import dev.portico.net.DnsNames;
import dev.portico.problem.Parsed;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A lower-case DNS name, a wildcard for one label such as *.example.com, or * for any host. */
public record Host(String name) implements Comparable<Host> {
  public static final Host ANY = new Host("*");

  /** What a wildcard's star stands for. DNS has names such as my_db, though Kubernetes has not. */
  public static final String ANY_LABEL = "[-a-z0-9_~]+";

  private static final Pattern UNDER_WILDCARD = Pattern.compile(ANY_LABEL + "[.](.+)");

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

  /** A Host header without regard to case, port or a final dot. */
  public static String nameIn(String hostHeader) {
    return hostHeader.toLowerCase(Locale.ROOT).replaceFirst(":\\d*$", "").replaceFirst("\\.$", "");
  }

  /** The hosts that could serve a request with this Host header, best first. */
  public static List<Host> candidates(String hostHeader) {
    String name = nameIn(hostHeader);
    List<Host> hosts = new ArrayList<>();
    if (DnsNames.isSubdomain(name)) {
      hosts.add(new Host(name));
    }
    Matcher labels = UNDER_WILDCARD.matcher(name);
    if (labels.matches() && DnsNames.isSubdomain(labels.group(1))) {
      hosts.add(new Host("*." + labels.group(1)));
    }
    hosts.add(ANY);
    return hosts;
  }

  /** The wildcard and the catch-all that match whatever this host does, best first. */
  public List<Host> broader() {
    return isAny() ? List.of() : Stream.concat(wildcard().stream(), Stream.of(ANY)).toList();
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
    return equals(other) || (isWildcard() && other.wildcard().filter(this::equals).isPresent());
  }

  public boolean isWithin(String domain) {
    return DnsNames.isWithin(name, domain);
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
