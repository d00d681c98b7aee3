package dev.portico.proxy.process;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.portico.proxy.config.ConfigSnapshot;
import dev.portico.proxy.config.PemBundle;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The files that HAProxy starts from. Each snapshot gets a directory of its own, and the link
 * {@code current} moves to it in one step when it is complete and known to be good.
 */
public final class StateDirectory {
  private static final String SNAPSHOT_PREFIX = "files-";

  /** Something to do with files before they count as good. */
  public interface Use {
    void accept(Path files) throws IOException;
  }

  private final Path root;
  private final Path keys;
  private final Path current;
  private final Path sockets;

  public StateDirectory(Path directory) throws IOException {
    root = Files.createDirectories(directory).toAbsolutePath();
    keys = privateDirectory(root.resolve(ConfigSnapshot.KEYS_DIRECTORY));
    sockets = privateDirectory(root.resolve("run"));
    current = root.resolve("current");
    for (Path stale : list(sockets)) {
      Files.delete(stale);
    }
  }

  /** For sockets and other files that mean nothing after a restart. */
  public Path scratch() {
    return sockets;
  }

  public Optional<Path> lastGood() {
    return Optional.of(current).filter(Files::isDirectory);
  }

  /** The key pairs of the last good files. */
  public List<PemBundle> keyPairs() throws IOException {
    List<PemBundle> pairs = new ArrayList<>();
    for (Path file : list(keys)) {
      String name = file.getFileName().toString();
      PemBundle.ofFile(name, new String(Files.readAllBytes(file), US_ASCII))
          .filter(pair -> pair.fileName().equals(name))
          .ifPresent(pairs::add);
    }
    return pairs;
  }

  /** Writes the files for one use, and leaves the last good ones as they are. */
  public synchronized void withTemporaryFiles(ConfigSnapshot snapshot, Use use) throws IOException {
    Path files = Files.createTempDirectory(root, SNAPSHOT_PREFIX);
    try {
      write(snapshot, files);
      use.accept(files);
    } finally {
      delete(files);
    }
  }

  /** Makes the snapshot the last good one, unless {@code check} fails. */
  public synchronized void save(ConfigSnapshot snapshot, Use check) throws IOException {
    Path files = Files.createTempDirectory(root, SNAPSHOT_PREFIX);
    try {
      write(snapshot, files);
      check.accept(files);
      Path link = root.resolve("next");
      Files.deleteIfExists(link);
      Files.createSymbolicLink(link, files.getFileName());
      Files.move(link, current, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      delete(files);
      throw e;
    }
    flush(root);
    deleteAllBut(files, snapshot.keyPairs());
  }

  private void write(ConfigSnapshot snapshot, Path directory) throws IOException {
    for (PemBundle pair : snapshot.keyPairs()) {
      Path file = keys.resolve(pair.fileName());
      if (!Files.exists(file)) {
        Path partial = directory.resolve("partial.pem");
        write(partial, pair.text());
        Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
      }
    }
    for (Map.Entry<String, String> file : snapshot.files().entrySet()) {
      write(directory.resolve(file.getKey()), file.getValue());
    }
    flush(keys);
    flush(directory);
  }

  private void deleteAllBut(Path files, Set<PemBundle> pairs) throws IOException {
    for (Path other : list(root)) {
      if (other.getFileName().toString().startsWith(SNAPSHOT_PREFIX) && !other.equals(files)) {
        delete(other);
      }
    }
    Set<String> used = pairs.stream().map(PemBundle::fileName).collect(Collectors.toSet());
    for (Path key : list(keys)) {
      if (!used.contains(key.getFileName().toString())) {
        Files.delete(key);
      }
    }
  }

  private static void write(Path file, String text) throws IOException {
    Files.createFile(
        file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    Files.writeString(file, text, US_ASCII);
    flush(file);
  }

  private static void flush(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path)) {
      channel.force(true);
    }
  }

  private static void delete(Path directory) throws IOException {
    for (Path file : list(directory)) {
      Files.delete(file);
    }
    Files.delete(directory);
  }

  private static List<Path> list(Path directory) throws IOException {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.toList();
    }
  }

  private static Path privateDirectory(Path path) throws IOException {
    return Files.createDirectories(
        path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
  }
}
