package dev.portico.routing;

import dev.portico.api.BackendSettings;
import dev.portico.api.RouteFilter;
import dev.portico.problem.Parsed;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Changes to the headers of a request or a response: first removals, then the rest in order. */
public record HeaderChanges(List<CustomHeader> set, List<CustomHeader> add, List<String> remove) {
  private static final int MAX_COUNT = 32;

  /** HAProxy keeps 4 KiB of a full buffer free for added headers. */
  public static final int MAX_LENGTH = 3584;

  public static final HeaderChanges NONE = new HeaderChanges(List.of(), List.of(), List.of());

  public static Parsed<HeaderChanges> parse(RouteFilter.HeaderChanges stored) {
    return headers(stored.set())
        .flatMap(
            set ->
                headers(stored.add())
                    .flatMap(
                        add ->
                            Parsed.all(
                                    stored.remove(),
                                    name -> CustomHeader.parse(name, "").map(CustomHeader::name))
                                .map(remove -> new HeaderChanges(set, add, remove))))
        .require(
            changes ->
                Stream.concat(changes.add.stream().map(CustomHeader::name), changes.remove.stream())
                    .noneMatch("host"::equalsIgnoreCase),
            "adds or removes Host, which can only be set")
        .require(
            changes ->
                Stream.of(changes.set, changes.add, changes.remove)
                    .allMatch(list -> list.size() <= MAX_COUNT),
            "has more than " + MAX_COUNT + " headers")
        .require(
            changes -> changes.written().mapToInt(CustomHeader::expandedLength).sum() <= MAX_LENGTH,
            "has more than " + MAX_LENGTH + " characters of headers");
  }

  public boolean isEmpty() {
    return equals(NONE);
  }

  HeaderChanges then(HeaderChanges later) {
    return new HeaderChanges(
        Stream.concat(set.stream(), later.set.stream()).distinct().toList(),
        Stream.concat(add.stream(), later.add.stream()).distinct().toList(),
        Stream.concat(remove.stream(), later.remove.stream()).distinct().toList());
  }

  /** Those that are set or added. */
  public Stream<CustomHeader> written() {
    return Stream.concat(set.stream(), add.stream());
  }

  private static Parsed<List<CustomHeader>> headers(List<BackendSettings.Header> stored) {
    return Parsed.all(stored, header -> CustomHeader.parse(header.name(), header.value()));
  }

  @Override
  public String toString() {
    return Stream.of(
            set.stream().map(header -> "set " + header.name()),
            add.stream().map(header -> "add " + header.name()),
            remove.stream().map(name -> "remove " + name))
        .flatMap(each -> each)
        .collect(Collectors.joining(", "));
  }
}
