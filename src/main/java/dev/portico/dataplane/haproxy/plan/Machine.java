package dev.portico.dataplane.haproxy.plan;

/**
 * What the configuration needs to know about where it runs.
 *
 * @param ipv6 whether the kernel has IPv6 at all
 * @param minBackends the size of the pool of backends before it first grows
 */
public record Machine(
    int httpPort, int httpsPort, boolean ipv6, int threads, int maxConnections, int minBackends) {
  private static final int MIN_BACKENDS = 2048;
  private static final int MAX_THREADS = 8;
  private static final int MAX_CONNECTIONS = 100_000;
  private static final int RESERVED_FILES = 200;

  /** Two buffers and the state of TLS. */
  private static final long BYTES_PER_CONNECTION = 2L * ConfigFile.BUFFER_SIZE + 32 * 1024;

  /**
   * Left to itself, HAProxy sizes its tables by the file limit, which some container runtimes set
   * to a billion, and starts a thread for each of the node's cores.
   */
  public static Machine within(
      int httpPort, int httpsPort, boolean ipv6, int cores, long maxFiles, long memoryBytes) {
    long byFiles = (maxFiles - RESERVED_FILES) / 2;
    // The other half is the supervisor's.
    long byMemory = memoryBytes / 2 / BYTES_PER_CONNECTION;
    int connections = (int) Math.max(16, Math.min(MAX_CONNECTIONS, Math.min(byFiles, byMemory)));
    return new Machine(
        httpPort, httpsPort, ipv6, Math.min(cores, MAX_THREADS), connections, MIN_BACKENDS);
  }
}
