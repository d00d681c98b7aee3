package dev.portico.proxy.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The Lua scripts. They are fixed, and read what tenants wrote only from the maps, as data. */
final class LuaScripts {
  /** In the order of loading. */
  static final List<String> FILES =
      List.of(
          "paths.lua",
          "rules.lua",
          "variables.lua",
          "subrequests.lua",
          "responses.lua",
          "filters.lua",
          "cors.lua",
          "access.lua",
          "backends.lua",
          "route.lua");

  /** By file name. */
  static final Map<String, String> TEXTS =
      FILES.stream().collect(Collectors.toUnmodifiableMap(file -> file, LuaScripts::read));

  private LuaScripts() {}

  private static String read(String file) {
    try (InputStream script = LuaScripts.class.getResourceAsStream("/haproxy/" + file)) {
      return new String(requireNonNull(script).readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
