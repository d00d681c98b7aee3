package dev.portico.proxy.config;

import dev.portico.routing.Host;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * HAProxy's list of certificates. Every line has a filter, so the names within a certificate count
 * for nothing. A line is never edited: its successor is added, and then it is deleted.
 */
public final class CrtList {
  public static final String FILE = "certificates.list";

  /** The first line's pair, for every name that no filter matches. It is replaced in place. */
  static final String FALLBACK = "fallback.pem";

  /** HAProxy takes 2,048 words on a line, and a command must fit its buffer. */
  private static final int MAX_EXCLUSIONS = 2000;

  private static final int MAX_LINE_LENGTH = ConfigFile.MAX_PAYLOAD;

  /**
   * What a host's clients are shown.
   *
   * @param clientCa the file of the authorities that they are asked for a certificate from
   */
  record Offer(PemBundle pair, Optional<String> clientCa) {}

  /** A pair, the host to present it for, and the names below a wildcard to leave alone. */
  public record Line(PemBundle pair, Optional<String> clientCa, Host host, List<Host> exclusions) {
    public String store() {
      return storeOf(pair);
    }

    public String filters() {
      return clientCa.map(file -> "[verify optional ca-file " + file + "] ").orElse("")
          + host
          + exclusions.stream().map(name -> " !" + name).collect(Collectors.joining());
    }

    String text() {
      return store() + " " + filters();
    }
  }

  /**
   * To be carried out in this order.
   *
   * @param obsolete lines to delete, which takes their numbers from the running process
   */
  public record Update(
      List<RuntimeCommand> additions, List<Line> obsolete, List<RuntimeCommand> unloads) {
    static final Update NONE = new Update(List.of(), List.of(), List.of());

    public boolean isEmpty() {
      return additions.isEmpty() && obsolete.isEmpty();
    }
  }

  private final Map<Host, Line> lines = new HashMap<>();
  private final Map<Host, Set<Host>> underWildcard = new HashMap<>();
  private final Map<PemBundle, Integer> lineCounts = new HashMap<>();
  private PemBundle fallback;

  CrtList(PemBundle fallback) {
    this.fallback = fallback;
  }

  public static List<RuntimeCommand> load(String store, PemBundle pair) {
    List<RuntimeCommand> commands = new ArrayList<>();
    commands.add(RuntimeCommand.of("new ssl cert", store).expecting("New empty certificate store"));
    commands.addAll(replace(store, pair.text()));
    return commands;
  }

  public static RuntimeCommand unload(String store) {
    return RuntimeCommand.of("del ssl cert", store).expecting("deleted!");
  }

  public static RuntimeCommand addLine(String text) {
    return RuntimeCommand.of("add ssl crt-list", FILE).with(text + "\n").expecting("Success!");
  }

  /** Takes a store's name, followed by a colon and the line's number if it has several lines. */
  public static RuntimeCommand deleteLine(String line) {
    return RuntimeCommand.of("del ssl crt-list", FILE, line).expecting("deleted in crtlist");
  }

  /** Adds names before wildcards and deletes them after, so no name meets a third party's pair. */
  Update update(Map<Host, Optional<Offer>> choices, PemBundle newFallback) {
    List<RuntimeCommand> additions = new ArrayList<>();
    List<Line> obsolete = new ArrayList<>();
    Map<Host, Optional<Offer>> wildcards = new TreeMap<>();
    for (Map.Entry<Host, Optional<Offer>> choice : new TreeMap<>(choices).entrySet()) {
      Host host = choice.getKey();
      if (host.isWildcard()) {
        wildcards.put(host, choice.getValue());
      } else if (set(host, choice.getValue(), additions, obsolete)) {
        host.wildcard()
            .ifPresent(
                wildcard ->
                    wildcards.putIfAbsent(
                        wildcard,
                        Optional.ofNullable(lines.get(wildcard))
                            .map(line -> new Offer(line.pair(), line.clientCa()))));
      }
    }
    wildcards.forEach((wildcard, pair) -> set(wildcard, pair, additions, obsolete));
    if (!newFallback.equals(fallback)) {
      fallback = newFallback;
      additions.addAll(replace(FALLBACK, fallback.text()));
    }
    Collections.reverse(obsolete);
    List<RuntimeCommand> unloads = new ArrayList<>();
    for (Line line : obsolete) {
      if (lineCounts.computeIfPresent(line.pair(), (pair, n) -> n == 1 ? null : n - 1) == null) {
        unloads.add(unload(line.store()));
      }
    }
    return new Update(additions, obsolete, unloads);
  }

  List<Line> lines() {
    return List.copyOf(lines.values());
  }

  PemBundle fallback() {
    return fallback;
  }

  /** Returns whether the host's line changed. */
  private boolean set(
      Host host, Optional<Offer> pair, List<RuntimeCommand> additions, List<Line> obsolete) {
    Line after =
        pair.map(
                chosen ->
                    new Line(
                        chosen.pair(), chosen.clientCa(), host, exclusions(host, chosen.pair())))
            .orElse(null);
    Line before = after == null ? lines.remove(host) : lines.put(host, after);
    if (Objects.equals(before, after)) {
      return false;
    }
    if (before != null) {
      obsolete.add(before);
      host.wildcard().ifPresent(wildcard -> Multimaps.remove(underWildcard, wildcard, host));
    }
    if (after != null) {
      if (lineCounts.merge(after.pair(), 1, Integer::sum) == 1) {
        additions.addAll(load(after.store(), after.pair()));
      }
      additions.add(addLine(after.text()));
      host.wildcard().ifPresent(wildcard -> Multimaps.add(underWildcard, wildcard, host));
    }
    return true;
  }

  /** HAProxy picks by key type first: an ECDSA wildcard would beat a name's own RSA pair. */
  private List<Host> exclusions(Host wildcard, PemBundle pair) {
    List<Host> rivals =
        Multimaps.get(underWildcard, wildcard).stream()
            .filter(name -> !pairOf(name).orElseThrow().algorithm().equals(pair.algorithm()))
            .sorted()
            .limit(MAX_EXCLUSIONS)
            .toList();
    int length = 0;
    for (int i = 0; i < rivals.size(); i++) {
      length += rivals.get(i).name().length() + 2;
      if (length > MAX_LINE_LENGTH) {
        return rivals.subList(0, i);
      }
    }
    return rivals;
  }

  private Optional<PemBundle> pairOf(Host host) {
    return Optional.ofNullable(lines.get(host)).map(Line::pair);
  }

  private static String storeOf(PemBundle pair) {
    return "../" + ConfigSnapshot.KEYS_DIRECTORY + "/" + pair.fileName();
  }

  public static List<RuntimeCommand> replace(String store, String pem) {
    return List.of(
        RuntimeCommand.of("set ssl cert", store).with(pem).expecting("Transaction "),
        RuntimeCommand.of("commit ssl cert", store).expecting("Success!"));
  }
}
