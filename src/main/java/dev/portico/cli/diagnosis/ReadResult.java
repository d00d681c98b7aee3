package dev.portico.cli.diagnosis;

import dev.portico.cli.report.ChainLink;
import java.util.List;
import java.util.Optional;

/**
 * The objects that a read returned, or why it was forbidden.
 *
 * @param denial a sentence that names the missing permission
 * @param unknownKind whether the cluster lacks the kind's CRD
 */
public record ReadResult<T>(List<T> items, Optional<String> denial, boolean unknownKind) {
  public static <T> ReadResult<T> of(List<T> items) {
    return new ReadResult<>(items, Optional.empty(), false);
  }

  public static <T> ReadResult<T> denied(String sentence) {
    return new ReadResult<>(List.of(), Optional.of(sentence), false);
  }

  public static <T> ReadResult<T> ofUnknownKind() {
    return new ReadResult<>(List.of(), Optional.empty(), true);
  }

  public Optional<T> first() {
    return items.stream().findFirst();
  }

  /** Returns the items, or ends the diagnosis if the read was forbidden. */
  public List<T> required() {
    if (isDenied()) {
      throw new DiagnosisException(denial.orElseThrow());
    }
    return items;
  }

  public boolean isDenied() {
    return denial.isPresent();
  }

  /** Whether the read was allowed and found nothing. */
  public boolean isAbsent() {
    return items.isEmpty() && !isDenied();
  }

  /** An Unknown link that names the missing permission. */
  public ChainLink unknown(String link) {
    return ChainLink.unknown(link, denial.orElseThrow());
  }
}
