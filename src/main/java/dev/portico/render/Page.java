package dev.portico.render;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/** Text for a terminal. What is written may be a tenant's, so no control character gets through. */
public final class Page {
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

  /** The colours and weights in use. */
  enum Ink {
    PLAIN(0),
    BOLD(1),
    FAINT(2),
    RED(31),
    GREEN(32),
    YELLOW(33);

    private final int code;

    Ink(int code) {
      this.code = code;
    }
  }

  /** Some text in one ink. */
  record Span(Ink ink, String text) {
    static Span plain(String text) {
      return new Span(Ink.PLAIN, text);
    }
  }

  private final boolean colour;
  private final StringBuilder text = new StringBuilder();

  Page(boolean colour) {
    this.colour = colour;
  }

  public static String printable(String text) {
    return CONTROL.matcher(text).replaceAll("?");
  }

  void line(String plain) {
    line(Span.plain(plain));
  }

  void line(Span... spans) {
    for (Span span : spans) {
      boolean inked = colour && span.ink() != Ink.PLAIN;
      text.append(inked ? "\033[" + span.ink().code + "m" : "")
          .append(printable(span.text()))
          .append(inked ? "\033[0m" : "");
    }
    text.append('\n');
  }

  /** An empty line, unless the page is empty. */
  void gap() {
    if (!text.isEmpty()) {
      text.append('\n');
    }
  }

  /** Every row has as many cells as the first. */
  void table(List<List<Span>> rows) {
    int[] widths = new int[rows.get(0).size()];
    for (List<Span> row : rows) {
      for (int i = 0; i < widths.length; i++) {
        widths[i] = Math.max(widths[i], row.get(i).text().length());
      }
    }
    for (List<Span> row : rows) {
      List<Span> spans = new ArrayList<>();
      for (int i = 0; i < widths.length; i++) {
        spans.add(row.get(i));
        spans.add(
            Span.plain(
                i == widths.length - 1
                    ? ""
                    : " ".repeat(widths[i] + 2 - row.get(i).text().length())));
      }
      line(spans.toArray(Span[]::new));
    }
  }

  static List<Span> header(String... titles) {
    return Arrays.stream(titles).map(title -> new Span(Ink.BOLD, title)).toList();
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
