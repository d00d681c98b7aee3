package dev.portico.cli.render;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Builds terminal output. The text may be a tenant's, so control characters are replaced. */
public final class TerminalText {
  /** A longer cell pushes the rest of its own row aside, and no other. */
  private static final int MAX_COLUMN_WIDTH = 100;

  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

  /** The colours and weights in use. */
  enum Style {
    PLAIN(0),
    BOLD(1),
    FAINT(2),
    RED(31),
    GREEN(32),
    YELLOW(33);

    private final int code;

    Style(int code) {
      this.code = code;
    }
  }

  /** Some text in one style. */
  record Span(Style style, String text) {
    static Span plain(String text) {
      return new Span(Style.PLAIN, text);
    }
  }

  private final boolean colour;
  private final StringBuilder text = new StringBuilder();

  TerminalText(boolean colour) {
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
      boolean styled = colour && span.style() != Style.PLAIN;
      text.append(styled ? "\033[" + span.style().code + "m" : "")
          .append(printable(span.text()))
          .append(styled ? "\033[0m" : "");
    }
    text.append('\n');
  }

  /** Adds an empty line, except at the start. */
  void blankLine() {
    if (!text.isEmpty()) {
      text.append('\n');
    }
  }

  /** A row has as many cells as the first, or is one cell that spans all columns. */
  void table(List<List<Span>> rows) {
    int[] widths = new int[rows.get(0).size()];
    for (List<Span> row : rows) {
      for (int i = 0; row.size() > 1 && i < widths.length; i++) {
        widths[i] = Math.max(widths[i], Math.min(row.get(i).text().length(), MAX_COLUMN_WIDTH));
      }
    }
    for (List<Span> row : rows) {
      List<Span> spans = new ArrayList<>();
      for (int i = 0; i < row.size(); i++) {
        spans.add(row.get(i));
        spans.add(
            Span.plain(
                i == row.size() - 1
                    ? ""
                    : " ".repeat(2 + Math.max(0, widths[i] - row.get(i).text().length()))));
      }
      line(spans.toArray(Span[]::new));
    }
  }

  void table(List<String> titles, List<List<Span>> rows) {
    List<Span> header = titles.stream().map(title -> new Span(Style.BOLD, title)).toList();
    table(Stream.concat(Stream.of(header), rows.stream()).toList());
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
