package dev.portico.proxy.config;

import dev.portico.routing.Host;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One command of HAProxy's runtime API. It has no status codes, so success is known by the reply.
 *
 * @param payload lines that follow the command, each ended by a line feed; usually none
 * @param success what a good reply contains; if this is empty, so is a good reply
 * @param backend the one that a process must have for it
 * @param host the one whose routes it changes
 */
public record RuntimeCommand(
    List<String> words,
    String payload,
    String success,
    Optional<BackendSlot> backend,
    Optional<Host> host) {
  public RuntimeCommand {
    words = List.copyOf(words);
    // The restricted types rule all of this out already. This check is in case one has a bug.
    for (String word : words) {
      if (word.isEmpty()
          || !word.chars().allMatch(c -> c > ' ' && c <= '~' && c != '\\' && c != '<')) {
        throw new IllegalArgumentException("Not one word: " + word);
      }
    }
    if (!payload.isEmpty() && (("\n" + payload).contains("\n\n") || !payload.endsWith("\n"))) {
      throw new IllegalArgumentException("An empty line would end the payload early");
    }
  }

  /** The verb is a constant such as "add map"; each argument must be one word. */
  public static RuntimeCommand of(String verb, String... arguments) {
    return new RuntimeCommand(
        Stream.concat(Stream.of(verb.split(" ", -1)), Stream.of(arguments)).toList(),
        "",
        "",
        Optional.empty(),
        Optional.empty());
  }

  public RuntimeCommand with(String lines) {
    return new RuntimeCommand(words, lines, success, backend, host);
  }

  public RuntimeCommand expecting(String text) {
    return new RuntimeCommand(words, payload, text, backend, host);
  }

  RuntimeCommand on(BackendSlot slot) {
    return new RuntimeCommand(words, payload, success, Optional.of(slot), host);
  }

  RuntimeCommand forHost(Host routed) {
    return new RuntimeCommand(words, payload, success, backend, Optional.of(routed));
  }

  boolean is(String verb) {
    return toString().startsWith(verb + " ");
  }

  public boolean succeeded(String reply) {
    return success.isEmpty() ? reply.isBlank() : reply.contains(success);
  }

  /** As it is sent. A path may hold a semicolon, which would otherwise start another command. */
  public String encoded() {
    return toString().replace(";", "\\;") + (payload.isEmpty() ? "\n" : " <<\n" + payload + "\n");
  }

  /** Without the payload, which may be a private key. */
  @Override
  public String toString() {
    return String.join(" ", words);
  }
}
