package dev.portico.proxy.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CgroupLimitsTest {
  private static final long MACHINE = 1L << 36;

  @TempDir Path mounts;

  @Test
  void theTightestLimitOnTheWayUpCountsUnderVersion2() throws IOException {
    write("pods/one/app/memory.max", "max");
    write("pods/one/memory.max", "536870912");
    write("pods/memory.max", "1073741824");
    write("pods/one/app/cpu.max", "150000 100000");
    write("pods/cpu.max", "max 100000");

    CgroupLimits limits = new CgroupLimits(mounts, List.of("0::/pods/one/app"));

    assertThat(limits.memoryBytes(MACHINE)).isEqualTo(536870912);
    assertThat(limits.cores(64)).isEqualTo(2);
  }

  @Test
  void aContainerUnderVersion1SeesItsOwnGroupAsTheRoot() throws IOException {
    write("memory/memory.limit_in_bytes", "268435456");
    write("cpu/cpu.cfs_quota_us", "50000");
    write("cpu/cpu.cfs_period_us", "100000");

    CgroupLimits limits =
        new CgroupLimits(mounts, List.of("5:cpu,cpuacct:/pods/app", "4:memory:/pods/app", "0::/"));

    assertThat(limits.memoryBytes(MACHINE)).isEqualTo(268435456);
    assertThat(limits.cores(64)).isOne();
  }

  @Test
  void withoutLimitsTheMachinesOwnCount() throws IOException {
    write("memory/memory.limit_in_bytes", "9223372036854771712");
    write("cpu/cpu.cfs_quota_us", "-1");
    write("cpu/cpu.cfs_period_us", "100000");

    CgroupLimits limits = new CgroupLimits(mounts, List.of("5:cpu:/", "4:memory:/"));

    assertThat(limits.memoryBytes(MACHINE)).isEqualTo(MACHINE);
    assertThat(limits.cores(64)).isEqualTo(64);
  }

  private void write(String file, String content) throws IOException {
    Files.createDirectories(mounts.resolve(file).getParent());
    Files.writeString(mounts.resolve(file), content + "\n");
  }
}
