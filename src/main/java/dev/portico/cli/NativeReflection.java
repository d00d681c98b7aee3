package dev.portico.cli;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.graalvm.nativeimage.hosted.Feature;
import org.graalvm.nativeimage.hosted.RuntimeReflection;

/**
 * Opens all of Portico's records, enums and API types to Jackson in the native executable. A list
 * kept by hand would fail only at run time, on the first object that uses a forgotten type.
 */
public final class NativeReflection implements Feature {
  private static final String SUFFIX = ".class";

  @Override
  public void beforeAnalysis(BeforeAnalysisAccess access) {
    for (String name : ownClasses()) {
      Class<?> type = access.findClassByName(name);
      // Null for a class that only the build can load, such as CrdCustomizer.
      if (type != null
          && (type.isRecord() || type.isEnum() || name.startsWith("dev.portico.api."))) {
        RuntimeReflection.register(type);
        RuntimeReflection.register(type.getDeclaredConstructors());
        RuntimeReflection.register(type.getDeclaredMethods());
        RuntimeReflection.register(type.getDeclaredFields());
        RuntimeReflection.registerAllRecordComponents(type);
      }
    }
  }

  private static List<String> ownClasses() {
    try (ZipFile jar = new ZipFile(ownJar().toFile())) {
      return jar.stream()
          .map(ZipEntry::getName)
          .filter(entry -> entry.startsWith("dev/portico/") && entry.endsWith(SUFFIX))
          .map(entry -> entry.substring(0, entry.length() - SUFFIX.length()).replace('/', '.'))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Path ownJar() {
    try {
      return Path.of(
          NativeReflection.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    } catch (URISyntaxException e) {
      throw new IllegalStateException(e);
    }
  }
}
