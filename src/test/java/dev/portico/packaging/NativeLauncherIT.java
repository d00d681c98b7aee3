package dev.portico.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.portico.testing.Processes;
import dev.portico.testing.net.Root;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The image's {@code portico} command, with each form in which a kernel states a memory limit. */
class NativeLauncherIT {
  /** In a mount namespace of its own, where the executable only prints its arguments. */
  private static final String LAUNCH =
      """
      launcher=$(cat hack/images/portico-native)
      mount -t tmpfs tmpfs /sys/fs/cgroup
      mount -t tmpfs tmpfs /opt
      mkdir /sys/fs/cgroup/memory /opt/portico
      echo "$2" >"/sys/fs/cgroup/$1"
      printf '#!/bin/sh\\nprintf "%%s\\\\n" "$@"' >/opt/portico/portico
      chmod +x /opt/portico/portico
      sh -c "$launcher" portico operator
      """;

  @ParameterizedTest
  @CsvSource({
    "memory.max, 536870912, -Xmx268435456",
    "memory.max, max, ''",
    "memory/memory.limit_in_bytes, 536870912, -Xmx268435456",
    "memory/memory.limit_in_bytes, 9223372036854771712, ''",
    "cpu.max, 100000, ''"
  })
  void theHeapGetsHalfOfTheLimit(String file, String content, String heap) {
    List<String> command = List.of("unshare", "--mount", "sh", "-ec", LAUNCH, "-", file, content);

    List<String> arguments = Processes.run("", Root.command(command)).orThrow().lines().toList();

    assertThat(arguments).contains("-Xmn16m").endsWith("operator");
    assertThat(arguments.stream().filter(argument -> argument.startsWith("-Xmx")))
        .containsExactlyElementsOf(heap.lines().toList());
  }
}
