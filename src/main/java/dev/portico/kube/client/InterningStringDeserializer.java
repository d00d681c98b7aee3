package dev.portico.kube.client;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.deser.std.StringDeserializer;
import com.fasterxml.jackson.databind.module.SimpleModule;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Decodes short text, such as namespaces and the words of conditions, through {@link Interner}. */
final class InterningStringDeserializer extends StringDeserializer {
  private static final long serialVersionUID = 1;
  private static final int LONGEST = 100;

  private final transient Interner<String> repeats = new Interner<>();

  static SimpleModule module() {
    return new SimpleModule().addDeserializer(String.class, new InterningStringDeserializer());
  }

  @Override
  public @Nullable String deserialize(JsonParser parser, DeserializationContext context)
      throws IOException {
    String text = super.deserialize(parser, context);
    return text == null || text.length() > LONGEST ? text : repeats.shared(text);
  }
}
