package dev.portico.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.portico.problem.Parsed;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RegexTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "(?=a)",
        "(?!a)b",
        "(?<=a)b",
        "(a)\\1",
        "(?<n>a)",
        "a(?i)b",
        "(*LIMIT_MATCH=9)a",
        "a*+",
        "a**",
        "a)|(b",
        "(?R)",
        "(?:(?:ab){100}){100}",
        "[a-z]{999}[a-z]{999}[a-z]{999}",
        "\\Qa",
        "\\pL",
        "\\v",
        "[[:alpha:]]",
        "[a&&b]",
        "[]a]",
        "a{,2}",
        "a{1000}",
        "ü",
        "a\nb",
        "",
        "()()()()()()()()()()"
      })
  void whatEnginesReadDifferentlyOrCannotBoundIsRefused(String text) {
    assertThat(Regex.parse(text)).isInstanceOf(Parsed.Invalid.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ' ',
      textBlock =
          """
          /x(/|$)(.*) /x
          ^/api/v[12]/.* /api/v
          /a\\.b+ /a.b
          /ab?c /a
          /ab{0,1} /a
          /a|/b ''
          /a(b|c)[|]\\| /a
          (?i)/Admin.* /Admin
          """)
  void theLiteralStartIsSharedByEveryMatch(String text, String start) {
    assertThat(regex(text).literalStart()).isEqualTo(start);
  }

  @Test
  void aPatternCoversTheWholeValueAndGivesItsGroups() {
    assertThat(regex("/x(y)?(.*)").match("/x/z")).contains(List.of("", "/z"));
    assertThat(regex("/x").match("/x/z")).isEmpty();
  }

  @Test
  void matchingIsGivenUpWhenItTakesTooMuchWork() {
    assertThatThrownBy(() -> regex(".*a.*a.*a.*b").match("a".repeat(2000)))
        .isInstanceOf(Regex.TooCostly.class);
  }

  private static Regex regex(String text) {
    return Regex.parse(text).ifValid().orElseThrow();
  }
}
