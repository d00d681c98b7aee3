package dev.portico.agent.conntrack;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** On plain files, since the real sizes belong to the whole machine. */
class ConntrackLimitsTest {
  private static final List<String> NAMES =
      List.of("max", "buckets", "tcp_timeout_established", "tcp_timeout_close_wait");

  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({
    "2,  65536 16384 432000 60,    131072 32768 86400 3600",
    "64, 262144 262144 432000 60,  2097152 524288 86400 3600",
    "8,  1048576 262144 7200 600,  1048576 262144 7200 600",
    "8,  0 65536 86400 3600,       0 65536 86400 3600"
  })
  void defaultsBecomeKubeProxysAndChoicesStay(int cores, String before, String after)
      throws IOException {
    write(before.split(" ", -1));

    assertThat(new ConntrackLimits(directory, cores).apply()).isEmpty();

    for (int i = 0; i < NAMES.size(); i++) {
      assertThat(file(i)).hasContent(after.split(" ", -1)[i]);
    }
  }

  @Test
  void aSettingThatCannotBeMadeIsNamedAndHoldsUpNoOther() throws IOException {
    write("65536", "65536", "432000", "60");
    Files.delete(file(0));

    assertThat(new ConntrackLimits(directory, 2).apply())
        .containsExactly("net.netfilter.nf_conntrack_max should be 131072");
    assertThat(file(0)).doesNotExist();
    assertThat(file(3)).hasContent("3600");
  }

  private void write(String... values) throws IOException {
    for (int i = 0; i < values.length; i++) {
      Files.writeString(file(i), values[i] + "\n");
    }
  }

  private Path file(int index) {
    return directory.resolve("nf_conntrack_" + NAMES.get(index));
  }
}
