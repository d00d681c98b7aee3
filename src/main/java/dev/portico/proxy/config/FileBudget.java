package dev.portico.proxy.config;

/**
 * How one HAProxy process shares out its file descriptors. It sizes its table when it starts, at
 * two for each connection and one for each health check, and opens no socket beyond that.
 *
 * @param limit the process's hard limit
 * @param checks how many checked servers fit, those that are added live included
 */
public record FileBudget(long limit, int connections, int checks) {
  /** For listeners, threads, the runtime API and the log. */
  private static final int RESERVED = 200;

  private static final int MIN_CONNECTIONS = 16;

  /** Where files are plentiful, checked endpoints come and go without a reload. */
  private static final int AMPLE_CHECKS = 16_384;

  /** Before there is any check. */
  public static FileBudget of(long limit, long wantedConnections) {
    return share(limit, wantedConnections, 0);
  }

  /**
   * With room for half as many again. Checks take at most half of the files: beyond that they take
   * turns, since each needs its socket only for a moment.
   */
  FileBudget withChecks(int servers) {
    long room = servers == 0 ? 0 : servers * 3L / 2 + 64;
    return share(limit, connections, Math.min(room, (limit - RESERVED) / 2));
  }

  private static FileBudget share(long limit, long wantedConnections, long neededChecks) {
    long files = limit - RESERVED;
    long connections =
        Math.max(MIN_CONNECTIONS, Math.min(wantedConnections, (files - neededChecks) / 2));
    long checks = Math.min(files - 2 * connections, Math.max(neededChecks, AMPLE_CHECKS));
    return new FileBudget(limit, (int) connections, (int) Math.max(0, checks));
  }
}
