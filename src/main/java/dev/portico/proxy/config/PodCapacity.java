package dev.portico.proxy.config;

/**
 * What the configuration needs to know about where it runs.
 *
 * @param ipv6 whether the kernel has IPv6 at all
 * @param minBackends the size of the pool of backends before it first grows
 * @param memoryBytes the limit for the whole container
 */
public record PodCapacity(
    int httpPort,
    int httpsPort,
    boolean ipv6,
    int threads,
    FileBudget files,
    int minBackends,
    long memoryBytes) {
  private static final int MIN_BACKENDS = 64;
  private static final int MAX_THREADS = 8;
  private static final int MAX_CONNECTIONS = 100_000;

  /** Two buffers and the state of TLS. */
  private static final long BYTES_PER_CONNECTION = 2L * ConfigFile.BUFFER_SIZE + 32 * 1024;

  /**
   * Left to itself, HAProxy sizes its tables by the file limit, which some container runtimes set
   * to a billion, and starts a thread for each of the node's cores.
   */
  public static PodCapacity within(
      int httpPort, int httpsPort, boolean ipv6, int cores, long maxFiles, long memoryBytes) {
    // The other half is the supervisor's.
    long byMemory = memoryBytes / 2 / BYTES_PER_CONNECTION;
    FileBudget files = FileBudget.of(maxFiles, Math.min(MAX_CONNECTIONS, byMemory));
    return new PodCapacity(
        httpPort, httpsPort, ipv6, Math.min(cores, MAX_THREADS), files, MIN_BACKENDS, memoryBytes);
  }

  /** For a process that checks the health of this many servers. */
  public PodCapacity withChecks(int servers) {
    return new PodCapacity(
        httpPort, httpsPort, ipv6, threads, files.withChecks(servers), minBackends, memoryBytes);
  }
}
