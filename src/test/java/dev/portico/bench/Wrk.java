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

/** Requests as fast as they are answered, spread over some hosts. */
final class Wrk {
  private static final Pattern RATE = Pattern.compile("Requests/sec:\\s+([0-9.]+)");
  private static final Pattern FAILURES = Pattern.compile("(Socket errors|Non-2xx).*");

  private final Path script = Processes.scratchDirectory().resolve("hosts.lua");

  Wrk(List<String> hosts, Map<String, String> headers) throws IOException {
    Files.writeString(
        script,
        """
        local requests, turn = {}, 0
        function init()
          for _, host in ipairs({%s}) do
            requests[#requests + 1] = wrk.format("GET", "/", {Host = host, %s})
          end
        end
        function request()
          turn = turn %% #requests + 1
          return requests[turn]
        end
        """
            .formatted(
                hosts.stream().map(host -> '"' + host + '"').collect(Collectors.joining(",")),
                headers.entrySet().stream()
                    .map(header -> "['%s'] = '%s'".formatted(header.getKey(), header.getValue()))
                    .collect(Collectors.joining(","))));
  }

  static Wrk toSites(int count) throws IOException {
    return new Wrk(IntStream.range(0, count).mapToObj(Sites::host).toList(), Map.of());
  }

  /** Takes a second, and throws if any request fails. */
  double requestsPerSecond(int port) {
    String output =
        Processes.run(
                "",
                List.of(
                    "wrk",
                    "--threads=1",
                    "--connections=64",
                    "--duration=1",
                    "--script=" + script,
                    "http://" + Rig.ADDRESS + ":" + port))
            .orThrow();
    assertThat(output).doesNotContainPattern(FAILURES);
    return Double.parseDouble(RATE.matcher(output).results().findFirst().orElseThrow().group(1));
  }
}
