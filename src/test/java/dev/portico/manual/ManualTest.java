package dev.portico.manual;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ManualTest {
  private static final String CODE = "\\s*\"([A-Z][A-Za-z]+)\"";

  /** The ways in which the source gives a reason, each with one that it must find. */
  private static final Map<String, Pattern> SITES =
      Map.of(
          "HostTaken", Pattern.compile("(?m)^ +[A-Z_]+\\(" + CODE),
          "NoReadyPod", Pattern.compile("new PendingReason\\(" + CODE),
          "Assigned", Pattern.compile("withReason\\(" + CODE),
          "FollowingClass", Pattern.compile("::reason\\)\\s*\\.orElse\\(" + CODE),
          "APIsFailing", Pattern.compile("conditions\\.add\\([^,;]+,\\s*\\w+," + CODE),
          "ScaledToZero",
              Pattern.compile(
                  "(?:broken|inform|Finding\\.of|new"
                      + " (?:ConditionValue|AnnouncementStatus))\\([^,;]+,"
                      + CODE));

  @Test
  void everyReasonCanBeLookedUpFromTroubleshooting() throws IOException {
    MarkdownPage start = MarkdownPage.read(Path.of("docs/troubleshooting.md"));
    String reachable =
        start.links().stream()
            .flatMap(
                link -> link.anchor().flatMap(MarkdownPage.read(link.file())::section).stream())
            .collect(Collectors.joining("\n", start.text(), ""));

    assertThat(reasons().stream().filter(reason -> !reachable.contains("`" + reason + "`")))
        .as("reasons that are neither in %s nor in a section that it links to", start.file())
        .isEmpty();
  }

  @Test
  void noLinkIsDead() throws IOException {
    List<String> dead = new ArrayList<>();
    List<Path> pages = new ArrayList<>(files("docs", ".md"));
    pages.add(Path.of("README.md"));
    for (Path page : pages) {
      MarkdownPage.read(page).links().stream()
          .filter(link -> !leadsSomewhere(link))
          .forEach(link -> dead.add(page + " to " + link.file() + "#" + link.anchor().orElse("")));
    }

    assertThat(MarkdownPage.read(Path.of("README.md")).links()).isNotEmpty();
    assertThat(dead).isEmpty();
  }

  private static boolean leadsSomewhere(MarkdownPage.Target link) {
    return Files.exists(link.file())
        && link.anchor()
            .map(anchor -> MarkdownPage.read(link.file()).section(anchor).isPresent())
            .orElse(true);
  }

  private static Set<String> reasons() throws IOException {
    StringBuilder source = new StringBuilder();
    for (Path file : files("src/main/java", ".java")) {
      String text = Files.readString(file);
      if (text.matches("(?s).*([Rr]eason|Link|Problem).*")) {
        source.append(text);
      }
    }
    Set<String> all = new TreeSet<>();
    SITES.forEach(
        (example, site) -> {
          List<String> found = site.matcher(source).results().map(each -> each.group(1)).toList();
          assertThat(found).as("what %s finds", site).contains(example);
          all.addAll(found);
        });
    return all;
  }

  private static List<Path> files(String folder, String suffix) throws IOException {
    try (Stream<Path> all = Files.walk(Path.of(folder))) {
      return all.filter(each -> each.toString().endsWith(suffix)).toList();
    }
  }
}
