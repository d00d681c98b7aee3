package dev.portico.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Processes;
import dev.portico.testing.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Requests as fast as they are answered, spread over some hosts and paths. */
final class Wrk {
  private static final Pattern RATE = Pattern.compile("Requests/sec:\\s+([0-9.]+)");
  private static final Pattern ANSWERS = Pattern.compile("(\\d+) requests in");
  private static final Pattern FAILURES = Pattern.compile("(Socket errors|Non-2xx).*");

  record Target(String host, String path) {}

  record Run(long answers, double perSecond) {}

  private final Path script = Processes.scratchDirectory().resolve("targets.lua");

  Wrk(List<Target> targets, Map<String, String> headers) throws IOException {
    Files.writeString(
        script,
        """
        local requests, turn, lookup = {}, 0, wrk.lookup
        -- The URL's host is only the name for TLS.
        function wrk.lookup(_, port) return lookup("%s", port) end
        function init()
          for _, target in ipairs({%s}) do
            requests[#requests + 1] = wrk.format("GET", target[2], {Host = target[1], %s})
          end
        end
        function request()
          turn = turn %% #requests + 1
          return requests[turn]
        end
        """
            .formatted(
                Rig.ADDRESS,
                targets.stream()
                    .map(target -> "{'%s', '%s'}".formatted(target.host(), target.path()))
                    .collect(Collectors.joining(",")),
                headers.entrySet().stream()
                    .map(header -> "['%s'] = '%s'".formatted(header.getKey(), header.getValue()))
                    .collect(Collectors.joining(","))));
  }

  static Wrk toSites(int count) throws IOException {
    return new Wrk(
        IntStream.range(0, count).mapToObj(number -> new Target(Sites.host(number), "/")).toList(),
        Map.of());
  }

  double requestsPerSecond(int port) {
    return run("http://" + Rig.ADDRESS + ":" + port).perSecond();
  }

  /** Takes a second, and throws if any request fails. */
  Run run(String url) {
    String output =
        Processes.run(
                "",
                List.of(
                    "wrk",
                    "--threads=1",
                    "--connections=64",
                    "--duration=1",
                    "--script=" + script,
                    url))
            .orThrow();
    assertThat(output).doesNotContainPattern(FAILURES);
    return new Run(Long.parseLong(find(ANSWERS, output)), Double.parseDouble(find(RATE, output)));
  }

  private static String find(Pattern figure, String output) {
    return figure.matcher(output).results().findFirst().orElseThrow().group(1);
  }
}
